import { Refusal } from './problem.ts';

/** A command that the config forbids. */
export interface Pattern {
  /** The config key that lists it. */
  key: string;
  text: string;
  expression: RegExp;
  /** For the words of one command, wherever its options stand. Null where their order is fixed. */
  inAnyOrder: RegExp | null;
}

const AS_EXPRESSION = 'regex:';
/** Compiling takes up to a second at this length, before each tool call, and fails at twice it. */
const LONGEST_PLAIN = 4000;
/** Plain text like this was meant as a regular expression, and would never match. */
const LOOKS_LIKE_EXPRESSION =
  /^\^|\$$|\\[\w.|]|[\w ]\.[*+]|\S\|\S.*\)|\][*+?]|\(\?|\[\w-\w|\[\^|^\/.*\s.*\/[a-z]?$|\w\|\w/;
/** Options may come between a program and its subcommand, as in `kubectl -n prod delete`. */
const OPTIONS = String.raw`(?:\s+-\S+(?:\s+[^-\s]\S*)?)*`;

/** Throws a `Refusal` that names a pattern which could not do what it seems to. */
export function compilePattern(text: string): Pattern {
  const refuse = (problem: string, fix: string): never => {
    throw new Refusal(`security.blocked_patterns has ${JSON.stringify(text)}, which ${problem}.`, fix);
  };
  if (/\p{Cc}/u.test(text)) {
    refuse(
      'holds a control character',
      'Put it in single quotes: in double quotes, TOML reads \\b and the like as one.',
    );
  }
  const isExpression = text.startsWith(AS_EXPRESSION);
  const body = text.slice(isExpression ? AS_EXPRESSION.length : 0).trim();
  if (!isExpression) refuseLong('security.blocked_patterns', body);
  if (!isExpression && LOOKS_LIKE_EXPRESSION.test(body)) {
    refuse(
      'looks like a regular expression',
      `Put ${AS_EXPRESSION} before it, or write plain text with * for any text.`,
    );
  }
  let expression: RegExp;
  try {
    expression = new RegExp(isExpression ? body : sourceOf(body), 'im');
    // One that is too large to compile fails only when it is first used.
    expression.test('');
  } catch (error) {
    return refuse(`is no regular expression (${String(error)})`, 'Mend it, or remove it.');
  }
  if (expression.test('')) refuse('matches every command', 'Name a command, or remove it.');
  return {
    key: 'security.blocked_patterns',
    text,
    expression,
    inAnyOrder: isExpression ? null : new RegExp(inAnyOrder(body), 'i'),
  };
}

/**
 * Text with no wildcard, in its own letter case, that a command begins with. An `exact` one must also end where a word
 * does, so `rm -rf /` spares `rm -rf /tmp/x`.
 */
export function compileLiteral(text: string, kind: 'prefix' | 'exact'): Pattern {
  const key = `security.blocked_${kind}_patterns`;
  if (text.trim() === '' || /(?!\t)\p{Cc}/u.test(text)) {
    const fix = "Name a command, in 'single quotes' if it has a backslash.";
    throw new Refusal(`${key} has ${JSON.stringify(text)}, which is no command.`, fix);
  }
  refuseLong(key, text);
  const [first = '', ...rest] = (kind === 'exact' ? text.trim() : text.trimStart())
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  // The guard has a program's name in lower case.
  const words = [`(?:${first}|${first.toLowerCase()})`, ...rest].join(String.raw`[^\S\n]+`);
  const end = kind === 'exact' ? String.raw`(?![^\s;&|)])` : '';
  return { key, text, expression: new RegExp(String.raw`(?:^|[;&|(])[^\S\n]*${words}${end}`, 'm'), inAnyOrder: null };
}

function refuseLong(key: string, text: string): void {
  if (text.length <= LONGEST_PLAIN) return;
  const start = JSON.stringify(`${text.slice(0, 40)}…`);
  throw new Refusal(`${key} has ${start}, which is over the limit of 4,000 characters.`, 'Shorten it.');
}

function wordsOf(plain: string): string[] {
  return plain.split(/\s+/).map((word) => word.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replace(/\*+/g, '.*'));
}

/** Each option, with the words that follow it, may stand anywhere after the program. */
function inAnyOrder(plain: string): string {
  const [start = '', ...options] = plain.split(/\s+(?=-)/);
  const [program, ...subcommands] = wordsOf(start);
  const after = (words: string[]): string =>
    words.map((word) => String.raw`${OPTIONS}\s+${word}${/\w$/.test(word) ? '\\b' : ''}`).join('');
  const ahead = options.map((option) => String.raw`(?=.*?${after(wordsOf(option)).slice(OPTIONS.length)})`);
  return String.raw`(?:^|\s)${program}(?=\s)${ahead.join('')}${after(subcommands)}`;
}

function sourceOf(plain: string): string {
  const [first = '', ...rest] = wordsOf(plain);
  const words = rest.length === 0 ? first : [first + OPTIONS, ...rest].join(String.raw`\s+`);
  const spaced = words.replace(/\\s\+(\\\||[<>]+)\\s\+/g, String.raw`\s*$1\s*`);
  return `${/^\w/.test(plain) ? '\\b' : ''}${spaced}${/\w$/.test(plain) ? '\\b' : ''}`;
}
