import { basename, dirname, join } from 'node:path';
import type { Call } from './command.ts';
import { isKnown, startsUnknown, UNKNOWN } from './marks.ts';
import { Options, setOf } from './options.ts';
import { isFolder } from './paths.ts';
import type { Shell } from './shell.ts';

/** They print nothing, or only the settings that `eval "$(pyenv init -)"` and the like ask for. */
const HARMLESS = setOf(`: true false test [ exit return mkdir sleep unset pyenv rbenv nodenv goenv fnm direnv mise
  asdf conda mamba micromamba opam brew luarocks dircolors`);
/** The same, of programs that also do other things. */
const PRINTS_SETTINGS =
  /^(poetry env activate|pdm venv activate|pipenv activate|pixi shell-hook|minikube docker-env|\S+ completions? (ba|z)sh)\b/;
/** They print where a program is. */
const LOCATES = /^(?:yarn bin|(?:\w+env|asdf|mise|rustup) which|type -[pP]|xcrun (?:-f|--find)) (\S+)$/;
const LOCATES_PYTHON = /^(uv python find|pipenv --py|poetry env info (-e|--executable))( |$)/;

/** What a command prints, for the few whose output becomes a path or a command. */
export function outputOf({ name, args, shell }: Call): string {
  const options = new Options(args, '-p --tmpdir');
  const [first = ''] = options.operands;
  const line = [name, ...args].join(' ');
  const located = LOCATES_PYTHON.test(line) ? 'python' : LOCATES.exec(line)?.[1];
  if (located !== undefined) return `${UNKNOWN}/${located}`;
  if (PRINTS_SETTINGS.test(line)) return '';
  if (HARMLESS.has(name)) return name === 'brew' && first !== 'shellenv' ? UNKNOWN : '';
  switch (name) {
    case 'echo':
      return `${unescaped(args.join(' ').replace(/^(-[neE]+ )+/, ''))}\n`;
    case 'printf':
      return formatted(args[0] === '--' ? args.slice(1) : args, shell);
    case 'cat':
      return (first === '' ? ['-'] : options.operands).map((file) => shell.piped(file) ?? UNKNOWN).join('');
    case 'tee':
      return shell.streams.stdin ?? UNKNOWN;
    case 'head':
    case 'tail':
    case 'sort': {
      const lines = (shell.streams.stdin ?? UNKNOWN).trim().split('\n');
      const picksOne =
        /^head -(n ?)?1$/.test(line) || (lines.length === 1 && /^(sort( -[rVnu]+)?|tail -(n ?)?1)$/.test(line));
      return picksOne ? `${lines[0]}\n` : UNKNOWN;
    }
    case 'ls': {
      const isPlain = /^ls( -[1tr]+)*( [^-\s]\S*\/\S+)+$/.test(line);
      return isPlain && !options.operands.some((path) => isFolder(shell.path(path)))
        ? options.operands.join('\n')
        : UNKNOWN;
    }
    case 'pwd':
      return shell.cwd;
    case 'which':
      return first;
    case 'dirname':
      return isKnown(first) || first.includes('/') ? dirname(first) : UNKNOWN;
    case 'basename':
      return basename(first, options.operands[1]);
    case 'realpath':
    case 'readlink':
      return startsUnknown(shell.path(first)) ? UNKNOWN : shell.site.follow(shell.path(first));
    case 'mktemp': {
      const [folder = first === '' || options.has('-t') ? '/tmp' : dirname(first)] = options.values('-p --tmpdir');
      return join(folder, `tmp.${UNKNOWN}`);
    }
    default:
      return UNKNOWN;
  }
}

function formatted([format = '', ...values]: string[], shell: Shell): string {
  const slot = /%[-\d.]*[a-z]/g;
  let output = '';
  do output += unescaped(shell.spend(format)).replace(slot, () => values.shift() ?? '');
  while (values.length > 0 && format.search(slot) !== -1);
  return output;
}

/** A character that is given by its number could be any. */
function unescaped(text: string): string {
  return text
    .replace(/\\(n|0(?!\d))/g, '\n')
    .replace(/\\t/g, '\t')
    .replace(/\\(x[\da-f]+|\d+)/gi, UNKNOWN);
}
