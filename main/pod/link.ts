import { once } from 'node:events';
import { connect, createServer, Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { IN_POD } from '../model/pod.ts';
import { hasCode } from '../model/problem.ts';
import { MINUTE } from '../model/time.ts';

const RETRY_MS = 25;
/** The two containers start at about the same time. One that has not come by then will not. */
const PATIENCE_MS = 5 * MINUTE;

/** Only the first caller is taken, and that is before any code of the project's has run. Where none comes, a dead link. */
export async function acceptPorter(): Promise<Socket> {
  const server = createServer().listen(IN_POD.socket);
  const [link] = (await Promise.race([once(server, 'connection'), delay(PATIENCE_MS, [])])) as Socket[];
  server.close();
  return link ?? new Socket().destroy();
}

export async function reachKeeper(): Promise<Socket> {
  for (const start = performance.now(); ; await delay(RETRY_MS)) {
    const link = connect(IN_POD.socket);
    try {
      await once(link, 'connect');
      return link;
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ECONNREFUSED') || performance.now() - start > PATIENCE_MS) throw error;
    }
  }
}

/** For a pod with no keeper: puts the console at the other end of the link. */
export async function relay(): Promise<void> {
  await pipeline(process.stdin, await acceptPorter(), process.stdout);
}
