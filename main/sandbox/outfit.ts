import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SUPPLY } from '../cluster/pod-run.ts';
import type { Git } from '../git/git.ts';
import { commitSnapshot } from '../git/snapshot.ts';
import type { Box } from './box.ts';

const INDEX_REF = 'refs/signalbox/index';

/**
 * Packs what a pod starts from: a bundle of the clone's commits, those of its files that git would not make from them, and
 * the home that an earlier pod left. No agent has had the clone, and it is emptied afterwards.
 */
export async function packSupply(git: Git, box: Box): Promise<void> {
  const clone = git.inWorktree(box.mounts.workspace);
  const bundle = join(box.dir, 'checkout.bundle');
  await clone.run(['update-ref', INDEX_REF, await commitSnapshot(clone, await clone.text(['write-tree']), ['HEAD'])]);
  await clone.run(['bundle', 'create', '--quiet', bundle, '--all']);
  await clone.run(['update-ref', '-d', INDEX_REF]);

  const entries = await clone.fields(['ls-files', '-z', '-t', '--stage']);
  // Submodules, and the files that are hidden from a reviewer.
  const special = entries.flatMap((entry) => /^(?:S \d+|. 160000) [^\t]+\t(.*)$/s.exec(entry)?.[1] ?? []);
  const loose = await clone.fields(['ls-files', '-z', '--others', '--modified']);
  const paths = ['.git', ...new Set([...special, ...loose])].map((path) => `clone/${path}`);
  await writeSupply(box.dir, [...paths, 'checkout.bundle', 'home.tar.gz']);
  rmSync(bundle);
  await box.emptyClone();
}

/** Of `paths` in `dir`, those that are there. */
export async function writeSupply(dir: string, paths: string[]): Promise<void> {
  const { create } = await import('tar');
  const present = paths.filter((path) => lstatSync(join(dir, path), { throwIfNoEntry: false }));
  const filter = (path: string): boolean => !path.startsWith('clone/.git/objects');
  // Most of it is compressed already.
  await create(
    { file: join(dir, SUPPLY), cwd: dir, gzip: { level: 1 }, portable: true, strict: true, filter },
    present,
  );
}
