import { randomUUID } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { clip } from '../../model/text.ts';
import { excerpt, OUTPUT_LIMIT } from './output.ts';

const LARGEST_FILE_MB = 16;

/** Whole lines from `line` on, as many as fit. */
export function readFile(path: string, line: number): string {
  const lines = textOf(path).split(/(?<=\n)/);
  if (line > lines.length) throw new Error(`${path} has only ${lines.length} lines.`);
  let text = '';
  for (const [index, next] of lines.slice(line - 1).entries()) {
    if (index > 0 && text.length + next.length > OUTPUT_LIMIT)
      return `${text}\n[It has ${lines.length} lines. Read from line ${line + index} for more.]`;
    text += clip(next, OUTPUT_LIMIT);
  }
  return text || '[The file is empty.]';
}

export function listFolder(path: string): string {
  const names = readdirSync(confine(path), { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
  return excerpt(names.sort().join('\n'), OUTPUT_LIMIT) || '[The folder is empty.]';
}

export function writeFile(path: string, content: string): string {
  const real = confine(path);
  const old = statSync(real, { throwIfNoEntry: false });
  if (old?.isFile() === false) throw new Error(`${path} is not a file.`);
  mkdirSync(dirname(real), { recursive: true });
  if (old) accessSync(real, constants.W_OK);
  // Put in place whole, or a full disk would take what the file held.
  const draft = join(dirname(real), `.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, content);
    if (old) chmodSync(draft, old.mode);
    renameSync(draft, real);
  } finally {
    rmSync(draft, { force: true });
  }
  return `Wrote ${path}.`;
}

export function editFile(path: string, oldText: string, newText: string): string {
  const text = textOf(path);
  // Models write LF, whatever the file has.
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const fit = (part: string): string => (isCrlf ? part.replace(/\r?\n/g, '\r\n') : part);
  const parts = text.split(fit(oldText));
  if (parts.length === 1) throw new Error(`old_text is not in ${path}. Read the file, and copy the text exactly.`);
  if (parts.length > 2) throw new Error(`old_text is in ${path} ${parts.length - 1} times. Give more of it.`);
  writeFile(path, parts.join(fit(newText)));
  return `Edited ${path}.`;
}

function textOf(path: string): string {
  const real = confine(path);
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`${path} ${stats ? 'is not a file' : 'does not exist'}.`);
  if (stats.size > LARGEST_FILE_MB * 2 ** 20) throw new Error(`${path} is over ${LARGEST_FILE_MB} MB. Use shell.`);
  const bytes = readFileSync(real);
  const text = bytes.toString();
  if (bytes.includes(0) || !bytes.equals(Buffer.from(text))) throw new Error(`${path} is not UTF-8 text. Use shell.`);
  return text;
}

/** Where a path really leads. That must be in the checkout, which is the working directory, and not in a `.git`. */
function confine(path: string): string {
  const real = followLinks(resolve(path));
  const inside = relative(realpathSync.native('.'), real);
  const names = inside.split(sep);
  if (names[0] === '..' || isAbsolute(inside)) throw new Error(`${path} is not allowed: it is outside the checkout.`);
  if (names.some((name) => name.toLowerCase() === '.git')) throw new Error(`${path} is not allowed: it is git's own.`);
  return real;
}

/** It throws for a link that leads nowhere, since a write would create its target. */
function followLinks(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(followLinks(dirname(path)), basename(path));
}
