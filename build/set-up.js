// Installs and builds whatever is missing or out of date, so that each npm script works from a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const SOURCES = ['main', 'preload', 'renderer', 'electron.vite.config.ts', 'package-lock.json'];

if (isOlder('node_modules/.package-lock.json', ['package-lock.json']))
  npm('Installing packages', 'ci --include=dev --loglevel=error');
if (isOlder('out/renderer/index.html', SOURCES)) npm('Building', 'run --silent build');

/** @param {string} product @param {string[]} sources @returns {boolean} */
function isOlder(product, sources) {
  return !existsSync(product) || sources.some((source) => lastChange(source) > statSync(product).mtimeMs);
}

/** @param {string} path @returns {number} */
function lastChange(path) {
  const stats = statSync(path);
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => lastChange(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/** @param {string} doing @param {string} args @returns {void} */
function npm(doing, args) {
  console.error(`${doing}…`);
  const { status } = spawnSync(`npm ${args}`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
