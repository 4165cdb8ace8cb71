import { readFileSync, statSync } from 'node:fs';
import { hasCode, problemOf, Refusal } from '../model/problem.ts';
import { normaliseText } from '../model/text.ts';

const MB = 1024 * 1024;

/** Reads a file that a person wrote. `what` names it in errors: "config", "template". */
export function readTextFile(path: string, what: string, limitMb = 1): string {
  try {
    if (statSync(path).size > limitMb * MB) {
      throw new Refusal(`${path} is over the limit of ${limitMb} MB for the ${what}.`, 'Make it smaller.');
    }
    return normaliseText(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) {
      throw new Refusal(`${path} is not UTF-8 text.`, `Save the ${what} as UTF-8.`);
    }
    throw new Refusal(
      `Cannot read the ${what} ${path}: ${problemOf(error).message}`,
      'Check its path and permissions.',
    );
  }
}
