import { resolve } from 'node:path';
import {
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type Function as FunctionNode,
  parse,
  type Redirection,
  type SyntaxNode,
} from 'unbash';
import { knownSecrets } from '../../model/secrets.ts';
import { noteProse } from './blocked.ts';
import { judgeCommand } from './command.ts';
import { MAYBE_SECRET, SECRET, UNKNOWN } from './marks.ts';
import { pathFrom } from './paths.ts';
import { Denied, type Rule } from './rules.ts';
import type { Site } from './site.ts';
import { expandParts, expandValue, expandWord } from './words.ts';

const DEEPEST = 30;
/** After this many commands, a loop's first value stands for all. */
const COMMANDS_IN_FULL = 2000;
const MOST_COMMANDS = 50_000;
/** Of all that is expanded, passed and printed. A line can double a variable, so thirty would fill the memory. */
const MOST_CHARACTERS = 8_000_000;
/** To hold a word takes this much, however short it is. */
const WORD_CHARACTERS = 8;

/** What a command reads, where anything is fed to it, and the file that it prints to, if any. */
export interface Streams {
  stdin: string | null;
  file: string | null;
  /** The files that `stdin` is a plain copy of. */
  sources?: () => string[];
  /** The commands that what it prints goes through. */
  filters?: () => string[][];
}

/** Goes through a script as bash would, and runs none of it. Each step gives what it would print, as far as is known. */
export class Shell {
  readonly site: Site;
  cwd: string;
  args: string[] = [];
  variables = new Map<string, string[]>();
  functions = new Map<string, FunctionNode>();
  aliases = new Map<string, string>();
  folderStack: string[] = [];
  streams: Streams = { stdin: null, file: null };
  /** What each `<(…)` gives. */
  pipes: string[] = [];
  /** Parts of the script that are only words for people, such as a commit message. */
  prose: string[] = [];
  #work = { commands: 0, depth: 0, characters: 0 };

  constructor(site: Site, cwd: string) {
    this.site = site;
    this.cwd = cwd;
  }

  /** A subshell: what it changes is lost with it. */
  fork(): Shell {
    const { args, pipes, prose } = this;
    const copies = {
      variables: new Map(this.variables),
      functions: new Map(this.functions),
      aliases: new Map(this.aliases),
      folderStack: [...this.folderStack],
      streams: { stdin: this.streams.stdin, sources: this.streams.sources, file: null },
    };
    const child = Object.assign(new Shell(this.site, this.cwd), { args, pipes, prose }, copies);
    child.#work = this.#work;
    return child;
  }

  path(path: string): string {
    return pathFrom(this.cwd, path);
  }

