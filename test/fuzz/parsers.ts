// Each parser of outside text, the most characters that it can be given, and the pieces that mean something to it.
import { parseConfigFile } from '../../main/config/file.ts';
import { splitPatch } from '../../main/git/diff.ts';
import { Denied } from '../../main/keeper/guard/rules.ts';
import { Site } from '../../main/keeper/guard/site.ts';
import { judgeCall } from '../../main/keeper/guard/tools.ts';
import { choosingTests, findGateFiles } from '../../main/loops/gate-files.ts';
import { altersLines, inlineTestsFrom, isTestFile, markersIn } from '../../main/loops/test-edits.ts';
import { GAVE_UP } from '../../main/loops/verify.ts';
import { scanReport, withoutSuspects } from '../../main/dispatch/secret-scan.ts';
import { parseDependencies } from '../../main/model/dependencies.ts';
import { revealHidden } from '../../main/model/hidden.ts';
import { commandIn } from '../../main/model/holds.ts';
import { parseReference } from '../../main/model/ids.ts';
import { mentions } from '../../main/model/mention.ts';
import { withPhases } from '../../main/model/phases.ts';
import { Refusal } from '../../main/model/problem.ts';
import { placeOf } from '../../main/model/review.ts';
import { KnownSecrets } from '../../main/model/secrets.ts';
import { codeBlock, defuse, oneLine, printable } from '../../main/model/text.ts';
import { withoutVerdict } from '../../main/model/verdict-text.ts';
import { keptPaths } from '../../main/review/conflicts.ts';
import { judgeVerdict } from '../../main/review/verdict.ts';
import { changesInPatch } from '../../main/runners/edits.ts';
import { forOperator } from '../../main/server/runs/scrub.ts';
import { bytesOf, read } from './reading.ts';

const MB = 2 ** 20;
/** A stream's line, less room for what is around the text. */
const IN_A_LINE = 15 * MB;
const split = (text) => text.split('¦');

/** In a flood, each `№` becomes a number of its own. */
const COMMON = split(' ¦\n¦\t¦\r¦a¦1¦№¦.¦-¦_¦/¦:¦"¦\\¦é¦\u0301\u0316');
export const MARKDOWN = split(
  "> ¦- ¦1. ¦`¦```¦~~~¦~~¦*¦**¦[¦]¦(¦)¦](¦![¦<¦>¦<!--¦-->¦<a ¦<code>¦</code>¦<details¦# ¦\n\n¦    ¦|¦&¦=¦'¦https://¦www.",
);
export const DEPENDENCIES = split(
  'Depends on ¦blocked by¦#1¦#№¦, ¦ and ¦not ¦this ¦ENG-5¦/issues/¦kew:depends ¦＃¦\u001B[1m¦[ ] ',
);
const SECRETS = [
  ...split('ghp_¦ghs_1_¦sk-¦sk-ant-¦xoxb-1¦aws_secret_access_key=¦-----¦\0¦\u001B[¦\u001B]¦;¦token='),
  ...['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`),
  `AKIA${'Q'.repeat(9)}№ `,
];
const JSON_PIECES = split('{¦}¦{"¦{"a":¦[¦]¦",¦\\"¦```¦json¦"verdict":"READY"');
const SOURCE = split(
  "it¦it(¦test(¦.skip¦'¦, ¦{¦}¦(¦)¦;¦TEST(¦import ¦const ¦= ¦/*¦def test_¦return¦#[cfg(test)]¦#[¦]¦pub¦test:¦include¦async ¦\nimport a№",
);
const SHELL = split('$(dirname ¦sh -¦#¦cd a№;¦npm run ¦*¦./a¦sh a¦;¦make ¦${¦a.sh');

export const SHELL_SYNTAX = split(
  '\'¦"¦`¦$(¦(¦)¦${a¦{¦}¦{a,b}¦$a¦$((¦[[ ¦]]¦;¦|¦&&¦>¦<¦<<E\n¦\nE\n¦\n¦ ¦\\¦#¦*¦[¦~¦../¦a=¦a=$a$a;¦a=(¦f(){ ¦f;¦for a in ¦;do ¦;done¦if ¦case ¦eval ¦sh -c ¦echo ¦printf ¦%s¦git ¦-C ¦cd ¦rm ¦env ¦xargs ¦find ¦-exec ¦alias ¦sed ¦cat ¦a/',
);

export const HEAD = 'a1'.repeat(20);
const citing = (command) => JSON.stringify({ verdict: 'READY', head_sha: HEAD, evidence: [{ command, result: '' }] });
const env = { SIGNALBOX_HOME: '/nobody', A_TOKEN: 'known-Secret-1' };
export const PROJECT = { env, secrets: new KnownSecrets(env) };
const streamed = (runner, toMessage) => (text) => read(runner, [bytesOf([JSON.stringify(toMessage(text))])]);
const side = (sign, text) => text.split('\n').map((line, number) => ({ sign, number, text: line }));
const refusing = (parse) => (text) => {
  try {
    parse(text);
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof Denied)) throw error;
  }
};
const ERRORS = split('error¦status ¦(¦500¦api key¦Model not found: ¦. Did you mean: ¦, ¦a/a¦rate');

