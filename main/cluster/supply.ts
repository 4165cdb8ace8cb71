import { randomBytes } from 'node:crypto';
import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { IN_POD } from '../model/pod.ts';
import { INSIDE, kitProgram } from '../model/sandbox.ts';
import { MINUTE } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import { CONTAINERS, inImageNode } from './job.ts';
import { SUPPLY } from './pod-run.ts';

/** All that can be asked of a pod that has only its image. It clears earlier tries away, and writes the files that its input names. */
const WRITE_FILES = `require('stream/consumers').json(process.stdin).then((files) => {
  for (const name of fs.readdirSync('${IN_POD.volume}'))
    if (name.startsWith('draft-')) fs.rmSync(path.join('${IN_POD.volume}', name), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(name), { recursive: true });
    fs.writeFileSync(name, text, { mode: 0o755 });
  }
})`;
/** A large checkout is laid out in silence. */
const UNPACK_MS = 10 * MINUTE;

/** Sends a pod the kit and the supply in `box`, and `forKeeper` as files of its keeper's folder. It can be repeated. */
export async function supplyPod(
  api: ClusterApi,
  pod: string,
  box: string,
  forKeeper: Record<string, string>,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  const dir = `${IN_POD.volume}/draft-${randomBytes(4).toString('hex')}`;
  const kit = readdirSync(join(box, 'kit'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const files = Object.fromEntries([
    ...kit.map((path) => [`${dir}/${relative(box, path).replaceAll(sep, '/')}`, readFileSync(path, 'utf8')] as const),
    ...Object.entries(forKeeper).map(([name, text]) => [`${dir}/keeper/${name}`, text] as const),
  ]);
  const run = async (argv: string[], input: () => Readable, silenceMs: number): Promise<void> => {
    const stream = await api.exec({ pod, container: CONTAINERS.supply, argv, silenceMs });
    const source = input().on('error', (error) => stream.destroy(error));
    try {
      await finished(source.pipe(stream).resume(), { writable: false, signal });
    } finally {
      for (const one of [source, stream]) one.destroy();
    }
  };
  await run(inImageNode(WRITE_FILES), () => Readable.from([Buffer.from(JSON.stringify(files))]), MINUTE);
  const unpack = [INSIDE.node, kitProgram('pod')].map((path) => path.replace(INSIDE.kit, `${dir}/kit`));
  await run([...unpack, 'unpack', dir], () => createReadStream(join(box, SUPPLY)), UNPACK_MS);
}
