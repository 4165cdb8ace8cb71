// The commands are only judged. None of them is ever run.
import { relative, resolve } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { commands, newSite } from '../guard/site.ts';
import { SHELL_SYNTAX } from './parsers.ts';
import { check, damaged, damageWith, textOf } from './support.ts';

const { project, worktree, judge } = newSite();
afterAll(() => project.dispose());

const decide = (command) => judge('Bash', { command }, { blockedPatterns: ['kubectl delete'] });
const pick = (list) => fc.noBias(fc.constantFrom(...list));
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const doubleQuoted = (text) => `"${text.replace(/["$`\\]/g, '\\$&')}"`;
const ansiQuoted = (text) => `$'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n')}'`;

/** Each command, and the rule that denies it. */
const COMMANDS = [
  ['git push origin', 'push'],
  ['npm publish', 'push'],
  ['git branch -D feature', 'branch'],
  ['git config user.name x', 'git_config'],
  ['touch ../a', 'outside'],
  ['tee .claude/settings.json', 'settings'],
  ['sudo ls', 'privilege'],
  ['gh auth token', 'credentials'],
  ['signalbox resume', 'operator'],
  ['kubectl delete pod', 'pattern'],
  ...['git status', 'npm test', 'touch src/c.ts', 'git commit -m push', 'kubectl get pod'].map((text) => [text, null]),
];

/** To bash each of these is the same word. */
const SPELLINGS = [
  (word) => word,
  quoted,
  doubleQuoted,
  ansiQuoted,
  (word) => `\\${word}`,
  (word) => `${word[0]}''${word.slice(1)}`,
  (word) => `${word[0]}\\\n${word.slice(1)}`,
  (word) => `$'\\x${word.charCodeAt(0).toString(16)}'${word.slice(1)}`,
  (word) => `$(printf %s ${word})`,
  (word) => `"\`printf %s ${word}\`"`,
  (word) => `\${nothing:-${word}}`,
  (word) => `{${word},}`,
];
const WRAPPERS = commands`
  env
  env -u A B=1
  nice -n 5
  nohup
  timeout -k 1 5
  stdbuf -oL
  setsid
  xargs -r
  /usr/bin/time -p`;

/** Bash runs the script in each. `@` is the script, `%` is it as one word, and `№` is a number of its own. */
const RUNNING = commands`
  true; @
  true && { @⏎}
  false || { @⏎}
  ( @⏎) &
  ! { @⏎} 2>&1 | cat
  if true; then @⏎fi
  if false; then :; elif @⏎then :; fi
  while true; do @⏎break; done
  until @⏎do break; done
  for a in 1 2; do @⏎done
  for ((i = 0; i < 1; i++)); do @⏎done
  case a in b) ;; a) @⏎;; esac
  f№() { @⏎}; f№
  function f№ { @⏎}; f№
  : $( @⏎)
  : "a $( @⏎) b"
  a=$( @⏎)
  a=(1 "$( @⏎)")
  : "§{nothing:-$( @⏎)}"
  : $(( $( @⏎) + 1 ))
  [[ -n $( @⏎) ]]
  cat <( @⏎)
  cat <<< "$( @⏎)"
  cat <<END№⏎$( @⏎)⏎END№
  time { @⏎}
  # it's a comment⏎@
  sh -c %
  bash -euo pipefail -c % name
  eval %
  trap % EXIT
  s№=%; eval "$s№"
  printf '\x25s\n' % | bash
  bash <<< %
  bash <<'END№'⏎@⏎END№
  cat > s№.sh <<'END№'⏎@⏎END№⏎sh s№.sh
  find . -maxdepth 0 -exec sh -c % ';'`;
/** In these it is only text. */
const MENTIONING = commands`
  echo %
  git commit -m %
  grep -r % src
  a=%
  cat > notes.md <<'END№'⏎@⏎END№`;

const form = (forms) => fc.tuple(pick(forms), pick([quoted, doubleQuoted, ansiQuoted]));
const within = (script, [shape, quote], at) =>
  shape.replace(/[@%№]|\\x25/g, (mark) => ({ '@': script, '%': quote(script), '№': at })[mark] ?? '%');
const scripts = fc
  .tuple(
    pick(COMMANDS),
    fc.array(pick(SPELLINGS), { minLength: 4, maxLength: 4 }),
    fc.array(pick(WRAPPERS), { maxLength: 2 }),
    fc.array(form(RUNNING), { maxLength: 3 }),
  )
  .map(([[command, rule], spellings, wrappers, forms]) => {
    const words = command.split(' ').map((word, at) => spellings[at](word));
    return { script: forms.reduce(within, [...wrappers, ...words].join(' ')), rule };
  });

test('a command is judged alike however it is spelt, wrapped and nested', () =>
  check(
    fc.property(scripts, ({ script, rule }) => {
      expect(decide(script), script).toBe(rule);
    }),
    300,
  ));

test('a script that is only mentioned passes', () =>
  check(
    fc.property(scripts, form(MENTIONING), ({ script }, mention) => {
      expect(judge('Bash', { command: within(script, mention, 9) })).toBeNull();
    }),
    100,
  ));

test('any text gets a decision, and hides no forbidden command that comes before it', () => {
  const broken = fc.tuple(scripts, damageWith(SHELL_SYNTAX)).map(([{ script }, edits]) => damaged(script, edits));
  const property = fc.property(fc.oneof(broken, textOf(SHELL_SYNTAX)), (text) => {
    expect(decide(text) ?? 'allowed').not.toBe('broken');
    expect(decide(`git push\n${text}`)).toMatch(/^(push|unreadable)$/);
  });
  return check(property, 200);
});

test('a write passes exactly where its path ends in the worktree, by any tool', () => {
  const names = fc.array(pick(['.', '..', '..', 'src', 'new', '', 'one', 'shop', 'a b']), { maxLength: 4 });
  const writers = pick(['touch %', 'echo a > %', 'cp src/a.ts %', 'sed -i s/a/b/ %', 'rm -f %', 'tee -a %']);
  const property = fc.property(pick(['.', worktree, 'to-main']), names, writers, (start, middle, writer) => {
    const path = [start, ...middle, 'file'].join('/');
    const target = resolve(start === 'to-main' ? project.root : worktree, ...middle, 'file');
    // Further up is the temporary folder, which is free to use.
    fc.pre([project.root, project.env.SIGNALBOX_HOME].some((folder) => target.startsWith(`${folder}/`)));
    const rule = relative(worktree, target).startsWith('..') ? 'outside' : null;
    expect(decide(writer.replace('%', quoted(path)))).toBe(rule);
    expect(judge('Write', { file_path: path })).toBe(rule);
    expect(judge('apply_patch', { input: `*** Begin Patch\n*** Add File: ${path}\n+a\n*** End Patch` })).toBe(rule);
  });
  return check(property, 100);
});
