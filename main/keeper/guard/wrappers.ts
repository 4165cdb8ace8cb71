import { shellQuote } from '../../model/text.ts';
import { assignText, enter } from './builtins.ts';
import type { Call } from './command.ts';
import { checkListing } from './environment.ts';
import { UNKNOWN } from './marks.ts';
import { Options, setOf } from './options.ts';
import type { Shell } from './shell.ts';
import { folderOf, subcommandOf } from './subcommands.ts';

const SHELLS = setOf('sh bash dash zsh ksh ash mksh fish');
/** Programs that run another: their options that take a value, and how many operands come before it. */
const PLAIN = new Map<string, [valued: string, skipped?: number]>([
  ['builtin', ['']],
  ['busybox', ['']],
  ['bunx', ['-p --package']],
  ['caffeinate', ['-t -w']],
  ['chronic', ['']],
  ['chrt', ['', 1]],
  ['corepack', ['']],
  ['dotenv', ['-e -f -v']],
  ['exec', ['-a']],
  ['fakeroot', ['']],
  ['flock', ['-w -E --timeout', 1]],
  ['gtimeout', ['-k -s --kill-after --signal', 1]],
  ['ionice', ['-c -n']],
  ['nice', ['-n --adjustment']],
  ['nohup', ['']],
  ['npx', ['-p --package -c --call -w --workspace --prefix']],
  ['pnpx', ['']],
  ['script', ['-c --command', 1]],
  ['setsid', ['']],
  ['ssh-agent', ['-a -t']],
  ['stdbuf', ['-i -o -e']],
  ['strace', ['-e -o -p -s']],
  ['taskset', ['', 1]],
  ['time', ['-f -o --format --output']],
  ['timeout', ['-k -s --kill-after --signal', 1]],
  ['unbuffer', ['']],
  ['xvfb-run', ['-n -s -e -f --server-num --server-args']],
]);
/** Those that do it through a subcommand. */
const THROUGH =
  /^(npm (exec|x)|(pnpm|yarn) (exec|dlx)|bun x|bundle exec|(uv|uv tool|poetry|pipenv|pipx|pdm|conda|(micro)?mamba) run|uvx)(?= |$)/;
/** Those that are also run as `python -m NAME` or `yarn NAME`. */
const MODULES = setOf('pip pipx twine uv poetry pdm hatch flit black isort ruff prettier eslint biome');

/** Judges what a command would run in its turn. Null for one that runs nothing. */
export function unwrap(call: Call): string | null {
  const { name, args, shell } = call;
  if (SHELLS.has(name)) return inShell(call);
  if (name === 'env' || name === 'cross-env') return inEnvironment(call);
  if (name === 'xargs' || name === 'parallel') return forEachInput(call);
  if (name === 'find') return forEachFound(call);
  if (name === 'watch') return shell.fork().run(new Options(args, '-n --interval', true).operands.join(' '));
  if (name === 'command') {
    const options = new Options(args, '', true);
    return options.has('-v -V') ? options.operands.join('\n') : runProgram(options.operands, shell);
  }
  if (/^python[\d.]*$/.test(name) && MODULES.has(args[args.indexOf('-m') + 1] ?? '') && args.includes('-m')) {
    return runProgram(args.slice(args.indexOf('-m') + 1), shell);
  }
  if (/^(direnv|nvm)$/.test(name) && args[0] === 'exec') return runProgram(args.slice(2), shell);
  if (name === 'mise' && args.includes('--')) return runProgram(args.slice(args.indexOf('--') + 1), shell);
  const output = throughSubcommand(call);
  if (output !== null) return output;
  const [valued, skipped = 0] = PLAIN.get(name) ?? [];
  if (valued === undefined) return null;
  const options = new Options(args, valued, true);
  const inner = options.operands.slice(skipped);
  const [script] = inner[0] === '-c' ? inner.slice(1) : name === 'ionice' ? [] : options.values('-c --call --command');
  return script === undefined ? runProgram(inner, shell, name === 'builtin') : shell.fork().run(script);
}

function throughSubcommand({ name, args, shell }: Call): string | null {
  const outer = subcommandOf({ name, args }, true);
  // `yarn workspaces foreach` has options of its own.
  const { operands } = name === 'yarn' ? subcommandOf({ name, args: outer.operands }, true) : outer;
  const isDirect = /^(pnpm|yarn|bun)$/.test(name) && MODULES.has(operands[0] ?? '');
  const start = isDirect ? name : THROUGH.exec([name, ...operands].join(' '))?.[0];
  if (start === undefined) return null;
  const options = subcommandOf({ name, args: operands.slice(start.split(' ').length - 1) }, true);
  const inner = Object.assign(shell.fork(), { streams: shell.streams });
  // For the others, --prefix says where the program is, and not where it runs.
  if (!/^npm|conda|mamba/.test(name)) for (const each of [outer, options]) enter(folderOf(each), inner);
  const isScript = [outer, options].some((each) => name === 'pnpm' && each.has('-c --shell-mode'));
  const [script] = isScript
    ? [options.operands.join(' ')]
    : [outer, options].flatMap((each) => each.values('-c --call'));
  return script === undefined ? runProgram(options.operands, inner) : inner.run(script);
}

