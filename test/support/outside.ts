import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');

/** For `skipIf`: true where something from outside is missing. In CI that is an error instead. */
export function lacks(what, present, howToGet) {
  if (present) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI skips nothing. ${howToGet}`);
  console.warn(`Skipping the tests that need ${what}. ${howToGet}`);
  return true;
}

/** A file that `npm run install-test-tools` installs. */
export const testTool = (path) => join(ROOT, 'test/tools/node_modules', path);

export const lacksTestTool = (what, path) => lacks(what, existsSync(testTool(path)), 'Run npm run install-test-tools.');
