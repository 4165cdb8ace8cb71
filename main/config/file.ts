import { parse, TomlError } from 'smol-toml';
import { isRecord } from '../model/json.ts';
import { Refusal } from '../model/problem.ts';
import { type Leaf, LEAVES, nearestKey, TABLES } from './keys.ts';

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
        else
          refuse(
            key,
            `${key} is ${describeWrong(value)}; expected ${leaf.expected}.`,
            `Change it, or remove the line.`,
          );
      } else if (!TABLES.has(key)) refuse(key, `unknown key ${shortened(key)}.`, fixForUnknown(key));
      else if (isRecord(value)) visit(value, `${key}.`);
      else
        refuse(key, `${key} is ${describeWrong(value)}; expected a table.`, `Write [${key}] with its keys below it.`);
    }
  };
  visit(parseToml(path, text), '');
  return values;
}

/** A value typed outside the file: TOML, or else bare text where the key takes that. `source` names where. */
export function parseTypedValue(key: string, typed: string, source: string): unknown {
  const { schema, expected } = requireLeaf(key);
  // The quotes in a shell command are the shell's.
  const readings = key.startsWith('commands.') ? [typed] : [asToml(typed), typed];
  const value = readings.find((reading) => reading !== undefined && schema.safeParse(reading).success);
  if (value !== undefined) return value;
  throw new Refusal(
    `${source} is ${describeWrong(readings[0] ?? typed)}; expected ${expected}.`,
    'Change it, or unset it.',
  );
}

export function requireLeaf(key: string): Leaf {
  const leaf = LEAVES.get(key);
  if (leaf) return leaf;
  const inside = [...LEAVES.keys()].find((known) => known.startsWith(`${key}.`));
  if (inside !== undefined) throw new Refusal(`${key} is a table.`, `Name one of its keys, such as ${inside}.`);
  throw new Refusal(`Unknown key ${shortened(key)}.`, fixForUnknown(key));
}

export function showValue(value: unknown): string {
  const shown = typeof value === 'number' ? String(value) : JSON.stringify(value);
  return shown.length > 200 ? `${shown.slice(0, 200)}…` : shown;
}

/** A secret may have been pasted in the wrong place, so only text that is too plain to be one is repeated. */
function describeWrong(value: unknown): string {
  if (typeof value === 'string')
    return /^(?:[a-z _-]{0,12}|[\d$.,_ -]{1,8}[a-z]?)$/i.test(value) ? `"${value}"` : 'some text';
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return Array.isArray(value) ? 'a list' : value instanceof Date ? 'a date' : 'a table';
}

function shortened(key: string): string {
  return key.length > 100 ? `${key.slice(0, 100)}…` : key;
}

function asToml(typed: string): unknown {
  try {
    const table = parse(`value = ${typed}`);
    return Object.keys(table).length === 1 ? table.value : undefined;
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

function parseToml(path: string, text: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    const fix = text.split('\n')[error.line - 1]?.includes('\u00A0')
      ? 'The line has a no-break space, as text copied from a web page may. Type its spaces again.'
      : `Each line is a [table] or key = value, with no key twice. Text goes in straight "quotes", or in 'single' ones if it has a backslash.`;
    // The line itself is not shown: it may hold a secret.
    throw new Refusal(`${path}:${error.line}: not valid TOML at column ${error.column}: ${cause}.`, fix);
  }
}

function fixForUnknown(key: string): string {
  return /token(?!s)|secret|password|(?:api|private)[_-]?key/i.test(key)
    ? 'Secrets never go in this file: set them in the environment, as GITHUB_TOKEN or ANTHROPIC_API_KEY.'
    : `Did you mean ${nearestKey(shortened(key))}?`;
}

/** The line that sets `key`, something inside it, or the inline table that holds it. */
function lineOf(text: string, key: string): number {
  const bare = (name: string): string =>
    name
      .replace(/["']/g, '')
      .split('.')
      .map((part) => part.trim())
      .join('.');
  let table = '';
  let holder = 1;
  // A line inside a long string may look like a key.
  const blanked = text.replace(/("""|''')[^]*?\1/g, (string) => string.replace(/[^\n]/g, ''));
  for (const [index, line] of blanked.split('\n').entries()) {
    const header = /^\s*\[\[?([^\][,]+)\]\]?\s*(?:#|$)/.exec(line)?.[1];
    const name = /^([^=#[]+)=/.exec(line)?.[1];
    if (header !== undefined) table = `${bare(header)}.`;
    else if (name === undefined) continue;
    const here = name === undefined ? table : `${table}${bare(name)}.`;
    if (here.startsWith(`${key}.`)) return index + 1;
    if (key.startsWith(here)) holder = index + 1;
  }
  return holder;
}