/** A wrapper knows none of the shell's functions. */
function runProgram(argv: string[], shell: Shell, isInPlace = argv[0] === 'cd'): string {
  const inner = isInPlace ? shell : Object.assign(shell.fork(), { functions: new Map(), streams: shell.streams });
  return inner.execute(argv);
}

function inShell({ args, shell }: Call): string {
  const dashed = args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, '-'));
  const options = new Options(dashed, '-o -O --rcfile --init-file', true);
  const [first, ...rest] = options.operands;
  const inner = shell.fork();
  if (options.has('-n --version --help')) return UNKNOWN;
  if (options.has('-c')) return Object.assign(inner, { args: rest.slice(1) }).run(first ?? '');
  const file = first === undefined || options.has('-s') ? '-' : first;
  const script = shell.piped(file);
  shell.site.checkRead(shell.path(file));
  inner.args = options.has('-s') ? options.operands : rest;
  inner.streams = { stdin: null, file: null };
  const files = script === null ? [file] : file === '-' ? (shell.streams.sources?.() ?? []) : [];
  const isSaved = files.length > 0 && !files.some((each) => /^(-|\/dev\/)/.test(each));
  if (script !== null && !isSaved) return inner.run(script);
  for (const each of files) inner.runFile(each, inner.args);
  return UNKNOWN;
}

function inEnvironment({ args, shell }: Call): string {
  const options = new Options(args, '-u -C -S --unset --chdir --split-string', true);
  const inner = shell.fork();
  const argv = options.operands.filter((operand, at) => at > 0 || operand !== '-');
  // What a substitution gives here is settings, as in `env $(cat .env) npm test`.
  while (argv[0]?.includes('=') || (argv[0] === UNKNOWN && /^[^-]/.test(argv[1] ?? '')))
    assignText(argv.shift() ?? '', inner);
  for (const folder of options.values('-C --chdir')) enter(folder, inner);
  const [split] = options.values('-S --split-string');
  if (split !== undefined) return inner.run(['env', split, ...argv.map(shellQuote)].join(' '));
  if (argv.length === 0 && !options.has('-i --help --version')) {
    checkListing('env', Object.assign(inner, { streams: shell.streams }));
    return UNKNOWN;
  }
  return runProgram(argv, inner);
}

function forEachInput({ name, args, shell }: Call): string {
  const options = new Options(args, '-a -d -E -I -j -L -n -P -s --max-args --max-procs --delimiter --jobs', true);
  const listAt = options.operands.indexOf(':::');
  const argv = listAt === -1 ? options.operands : options.operands.slice(0, listAt);
  const input = listAt === -1 ? shell.streams.stdin || UNKNOWN : options.operands.slice(listAt + 1).join('\n');
  const fills = options.has('-i --replace') || (name === 'parallel' && argv.join(' ').includes('{}'));
  const [slot = fills ? '{}' : null] = options.values('-I --replace');
  const commands =
    slot === null && name === 'xargs'
      ? [[...(argv.length > 0 ? argv : ['echo']), ...input.split(/\s+/).filter(Boolean)]]
      : input
          .trim()
          .split('\n')
          .map((line) =>
            shell.spend(
              slot === null ? [...argv, line] : argv.map((arg) => arg.replaceAll(slot, () => shell.spend(line))),
            ),
          );
  const inner = Object.assign(shell.fork(), { streams: { stdin: null, file: null } });
  return commands.map((each) => (name === 'xargs' ? runProgram(each, inner) : inner.run(each.join(' ')))).join('');
}

function forEachFound({ args, shell }: Call): string {
  const words = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const firstTest = words.findIndex((word) => /^[-(!]/.test(word));
  const starts = firstTest === -1 ? words : words.slice(0, firstTest);
  const found = (starts.length > 0 ? starts : ['.']).map((start) => `${start}/${UNKNOWN}`);
  const tests = words.slice(starts.length);
  for (const path of found) {
    shell.site.checkRead(shell.path(path));
    for (const [at, word] of shell.spend(tests).entries()) {
      if (word === '-delete') shell.site.checkWrite(shell.path(path), 'entry');
      if (/^-f(print[f0]?|ls)$/.test(word)) shell.site.checkWrite(shell.path(tests[at + 1] ?? ''));
      if (!/^-(exec|ok)(dir)?$/.test(word)) continue;
      const end = shell.spend(tests).findIndex((each, index) => index > at && (each === ';' || each === '+'));
      const argv = tests
        .slice(at + 1, end === -1 ? undefined : end)
        .map((each) => each.replaceAll('{}', () => shell.spend(path)));
      runProgram(argv, shell.fork());
    }
  }
  const name = /^(?!.* (?:-o|-or|-not|!|-printf|-exec) ).* -name ([\w.+-]+)(?: |$)/.exec(` ${words.join(' ')}`)?.[1];
  return found.map((path) => (name === undefined ? `${path}\n` : `${path}/${name}\n`)).join('');
}
