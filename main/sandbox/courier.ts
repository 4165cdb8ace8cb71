// A program of its own. It runs in a container with no network and no credential, and is the only git that reads a clone
// once an agent has had it. Its job is on stdin, and its answer on stdout.
import { json } from 'node:stream/consumers';
import { Git, GitError } from '../git/git.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { deliver } from './deliver.ts';
import { packClone } from './pack-clone.ts';
import { type Collection, type Delivery, INCOMING_PACK } from './parcel.ts';

try {
  const job = (await json(process.stdin)) as Collection | Delivery;
  const git = new Git(process.cwd(), process.env);
  if (job.kind === 'collect') console.log(JSON.stringify(await packClone(git, job)));
  else await deliver(git, job, INCOMING_PACK);
} catch (error) {
  console.error(problemOf(error).message);
  // 1 blames the clone. The only other refusal is of an image that has no git.
  process.exitCode = error instanceof Refusal && !(error instanceof GitError) ? 127 : 1;
}
