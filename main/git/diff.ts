import type { Changes } from '../model/views.ts';
import type { Git } from './git.ts';

const PATCH_CHARACTERS = 1_000_000;
const PATCH_LINES = 20_000;
const PATCH_FILES = 300;
const PLAIN = ['--no-color', '--no-ext-diff', '--no-textconv', '--no-renames'];

export async function diffTrees(
  git: Git,
  from: string,
  to: string,
  { isWanted = () => true, asText = false }: { isWanted?: (path: string) => boolean; asText?: boolean } = {},
): Promise<Changes> {
  const files = (await git.fields(['diff', ...PLAIN, '--numstat', '-z', from, to]))
    .map((field) => {
      const [added = '', removed = '', ...path] = field.split('\t');
      return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
    })
    .filter(({ path }) => isWanted(path));
  let lines = 0;
  const shown = files.slice(0, PATCH_FILES).filter((file) => (lines += file.added + file.removed) <= PATCH_LINES);
  if (shown.length === 0) return { files, patch: '', truncated: files.length > 0 };

  const options = ['-c', 'core.quotePath=false', '--literal-pathspecs'];
  const prefixes = ['--src-prefix=a/', '--dst-prefix=b/'];
  const args = [
    ...options,
    'diff',
    ...PLAIN,
    ...prefixes,
    ...(asText ? ['--text'] : []),
    from,
    to,
    '--',
    ...shown.map(({ path }) => path),
  ];
  // A little more, to see whether a file begins right at the limit.
  const whole = await git.text(args, { upTo: PATCH_CHARACTERS + 100 });
  const end = whole.length > PATCH_CHARACTERS ? whole.lastIndexOf('\ndiff --git ', PATCH_CHARACTERS) + 1 : Infinity;
  return { files, patch: `${whole}\n`.slice(0, end), truncated: end !== Infinity || shown.length < files.length };
}

/** A part for each file. Only LF ends a line: `^` would also match after a CR inside one. */
export function splitPatch(patch: string): string[] {
  return patch ? patch.split(/(?<=\n)(?=diff --git )/) : [];
}
