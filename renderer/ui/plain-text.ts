const ESCAPE = String.fromCodePoint(0x1b);
const TERMINAL_CODE = new RegExp(`${ESCAPE}\\[[\\d;?]*[a-z]`, 'gi');

/** Drops the colour and cursor codes that a program meant for a terminal. */
export function plainText(text: string): string {
  return text.replace(TERMINAL_CODE, '');
}
