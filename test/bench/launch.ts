import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { appCommand } from '../e2e/window.ts';
import { ROOT } from '../support/outside.ts';
import { TestProject } from '../support/project.ts';
import { report } from './figures.ts';
import { median, now } from './measure.ts';

const ROUNDS = 11;
const ITEMS = 50;
const SETTLE_MS = 5000;

/** Prints the time of the first frame after `selector` is in the page. No debugger is attached, which would slow both. */
const probe = (selector) => `
import { app } from 'electron';
app.on('web-contents-created', (_, contents) => contents.once('dom-ready', async () => {
  console.log('drawn', await contents.executeJavaScript(\`new Promise((resolve) => {
    const look = () => requestAnimationFrame(document.querySelector('${selector}') ? () => resolve(Date.now()) : look);
    look();
  })\`));
}));`;

const EMPTY = `${probe('body')}
import { BrowserWindow } from 'electron';
app.whenReady().then(() => (globalThis.window = new BrowserWindow({ width: 1440, height: 900 })).loadURL('data:text/html,<body>Empty'));`;

/** From starting the app to cards on its board, and its memory then, in turn with an empty Electron window. */
export async function benchLaunch() {
  const project = await new TestProject().init();
  try {
    for (let item = 0; item < ITEMS; item += 1) await project.add(`Item ${item}`, { labels: [] });
    const apps = {
      empty: makeApp(project, 'empty', EMPTY),
      full: makeFullApp(project, '[data-card]'),
    };
    const rounds = { empty: [], full: [] };
    // The first fills the caches.
    for (let round = 0; round <= ROUNDS; round += 1) {
      for (const name of ['empty', 'full']) rounds[name].push(await launchOnce(project, apps[name]));
    }
    const [empty, full] = [rounds.empty, rounds.full].map(([, ...kept]) => ({
      ms: median(kept.map(({ ms }) => ms)),
      mb: median(kept.map(({ mb }) => mb)),
    }));
    const floor = 'an empty Electron window';
    report('Launch to a usable board', full.ms, 'ms', floor, empty.ms, 'ratio at most 2', full.ms <= 2 * empty.ms);
    report('Its memory', full.mb, 'MB', floor, empty.mb, 'ratio at most 1.5', full.mb <= 1.5 * empty.mb);
  } finally {
    await project.dispose();
  }
}

/** From starting the app to the first frame that has `selector`. */
export async function timeLaunch(project, selector) {
  return (await launchOnce(project, makeFullApp(project, selector), 0)).ms;
}

/** A static import, so that the app's own code runs when it would as the entry. */
function makeFullApp(project, selector) {
  return makeApp(project, 'full', `import ${JSON.stringify(join(ROOT, 'out/main/index.js'))};${probe(selector)}`);
}

function makeApp(project, name, source) {
  const folder = join(project.dir, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, type: 'module', main: 'index.js' }));
  writeFileSync(join(folder, 'index.js'), source);
  return folder;
}

async function launchOnce(project, folder, settleMs = SETTLE_MS) {
  const { executablePath, args, env } = appCommand(project.env, ['--project', project.root], folder);
  const started = now();
  const app = execa(executablePath, args, { env, extendEnv: false, reject: false, detached: true, timeout: 60_000 });
  for await (const line of app) {
    if (!line.startsWith('drawn')) continue;
    await delay(settleMs);
    const mb = proportionalMb(app.pid);
    app.kill();
    await app;
    return { ms: Number(line.split(' ')[1]) - started, mb };
  }
  throw new Error(`Nothing was drawn: ${(await app).stderr}`);
}

/** Of all processes in its session, with shared pages counted once. */
function proportionalMb(session) {
  const pids = execFileSync('ps', ['-o', 'pid=', '-s', String(session)], { encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  const kilobytes = pids.map((pid) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]),
  );
  return (kilobytes.reduce((sum, part) => sum + part, 0) * 1024) / 1e6;
}