  /** Counts texts towards the most that is followed, and gives them back. */
  spend<Texts extends string | string[]>(texts: Texts): Texts {
    for (const text of typeof texts === 'string' ? [texts] : texts)
      this.#work.characters += text.length + WORD_CHARACTERS;
    if (this.#work.characters > MOST_CHARACTERS) throw new Denied('unreadable', 'It grows too large to follow.');
    return texts;
  }

  variable(name: string): string[] {
    return this.spend(this.#valueOf(name));
  }

  #valueOf(name: string): string[] {
    if (name === '@' || name === '*') return this.args;
    if (/^[1-9]\d*$/.test(name)) return [this.args[Number(name) - 1] ?? ''];
    if (name === 'PWD') return [this.cwd];
    const assigned = this.variables.get(name);
    if (assigned) return assigned;
    if (name === 'IFS') return [' '];
    const value = Object.hasOwn(this.site.env, name) ? this.site.env[name] : undefined;
    const isSecret = knownSecrets({ [name]: value ?? 'Any-Value-1' }).length > 0;
    if (value !== undefined) return [isSecret ? SECRET : value];
    return [isSecret && name === name.toUpperCase() ? MAYBE_SECRET : UNKNOWN];
  }

  run(script: string): string {
    return this.#nested(() => this.walk(parse(this.spend(script))));
  }

  /** A script is seen into only where the same command has written it. */
  runFile(file: string, args: string[]): void {
    const script = this.site.plannedFiles.get(resolve(this.path(file))) ?? '';
    if (/^#!(?!.*sh\b)/.test(script)) return;
    overlooking(['unreadable'], () => Object.assign(this.fork(), { args }).run(script));
  }

  execute(argv: string[]): string {
    return this.#nested(() => this.spend(judgeCommand(this.spend(argv), this)));
  }

  #nested(step: () => string): string {
    try {
      if ((this.#work.depth += 1) > DEEPEST) throw new Denied('unreadable', 'It is nested too deeply to follow.');
      return step();
    } finally {
      this.#work.depth -= 1;
    }
  }

  walk(node: SyntaxNode | undefined): string {
    if (node === undefined) throw new Denied('unreadable', 'A part of it cannot be parsed.');
    if (node.type === 'Script' && node.errors?.[0]) {
      throw new Denied('unreadable', `It cannot be parsed: ${node.errors[0].message}.`);
    }
    if (node.type === 'Command') return this.#command(node);
    if (node.type === 'For') return this.#loop(node);
    if (node.type === 'Function') return this.#define(node);
    if (node.type === 'Redirected') return this.#redirected(node.redirects, () => this.walk(node.command));
    if (node.type === 'Pipeline' && node.commands.length > 1) return this.#pipeline(node.commands);
    if (node.type === 'AndOr') {
      // What follows `||` mostly does not run, so its `cd` must not count for the rest.
      return node.commands
        .map((each, at) => (node.operators[at - 1] === '||' ? this.fork() : this).walk(each))
        .join('');
    }
    const isApart = /^(Subshell|Coproc|CommandExpansion|ProcessSubstitution)$/.test(node.type);
    return (isApart || (node.type === 'Statement' && node.background) ? this.fork() : this).walkInside(node);
  }

  walkInside(node: SyntaxNode): string {
    let output = '';
    forEachChild(node, (child) => void (output += this.walk(child)));
    return output;
  }

  assign({ name, value, append, index }: Assignment): void {
    if (index) this.walk(index);
    const before = append || index ? this.variable(name) : [];
    this.variables.set(
      name,
      value.type === 'ArrayValue'
        ? [...before, ...value.elements.flatMap((element) => expandWord(element, this))]
        : [(index ? '' : before.join(' ')) + expandValue(value, this), ...(index ? before : [])],
    );
  }

  /** Runs a function with its arguments. A call of itself is not followed. */
  call(definition: FunctionNode, args: string[]): string {
    const outer = this.args;
    this.functions.delete(definition.name.value);
    this.args = args;
    const output = this.#nested(() => this.walk(definition.body));
    this.functions.set(definition.name.value, definition);
    this.args = outer;
    return output;
  }

  #command(node: Command): string {
    if ((this.#work.commands += 1) > MOST_COMMANDS) throw new Denied('unreadable', 'It is too long to follow.');
    const argv = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
      if (word.type === 'Word') return expandWord(word, this);
      this.assign(word);
      return `${word.name}=${this.variable(word.name).join(' ')}`;
    });
    noteProse(node, argv, this);
    const assignments = node.prefix.filter((each) => each.type === 'Assignment');
    const before = assignments.map(({ name }) => [name, this.variables.get(name)] as const);
    const output = this.#redirected(node.redirects, () => {
      for (const assignment of assignments) this.assign(assignment);
      return this.spend(judgeCommand(this.spend(argv), this));
    });
    for (const [name, value] of argv.length > 0 ? before : []) {
      if (value) this.variables.set(name, value);
      else this.variables.delete(name);
    }
    return output;
  }

