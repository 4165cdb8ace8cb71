import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readTextFile } from '../config/text-file.ts';
import { formatUtc } from '../model/audit-words.ts';
import type { Link } from '../model/audit.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import type { Instant } from '../model/time.ts';
import type { Witness } from '../store/audit-chain.ts';

const LIMIT_MB = 64;
const LINE = /^(void\s+)?([1-9]\d{0,14})\s+([0-9a-f]{64})(\s|$)/;

export interface Anchors {
  standing: Witness[];
  /** How many a restore has set aside. */
  voided: number;
}

export function defaultAnchorsFile(root: string): string {
  return join(root, '.signalbox', 'audit-anchors.txt');
}

/** A line that cannot be read is refused, since passing over it would drop an anchor. */
export function readAnchors(path: string): Anchors {
  const standing = new Map<string, Witness>();
  let voided = 0;
  for (const [index, text] of filledLines(readTextFile(path, 'anchors file', LIMIT_MB))) {
    const line = text.trim().toLowerCase();
    if (line === '' || line.startsWith('#')) continue;
    const [, isVoid, id, hash] = LINE.exec(line) ?? [];
    if (hash === undefined) {
      throw new Refusal(
        `Line ${index + 1} of ${path} is not an anchor.`,
        "Each line is a row's number, its hash and a time. Mend that line, or name the right file.",
      );
    }
    const name = `the anchor on line ${index + 1} of ${path}`;
    if (isVoid) voided += Number(standing.delete(`${id} ${hash}`));
    else standing.set(`${id} ${hash}`, { id: Number(id), hash, name });
  }
  return { standing: [...standing.values()], voided };
}

/** Each with its index among all lines. A list of all would take eight times the memory of a file of empty ones. */
function* filledLines(text: string): Generator<[number, string]> {
  let characters = 0;
  for (const { 0: line, index } of text.matchAll(/[^\n]+/g)) {
    yield [index - characters, line];
    characters += line.length;
  }
}

export function anchorsIfAny(path: string): Anchors | null {
  return existsSync(path) ? readAnchors(path) : null;
}

export function anchorLine({ id, hash }: Link, at: Instant): string {
  return `${id} ${hash} ${formatUtc(at)}`;
}

/** Keeps to the file's own line ends, and starts a new line if its last one was saved without an end. */
export function appendLines(path: string, lines: string[]): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    const end = text.includes('\r\n') ? '\r\n' : '\n';
    const added = [...(text === '' || text.endsWith('\n') ? [] : ['']), ...lines];
    appendWhole(path, added.map((line) => line + end).join(''));
  } catch (cause) {
    throw new Refusal(`Cannot write ${path}: ${problemOf(cause).message}`, 'Check its path and permissions.', {
      cause,
    });
  }
}

/** Half a line, as a full disk leaves, would have the file refused. */
function appendWhole(path: string, text: string): void {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  try {
    appendFileSync(path, text, { flush: true });
  } catch (error) {
    if (existsSync(path)) truncateSync(path, size);
    throw error;
  }
}
