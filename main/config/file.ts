import { parse, TomlError } from 'smol-toml';
import { isRecord } from '../model/json.ts';
import { Refusal } from '../model/problem.ts';
import { LEAVES, nearestKey, TABLES } from './keys.ts';

/** Dotted keys with their values, each checked against the schema. */
export type Values = Map<string, unknown>;

/** Parses a config file's text. The first mistake is thrown with its line, key and fix. */
export function parseConfigFile(path: string, text: string): Values {
  const values: Values = new Map();
  const refuse = (key: string, message: string, fix: string): never => {
    throw new Refusal(`${path}:${lineOf(text, key)}: ${message}`, fix);
  };
  const visit = (table: Record<string, unknown>, prefix: string): void => {
    for (const [name, value] of Object.entries(table)) {
      const key = prefix + name;
      const leaf = LEAVES.get(key);
      if (leaf) {
        if (leaf.schema.safeParse(value).success) values.set(key, value);
        else refuse(key, `${key} is ${showValue(value)}; expected ${leaf.expected}.`, `Change it, or remove the line.`);
      } else if (!TABLES.has(key)) refuse(key, `unknown key ${key}.`, fixForUnknown(key));
      else if (isRecord(value)) visit(value, `${key}.`);
      else refuse(key, `${key} is ${showValue(value)}; expected a table.`, `Write [${key}] with its keys below it.`);
    }
  };
  visit(parseToml(path, text), '');
  return values;
}

/** A value typed outside the file: bare text where the key takes that, else TOML. `source` names where. */
export function parseTypedValue(key: string, typed: string, source: string): unknown {
  const leaf = LEAVES.get(key);
  if (!leaf) throw new Refusal(`Unknown key ${key}.`, fixForUnknown(key));
  const refusal = new Refusal(`${source} is "${typed}"; expected ${leaf.expected}.`, 'Change it, or unset it.');
  if (leaf.schema.safeParse(typed).success && !typed.startsWith('{')) return typed;
  try {
    const { value } = parse(`value = ${typed}`);
    if (leaf.schema.safeParse(value).success) return value;
  } catch (error) {
    refusal.cause = error;
  }
  throw refusal;
}

export function showValue(value: unknown): string {
  const shown = typeof value === 'number' ? String(value) : JSON.stringify(value);
  return shown.length > 200 ? `${shown.slice(0, 200)}…` : shown;
}

function parseToml(path: string, text: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    const line = text.split('\n')[error.line - 1]?.slice(0, 200) ?? '';
    throw new Refusal(
      `${path}:${error.line}: not valid TOML: ${cause}.\n  ${line}`,
      'Each line is a [table] or key = value, with text in straight "quotes" and no key twice.',
    );
  }
}

function fixForUnknown(key: string): string {
  return /token|secret|password|api_key/i.test(key)
    ? 'Secrets never go in this file: set them in the environment, as GITHUB_TOKEN or ANTHROPIC_API_KEY.'
    : `Did you mean ${nearestKey(key)}?`;
}

/** The line that sets `key`, something inside it, or the inline table that holds it. */
function lineOf(text: string, key: string): number {
  const bare = (name: string): string =>
    name
      .replace(/["']/g, '')
      .replace(/\s*\.\s*/g, '.')
      .trim();
  let table = '';
  let holder = 1;
  for (const [index, line] of text.split('\n').entries()) {
    const header = /^\s*\[+([^\]]+)\]/.exec(line)?.[1];
    const name = /^([^=#[]+)=/.exec(line)?.[1];
    if (header !== undefined) table = `${bare(header)}.`;
    else if (name === undefined) continue;
    const here = name === undefined ? table : `${table}${bare(name)}.`;
    if (here.startsWith(`${key}.`)) return index + 1;
    if (key.startsWith(here)) holder = index + 1;
  }
  return holder;
}
