import { once } from 'node:events';
import { connect, createServer, Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '../model/problem.ts';
import { INSIDE } from '../model/sandbox.ts';
import { MINUTE } from '../model/time.ts';

/** The first processes of the pod's other containers. */
type Peer = 'porter' | 'courier';

const RETRY_MS = 25;
/** The containers start at about the same time. One that has not come by then will not. */
const PATIENCE_MS = 5 * MINUTE;

/** Only the first caller is taken, and that is before any code of the project's has run. Where none comes, a dead link. */
export async function accept(peer: Peer): Promise<Socket> {
  const server = createServer().listen(socketOf(peer));
  const [link] = (await Promise.race([once(server, 'connection'), delay(PATIENCE_MS, [])])) as Socket[];
  server.close();
  return link ?? new Socket().destroy();
}

export async function reachKeeper(peer: Peer): Promise<Socket> {
  for (const start = performance.now(); ; await delay(RETRY_MS)) {
    const link = connect({ path: socketOf(peer), allowHalfOpen: peer === 'courier' });
    try {
      await once(link, 'connect');
      return link;
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ECONNREFUSED') || performance.now() - start > PATIENCE_MS) throw error;
    }
  }
}

/** For a pod with no keeper: puts the console at the other end of the porter's link. */
export async function relay(): Promise<void> {
  await pipeline(process.stdin, await accept('porter'), process.stdout);
}

function socketOf(peer: Peer): string {
  return `${INSIDE.kit}/${peer}.sock`;
}
