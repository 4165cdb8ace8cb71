const ZERO_WIDTH_SPACE = '\u200B';
const ESCAPE_SEQUENCE =
  // oxlint-disable-next-line no-control-regex -- They are what it finds.
  /(?:\u001B\[|\u009B)[0-?]*[ -/]*[@-~]|\u001B\][^\u0007\u001B\u009C]*(?:[\u0007\u009C]|\u001B\\)|\u001B[#()]?[0-Zc]/g;

/** Drops a byte-order mark and makes every line end in LF. */
export function normaliseText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** The start of a text, with a note of how much was dropped. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit).toWellFormed()}\n[${text.length - limit} more characters left out]`;
}

/** The end of a text, which is where a program says what went wrong. */
export function tail(text: string, limit: number): string {
  return text.length <= limit ? text : `…${text.slice(-limit).toWellFormed()}`;
}

/** Each line break or tab becomes one space, together with the white space around it. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, (space) => (/[\n\r\t]/.test(space) ? ' ' : space));
}

export function firstLine(text: string): string {
  return text.trim().split('\n', 1)[0] ?? '';
}

/** Takes out colours, links and the like. Node's own way takes quadratic time over links that never end. */
export function withoutEscapes(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '');
}

/** Makes control codes and direction overrides, which could drive a terminal, into visible marks. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}

/**
 * For text that Signalbox posts but did not write. It reads the same, and cannot mention anyone, close an item or
 * hide a marker. Code spans get no exception: forges disagree about where those end.
 */
export function defuse(text: string): string {
  return text
    .replace(/(?<![A-Za-z\d])(@|&#0*64;|&#[Xx]0*40;|&commat;)(?=[\p{L}\p{N}_&])/gu, `$1${ZERO_WIDTH_SPACE}`)
    .replace(
      /(?<![a-z])(c(?=los(?:e[sd]?|ing))|f(?=ix(?:e[sd]|ing)?)|r(?=esolv(?:e[sd]?|ing)))(?=[a-z]{2,8}[\s:*_]{1,200}\[?(?:[\w./-]{0,200}(?:[#!]|&#0*35;|&#x0*23;|&num;)\d|gh-\d|<?https?:\/\/))/gi,
      `$1${ZERO_WIDTH_SPACE}`,
    )
    .replaceAll('<!--', `<${ZERO_WIDTH_SPACE}!--`);
}

/** A Markdown code block that nothing in the text can close. */
export function codeBlock(text: string): string {
  const longest = [...text.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

export function shellQuote(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}
