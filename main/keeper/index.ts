// A program of its own, one per run. It outlives whatever started it, and loads no library.
import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { identifySelf } from '../executors/process-table.ts';
import { sweep } from '../executors/sweep.ts';
import { RunFolder } from './folder.ts';
import { keep } from './keep.ts';
import { EARLY, GO } from './plan.ts';

// The optimising compilers would add 10 MB to each keeper, whose time goes to JSON and system calls.
setFlagsFromString('--no-opt --no-maglev');

const [, , dir = '', flag] = process.argv;
const input = readFileSync(0, 'utf8');
if (flag === EARLY && !input.endsWith(GO)) process.exit(0);

const folder = new RunFolder(dir);
const { marker } = folder.plan();
if (folder.tryClaim(identifySelf())) {
  try {
    await keep(folder, input.replace(GO, '').split('\n').filter(Boolean));
  } catch (error) {
    await sweep({ marker }, 0);
    console.error(error);
    process.exit(1);
  }
}
process.exit(0);
