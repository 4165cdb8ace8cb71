import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { extract } from 'tar';
import { Git } from '../git/git.ts';
import { IN_POD } from '../model/pod.ts';

/** Lays out what `sandbox/outfit.ts` packed, beside the kit in `dir`. A supply that breaks off is never put in place. */
export async function unpackSupply(dir: string): Promise<void> {
  // The console made it, and a checkout's links may lead anywhere.
  await extract({ input: process.stdin, cwd: dir, strict: true, preservePaths: true });
  for (const name of ['clone', 'home', 'keeper', 'cargo', 'tmp']) mkdirSync(join(dir, name), { recursive: true });

  const [bundle, home] = [join(dir, 'checkout.bundle'), join(dir, 'home.tar.gz')];
  if (existsSync(bundle)) {
    const [objects, empty] = [join(dir, 'clone/.git/objects'), join(dir, 'tmp/empty.git')];
    mkdirSync(objects);
    const git = new Git(join(dir, 'clone'), { PATH: process.env.PATH, HOME: join(dir, 'tmp') });
    // Git will not unbundle into a repository whose refs lead nowhere yet.
    await git.run([
      'init',
      '--bare',
      '--template=',
      `--object-format=${await git.text(['rev-parse', '--show-object-format'])}`,
      empty,
    ]);
    await git.at(empty).run(['bundle', 'unbundle', bundle]);
    renameSync(join(empty, 'objects'), objects);
    const input = await git.text(['ls-files', '-z', '--deleted']);
    await git.run(['checkout-index', '--index', '-z', '--stdin'], { input });
  }
  // An agent's own files. Any that would land outside its home are passed over.
  if (existsSync(home)) await extract({ file: home, cwd: join(dir, 'home') });
  for (const file of [bundle, home]) rmSync(file, { force: true });
  renameSync(dir, IN_POD.supplied);
}