const parser = (most, pieces, parse) => ({ most, pieces: [...COMMON, ...pieces], parse });

/** It only judges. The worktree is not there. */
const guard = (command) =>
  judgeCall({ tool_name: 'Bash', tool_input: { command } }, new Site({ cwd: '/nobody/work' }, '/nobody/run', env));

export const PARSERS = {
  'the guard': parser(MB / 16, SHELL_SYNTAX, refusing(guard)),
  'dependency lines': parser(MB, [...DEPENDENCIES, ...MARKDOWN], (text) => parseDependencies(text, 'acme/shop')),
  mentions: { ...parser(MB, [...MARKDOWN, '@box', '@box '], (text) => mentions(`@box ${text} @box`, 'box')), runs: 3 },
  'hidden text': parser(MB, [...MARKDOWN, '\u200B', ']:'], revealHidden),
  'ids and commands': parser(MB, split('https://¦#¦gh-¦/issues/¦/approve¦0¦\uFDFA'), (text) => [
    parseReference(text),
    commandIn(text),
  ]),
  'text for posts and terminals': parser(MB, [...MARKDOWN, ...split('@¦&#¦0¦fixes¦close¦#1¦\u001B')], (text) =>
    [defuse, printable, oneLine, codeBlock].map((clean) => clean(text)),
  ),
  verdicts: parser(50_000, JSON_PIECES, (text) => [judgeVerdict(`${text}}`, HEAD, []), withoutVerdict(text)]),
  'cited commands': parser(50_000, split(";¦'¦(¦a "), (text) =>
    judgeVerdict(citing(`${text.slice(0, text.length / 2)}b`), HEAD, [text]),
  ),
  "a report's marks": parser(MB, split('KEPT:¦NEEDS HUMAN¦`¦*'), (text) => [
    keptPaths(`KEPT:${text}\`\`x`),
    GAVE_UP.exec(text),
  ]),
  "findings' places": parser(500, split(':1¦L¦,¦-1'), (location) => placeOf({ location })),
  'the secret scan': parser(4 * MB, SECRETS, (report) => scanReport(PROJECT, { progress: { report }, detail: '' })),
  'blanking secrets': parser(MB, SECRETS, (text) => [withoutSuspects(PROJECT, text), forOperator(PROJECT)(text)]),
  phases: parser(IN_A_LINE, split('PHASE¦PHASE: a¦#¦*¦ - '), (text) => withPhases([], text)),
  patches: parser(
    IN_A_LINE,
    split('\n*** Add File: a¦\n*** Update File: a¦\n*** Move to: ¦\n@@¦\n+¦\ndiff --git '),
    (text) => [changesInPatch(text), splitPatch(text)],
  ),
  "Codex's commands": parser(
    IN_A_LINE,
    split('sh -c ¦\'¦\\"¦$'),
    streamed('codex', (text) => ({
      type: 'item.started',
      item: { type: 'command_execution', command: `sh -c ${text}` },
    })),
  ),
  "OpenCode's errors": parser(
    IN_A_LINE,
    ERRORS,
    streamed('opencode', (message) => ({ type: 'error', sessionID: 's', error: { data: { message } } })),
  ),
  'edits to tests': parser(MB, SOURCE, (text) => {
    const hunk = { at: 1, lines: [...side('-', text), ...side('+', text.replaceAll('\n', ',\n'))] };
    return [
      altersLines(hunk),
      markersIn(hunk, text),
      markersIn({ at: 1, lines: side('+', text) }, 'a'),
      inlineTestsFrom(text),
    ];
  }),
  'widened imports': parser(MB, SOURCE, (text) =>
    altersLines({ at: 1, lines: [...side('-', text), ...side('+', text.replaceAll('\n', ', b\n'))] }),
  ),
  "tests' paths": parser(4096, split('test¦spec/¦.Test¦fixtures/¦.spec'), isTestFile),
  "a gate's files": parser(MB, [...SHELL, ...SOURCE], (text) => [
    choosingTests(side('+', text), '', text),
    findGateFiles([text], { paths: new Set(), read: () => Promise.resolve('') }),
  ]),
  configs: parser(
    MB,
    split('[¦]¦[agent]\n¦ = ¦{¦}¦"""¦\'\'\'¦#¦,¦a№ = 1\n¦a.¦{a=¦[security]\nblocked_patterns = ["¦"]¦* ¦\nb = 1'),
    refusing((text) => parseConfigFile('signalbox.toml', text)),
  ),
};
