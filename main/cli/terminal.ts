import { oneLine, printable } from '../model/text.ts';

/** All output passes through here, so that no issue or agent can put a control code on the terminal. */
export class Terminal {
  readonly isJson: boolean;

  constructor(isJson: boolean) {
    this.isJson = isJson;
  }

  /** The command's answer: `value` with `--json`, else the lines. */
  result(value: unknown, ...lines: (string | string[])[]): void {
    const text = this.isJson ? escapeControls(JSON.stringify(value, null, 2)) : printable(lines.flat().join('\n'));
    if (text !== '') process.stdout.write(`${text}\n`);
  }

  /** Part of a long answer. With `--json` it is progress. */
  stream(line: string): void {
    (this.isJson ? process.stderr : process.stdout).write(`${printable(line)}\n`);
  }

  progress(line: string): void {
    process.stderr.write(`${printable(line)}\n`);
  }
}

/** Aligned columns. A cell is always one line. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths = cells.reduce<number[]>(
    (most, row) => row.map((cell, index) => Math.max(most[index] ?? 0, cell.length)),
    [],
  );
  return cells.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function indent(text: string): string {
  return text.replace(/^/gm, '    ');
}

/** `JSON.stringify` escapes only the first 32. */
function escapeControls(json: string): string {
  return json.replace(
    /[\u007F-\u009F\u202A-\u202E\u2066-\u2069]/g,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
