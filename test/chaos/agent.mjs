// The agent, the reviewer and a loop's gate: node agent.mjs EPISODE_DIR
// It notes in the diary what it does. As a real one would, it dies when it cannot print or write.
import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const dir = process.argv[2];
const { SIGNALBOX_RUN_ID: run, SIGNALBOX_ITEM: item, SIGNALBOX_PURPOSE: purpose } = process.env;
// Not through diary.ts: stripping its types would double what an agent costs to start.
const diary = join(dir, 'diary.jsonl');
const launch = `${run}-${process.pid}`;
const note = (what, fields) => {
  const at = Number(process.hrtime.bigint() / 1000n) / 1000;
  appendFileSync(diary, `${JSON.stringify({ at, what, launch, run, item, ...fields })}\n`);
};
const past = readFileSync(diary, 'utf8')
  .split('\n')
  .filter((line) => line.includes(`"item":"${item}"`) && line.endsWith('}'))
  .map((line) => JSON.parse(line));
const { kind, turnMs, turnMicros, caps, leavesChild } = past.find(({ what }) => what === 'filed');
const told = past.filter((entry) => entry.what === 'told' && entry.run === run).map(({ micros }) => micros);
const files = readdirSync('work');
const has = (word) => files.some((name) => name.startsWith(`${item}-${word}-`));
const print = (event) => writeSync(1, `${JSON.stringify(event)}\n`);

/** A model takes seconds over a turn. Only the one that the keeper has to cut short takes as long here. */
const SLOW_TURN_MS = 8000;

async function turn(word, micros = turnMicros + told.length) {
  const isOver = told.length > caps.steps || told.reduce((sum, one) => sum + one, 0) > caps.micros;
  await delay(isOver ? SLOW_TURN_MS : kind === 'rambler' ? turnMs / 4 : turnMs);
  print({ type: 'tool_call', id: 't', name: 'Bash', input: { command: 'make' } });
  if (word) {
    const [path, content] = [`work/${item}-${word}-${launch}-${told.length}.txt`, `${launch} ${told.length}\n`];
    mkdirSync('work', { recursive: true });
    writeFileSync(path, content);
    note('wrote', { cwd: process.cwd(), path, content });
  }
  print({ type: 'tool_result', id: 't', output: 'ok' });
  note('turn', { micros });
  print({ type: 'usage', input: 100, output: 20, costUsd: micros / 1e6 });
  note('told', { micros });
  told.push(micros);
}

async function implement() {
  if (leavesChild) spawn('sh', ['-c', 'trap "" TERM HUP; exec tail -f "$0"', join(dir, 'clock')], DETACHED).unref();
  await turn('start');
  if (['flaky', 'spender'].includes(kind) && told.length === 1) {
    note('end', { retriable: true });
    process.exit(1);
  }
  if (kind === 'spender') for (let left = 6; left > 0; left--) await turn('more', caps.micros / 4 + told.length);
  if (kind === 'rambler') while (told.length < caps.steps + 3) await turn('more');
  await turn('more');
  if (past.some(({ what, passed }) => what === 'gate' && !passed)) await turn('solved');
  await turn('done');
}

async function review() {
  await turn();
  await turn();
  const isReady = kind !== 'rejected' && (kind !== 'mended' || has('mended'));
  const finding = { severity: 'high', location: 'work:1', summary: 'It is wrong.', evidence: 'It says so.' };
  return isReady
    ? { verdict: 'READY', head_sha: head, evidence: [{ command: 'make', result: 'ok' }] }
    : { verdict: 'NEEDS_CHANGES', head_sha: head, findings: [finding] };
}

if (purpose === 'check') {
  await delay(turnMs);
  note('gate', { passed: has('solved') });
  process.exit(has('solved') ? 0 : 1);
}

const DETACHED = { detached: true, stdio: 'ignore' };
const head = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).trim();
const sees = [...new Set(files.map((name) => name.split('-')[0]))];
note('launch', { purpose, head, sees, pid: process.pid, keeper: process.ppid });
print({ type: 'session', id: launch });
const verdict = await { issue: implement, loop: implement, review, remediate: () => turn('mended') }[purpose]();
note('end', { verdict: verdict?.verdict, head });
print({ type: 'result', ok: true, summary: 'Did the work.', verdict });
