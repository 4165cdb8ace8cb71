// Works out which of a repository's files make up its gate.
import { posix } from 'node:path';
import { asRecord, asText } from '../model/json.ts';
import type { ChangedLine } from '../model/sabotage.ts';
import { normaliseText } from '../model/text.ts';
import { isTestName } from './test-edits.ts';

const CI_FILE =
  /^(\.(github|gitea|forgejo)\/(workflows|actions)\/|\.(ci|circleci|buildkite|woodpecker)\/|(\.gitlab-ci|\.travis|\.drone|\.woodpecker|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$|(signalbox|kew)\.toml$)/;
const TEST_SETTINGS =
  /(^|\/)((vitest|jest|playwright|cypress|karma|ava)\.(config|conf|workspace)\.\w+|\.mocharc(\.\w+)?|\.?pytest\.(ini|toml)|phpunit\.xml(\.dist)?|\.rspec)$/;
/** In files that serve other ends too, only the lines that choose which tests run. */
const SHARED_SETTINGS =
  /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini|vite\.config\.\w+|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
const CHOOSES_TESTS =
  /addopts|testpaths|norecursedirs|python_files|--ignore|--deselect|passWithNoTests|skipTests|ignoreFailures|\b(auto|doc)?tests?\s*=\s*false|\b(ex|in)cludes?\b((?!\b(ex|in)cludes?\b).)*?(test|spec)/i;

const PACKAGE_MANAGER = /^(npm|npx|pnpm|yarn|bun|turbo|run-[sp]|npm-run-all|--run)$/;
const TASK_FILES: Record<string, RegExp> = {
  make: /^(GNUm|[Mm])akefile$|\.mk$/,
  just: /^\.?[Jj]ustfile$/,
  task: /^Taskfile\.ya?ml$/,
  rake: /^Rakefile$/,
  tox: /^tox\.ini$/,
  nox: /^noxfile\.py$/,
};
const SHELL = /^((ba|z|da)?sh|source|\.)$/;
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
const SHELL_SCRIPT = /\.((ba|z)?sh|ps1|cmd|bat)$/;
const TOOLING = /(^|\/)(scripts?|tools?|build|tests?)\/|(^|[/_.-])(check|verify|test|lint|gate|ci)[^/]*$/i;
/** It runs the tests, though it is named like one. */
const TEST_LAUNCHER = /(^|\/)((scripts?|tools?|bin)\/[^/]*|run[_-]?(all[_-])?tests?\.\w+)$/;
const BEFORE_A_COMMAND = /^(\w+=.*|-.*|\d+\w?|run:?|if|then|else|do|!|env|exec|time|timeout|npx|uv|poetry|bundle)$/;

export interface GateFiles {
  files: Set<string>;
  /** The names of the package scripts that it runs. */
  scripts: Set<string>;
}

interface Repository {
  paths: Set<string>;
  read: (path: string) => Promise<string>;
}

interface PackageScript {
  name: string;
  text: string;
  dir: string;
}

export function isCiFile(path: string): boolean {
  return CI_FILE.test(path);
}

export function isTestSettings(path: string): boolean {
  return TEST_SETTINGS.test(path);
}

export function isSharedSettings(path: string): boolean {
  return SHARED_SETTINGS.test(path);
}

/** Those lines of a shared config that say which tests run: by their words, or by standing in the test runner's part. */
export function choosingTests(lines: ChangedLine[], before: string, now: string): ChangedLine[] {
  const parts = { '-': runnersPart(before), '+': runnersPart(now) };
  return lines.filter(
    ({ sign, number, text }) => CHOOSES_TESTS.test(text) || (text.trim() !== '' && parts[sign][number - 1] === true),
  );
}

/** For each line, whether it is under a pytest header or in the first `test: {` block. */
function runnersPart(source: string): boolean[] {
  const opening = /^([ \t]{0,200})test:\s*\{/m.exec(source);
  const [opensAt, closing] = [opening?.index ?? Infinity, `${opening?.[1]}}`];
  let [offset, isUnderHeader, hasClosed] = [0, false, false];
  return source.split('\n').map((line) => {
    const isInBlock = offset >= opensAt;
    offset += line.length + 1;
    const header = /^\[.*\]/.exec(line)?.[0];
    if (header !== undefined) isUnderHeader = header.includes('pytest');
    // The block ends at the first line that closes at its own indentation.
    hasClosed ||= isInBlock && (line.startsWith(closing) || (line.includes('test:') && /\},?\r?$/.test(line)));
    return isUnderHeader || (isInBlock && !hasClosed);
  });
}

/** One that cannot be read has no scripts, which counts as changing them. */
export function parsePackage(text: string): Record<string, unknown> {
  try {
    return asRecord(JSON.parse(normaliseText(text)));
  } catch {
    return {};
  }
}

/**
 * Follows the gate's commands through the scripts that they run. A file that is only read, as by `grep`, is the work
 * under test and no part of the gate. So is a program that a script runs, unless it is named like a tool.
 */
export async function findGateFiles(commands: string[], { paths, read }: Repository): Promise<GateFiles> {
  const gate: GateFiles = { files: new Set(), scripts: new Set() };
  const bodies = await readPackageScripts({ paths, read });
  const texts = commands.map((text) => ({ text, dir: '.', isGiven: true }));

  for (const { text, dir, isGiven } of texts) {
    const dirs = ['.', dir];
    for (const words of splitCommands(text)) {
      const start = words.findIndex((word) => !BEFORE_A_COMMAND.test(word));
      const [name = '', ...args] = start === -1 ? [] : words.slice(start);
      if (name === 'cd' && args[0]) dirs.push(args[0]);
      for (const { path, holdsCommands } of filesRunBy(name, args, dirs, paths)) {
        if (gate.files.has(path) || !(isGiven || holdsCommands || TOOLING.test(path))) continue;
        gate.files.add(path);
        if (holdsCommands) texts.push({ text: await read(path), dir: posix.dirname(path), isGiven: false });
      }
      if (!words.some((word) => PACKAGE_MANAGER.test(word))) continue;
      gate.files.add('.npmrc');
      for (const script of scriptsNamed(args, bodies).filter((one) => !gate.scripts.has(one))) {
        gate.scripts.add(script);
        texts.push(...bodies.filter((body) => body.name === script).map((body) => ({ ...body, isGiven: false })));
      }
    }
  }
  return gate;
}

function filesRunBy(
  name: string,
  args: string[],
  dirs: string[],
  paths: Set<string>,
): { path: string; holdsCommands: boolean }[] {
  const program = posix.basename(name);
  const taskFile = Object.hasOwn(TASK_FILES, program) ? TASK_FILES[program] : undefined;
  if (taskFile)
    return [...paths]
      .filter((path) => taskFile.test(posix.basename(path)))
      .map((path) => ({ path, holdsCommands: true }));

  const locate = (word: string): string[] =>
    dirs.map((from) => posix.join(from, word.replace(/^(\$\{?\w+\}?)?\//, ''))).filter((path) => paths.has(path));
  const module = args.includes('-m') ? args[args.indexOf('-m') + 1]?.replaceAll('.', '/') : undefined;
  const named = module === undefined ? args : [`${module}.py`, `${module}/__main__.py`];
  const isInterpreter = SHELL.test(program) || INTERPRETER.test(program);
  return [...(name.includes('/') ? locate(name) : []), ...(isInterpreter ? named.flatMap(locate).slice(0, 1) : [])]
    .map((path) => ({
      path,
      holdsCommands:
        SHELL.test(program) || SHELL_SCRIPT.test(path) || (posix.extname(path) === '' && TOOLING.test(path)),
    }))
    .filter(({ path, holdsCommands }) => holdsCommands || TEST_LAUNCHER.test(path) || !isTestName(path));
}

/** Those of every package in the repository, since the gate may run in any of them. */
async function readPackageScripts({ paths, read }: Repository): Promise<PackageScript[]> {
  const scripts: PackageScript[] = [];
  for (const path of [...paths].filter((one) => /^(?!.*node_modules\/)(.*\/)?package\.json$/.test(one))) {
    for (const [name, text] of Object.entries(asRecord(parsePackage(await read(path)).scripts)))
      scripts.push({ name, text: asText(text), dir: posix.dirname(path) });
  }
  return scripts;
}

function scriptsNamed(args: string[], known: PackageScript[]): string[] {
  const expand = (word: string): string[] =>
    word.endsWith('*')
      ? known.map(({ name }) => name).filter((name) => name.startsWith(word.replace(/\*+$/, '')))
      : [word];
  return args
    .flatMap((word) => expand(word === 't' ? 'test' : word))
    .flatMap((word) => [`pre${word}`, word, `post${word}`]);
}

/** Loose on purpose: it also reads makefiles and CI workflows, whose commands stand among other text. */
function splitCommands(text: string): string[][] {
  return normaliseText(text)
    .replace(/\$\(dirname [^)]{0,500}\)|\\\n|^\t@|^[ \t]*#.*$/gm, '')
    .replace(/\b(ba|z)?sh -\w*c\b/g, ';')
    .replace(/["']/g, '')
    .split(/[\n;&|()`]/)
    .map((command) => command.match(/\S+/g) ?? []);
}
