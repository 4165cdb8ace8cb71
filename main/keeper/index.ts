// A program of its own, one per run. It outlives whatever started it, and loads no library.
import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { identifySelf } from '../executors/process-table.ts';
import { sweep } from '../executors/sweep.ts';
import { RunFolder } from './folder.ts';
import { keep } from './keep.ts';

// The optimising compilers would add 10 MB to each keeper, whose time goes to JSON and system calls.
setFlagsFromString('--no-opt --no-maglev');

const folder = new RunFolder(process.argv[2] ?? '');
const { marker } = folder.plan();
if (folder.tryClaim(identifySelf())) {
  try {
    await keep(folder, readFileSync(0, 'utf8').split('\n').filter(Boolean));
  } catch (error) {
    await sweep({ marker }, 0);
    console.error(error);
    process.exit(1);
  }
}
process.exit(0);