  #redirected(redirects: readonly Redirection[], step: () => string): string {
    const [outer, inner] = [this.streams, { ...this.streams }];
    for (const redirect of redirects) {
      if (redirect.operator.startsWith('<')) delete inner.sources;
      if (redirect.type === 'HereDoc') {
        const { parts, text } = redirect.body;
        const isLiteral = redirect.delimiter?.quoted;
        inner.stdin = parts ? expandParts(parts, this, true) : isLiteral ? text : text.replace(/\\([$`\\])/g, '$1');
      } else if (redirect.target === undefined) throw new Denied('unreadable', 'A redirection has no target.');
      else if (redirect.type === 'HereString') inner.stdin = expandValue(redirect.target, this);
      else for (const target of expandWord(redirect.target, this)) this.#open(redirect, target, inner);
    }
    this.streams = inner;
    const output = step();
    this.streams = outer;
    if (inner.file === null || inner.file === outer.file) return output;
    this.site.plannedFiles.set(inner.file, (this.site.plannedFiles.get(inner.file) ?? '') + output);
    return '';
  }

  #open({ operator, descriptor }: Redirection, target: string, streams: Streams): void {
    const isStdout = descriptor === undefined || (descriptor.type === 'FileDescriptor' && descriptor.value === 1);
    if (isStdout && operator.includes('>')) delete streams.filters;
    if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target)) return;
    if (operator.startsWith('<')) {
      this.site.checkRead(this.path(target));
      streams.stdin = this.piped(target) ?? UNKNOWN;
      streams.sources = () => [target];
    }
    if (!operator.includes('>')) return;
    this.site.checkWrite(this.path(target));
    if (isStdout) streams.file = /^\/(dev\/(?!null)|proc\/)/.test(target) ? null : resolve(this.path(target));
  }

  /** What a file holds that is really a pipe. Null for any other. */
  piped(file: string): string | null {
    if (/^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(file)) return this.spend(this.streams.stdin ?? '');
    const piped = this.pipes[Number(/^\/dev\/fd\/pipe(\d+)$/.exec(file)?.[1])];
    return piped === undefined ? null : this.spend(piped);
  }

  #pipeline(commands: readonly SyntaxNode[]): string {
    let { stdin, sources } = this.streams;
    for (const [at, command] of commands.entries()) {
      const filters = (): string[][] => commands.slice(at + 1).map((each) => this.#wordsOf(each));
      stdin = Object.assign(this.fork(), { streams: { stdin, sources, filters, file: null } }).walk(command);
      sources = () => {
        const [name, ...files] = this.#wordsOf(command);
        return name === 'cat' ? files : [];
      };
    }
    return stdin ?? '';
  }

  /** Empty for all but a simple command. */
  #wordsOf(node: SyntaxNode): string[] {
    if (node.type !== 'Command' || !node.name || this.functions.has(node.name.value)) return [];
    return [node.name, ...node.args].flatMap((word) => (word.type === 'Word' ? expandWord(word, this) : UNKNOWN));
  }

  #loop({ name, wordlist, body }: For): string {
    const values = wordlist?.flatMap((word) => expandWord(word, this)) ?? this.args;
    let output = '';
    for (const value of values.length > 0 ? values : [UNKNOWN]) {
      this.variables.set(name.value, [value]);
      output += this.walk(body);
      if (this.#work.commands > COMMANDS_IN_FULL) break;
    }
    return output;
  }

  /** Its body is judged at once too, since a shell may live on and be told to call it later. */
  #define(definition: FunctionNode): string {
    const { length } = this.site.plannedGit;
    overlooking(['unreadable', 'branch'], () => this.fork().call(definition, Array<string>(9).fill(UNKNOWN)));
    this.site.plannedGit.splice(length);
    this.functions.set(definition.name.value, definition);
    return '';
  }
}

function overlooking(rules: Rule[], step: () => string): void {
  try {
    step();
  } catch (error) {
    if (!(error instanceof Denied) || !rules.includes(error.rule)) throw error;
  }
}
