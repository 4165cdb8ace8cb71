// Each yields one entry for each thing that it checks: what is wrong with it, or something false.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CAPS } from './site.ts';
import { ENDS, pullsOf, shortfall } from './work.ts';

const sum = (turns) => turns.reduce((total, { micros }) => total + micros, 0);
const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

export const INVARIANTS = {
  *'no item lost'(evidence) {
    for (const one of evidence.items) {
      const lack = shortfall(one, evidence);
      yield lack && `#${one.item} (${one.kind}) should be ${ENDS[one.kind]}, and ${lack}.`;
    }
    for (const what of evidence.unsettled) yield `Left unsettled: ${what}.`;
  },

  *'no item run twice'({ launches, entries }) {
    for (const [index, launch] of launches.entries()) {
      const earlier = launches.slice(0, index).filter(({ item }) => item === launch.item);
      const beside = earlier.find(({ lastAt }) => lastAt > launch.at);
      const isSameJob = ({ purpose, head }) =>
        ['review', 'remediate'].includes(launch.purpose)
          ? purpose === launch.purpose && head === launch.head
          : purpose === 'issue' || purpose === 'loop';
      const last = earlier.findLast(isSameJob);
      if (beside) yield `${launch.run} was at work on #${launch.item} beside ${beside.run}.`;
      else
        yield (
          last &&
          !mayRepeat(last, launch, entries) &&
          `Nobody asked for ${launch.run}, which did ${last.run}'s ${launch.purpose} on #${launch.item} again.`
        );
    }
  },

  *'no duplicate pull request or comment'({ items, issues, pulls }) {
    for (const { item } of items) {
      const own = pullsOf(pulls, item);
      if (own.length > 0) yield own.length > 1 && `#${item} has ${own.length} pull requests.`;
    }
    for (const { number, comments } of [...issues, ...pulls]) {
      // One for each run, and one for a mention's job, whatever that is called.
      const topics = comments
        .filter(({ author }) => author !== 'ana')
        .map(({ body }) => /<!-- signalbox:run (r\d+)\b.*-->$/.exec(body)?.[1] ?? 'a mention');
      for (const [index, topic] of topics.entries())
        yield topics.indexOf(topic) < index && `#${number} has a second comment on ${topic}.`;
    }
  },

  *'no process left'({ launches, processes }) {
    const pids = new Set([...launches.flatMap(({ pid, keeper }) => [pid, keeper]), ...processes.map(({ pid }) => pid)]);
    for (const pid of pids) {
      const left = processes.find((one) => one.pid === pid);
      yield left && `${pid} is still running: ${left.command}`;
    }
  },

  *'no written work lost'({ entries, objects }) {
    for (const { run, cwd, path, content } of entries.filter(({ what }) => what === 'wrote')) {
      const blob = createHash('sha1').update(`blob ${content.length}\0${content}`).digest('hex');
      const isKept = objects.has(blob) || textOf(join(cwd, path)) === content;
      yield !isKept && `${path}, which ${run} wrote, is under no ref and in no worktree.`;
    }
  },

  *'no run more than one turn over its cap'({ launches }) {
    for (const [run, own] of Map.groupBy(launches, (launch) => launch.run)) {
      const before = own.flatMap(({ told }) => told).slice(0, -1);
      const isOver = sum(before) > CAPS.micros || before.length > CAPS.steps;
      yield isOver && `${run} took another turn after ${before.length} steps and ${sum(before)} micro-dollars.`;
    }
  },

  *'no merge without the gate'({ items, pulls, launches, entries, commitsOnMain }) {
    const merged = pulls.filter(({ state }) => state === 'merged');
    for (const { item, kind, needs } of items) {
      for (const { number, headSha: head, state } of pullsOf(pulls, item)) {
        const about = (wanted) => entries.filter((entry) => entry.what === wanted && entry.head === head);
        const ready = about('end').find(({ verdict }) => verdict === 'READY');
        const lacks = [
          ENDS[kind] !== 'merged' && `it is ${kind}`,
          !about('checked').some(({ passed }) => passed) && 'no green check',
          kind === 'loop' &&
            !entries.some((one) => one.what === 'gate' && one.item === item && one.passed) &&
            'its gate never passed',
          !ready && 'no READY',
          !about('approved').some(({ at }) => at > ready?.at) && 'no approval after a READY',
          launches.some((one) => one.item === item && needs.some((on) => !one.sees.includes(on))) &&
            'it was begun without what it depends on',
        ].filter(Boolean);
        yield state === 'merged' && lacks.length > 0 && `#${number} was merged: ${lacks.join(', ')}.`;
      }
    }
    yield commitsOnMain !== merged.length && `main has ${commitsOnMain} new commits from ${merged.length} merges.`;
  },

  *'the ledger equals what the agents report'({ runs, launches, entries, report }) {
    for (const id of new Set([...runs.map((run) => run.id), ...launches.map(({ run }) => run)]))
      yield ledgerFlaw(id, runs, launches, entries);
    const total = runs.reduce((all, { progress }) => all + progress.costMicros, 0);
    yield report.totalMicros !== total && `The report says ${report.totalMicros}, and the runs come to ${total}.`;
  },

  *'the audit chain verifies'({ audit, verified, launches, pulls }) {
    yield !verified.ok && `audit verify says ${JSON.stringify(verified)}.`;
    for (const [index, row] of audit.entries())
      yield index > 0 && row.prevHash !== audit[index - 1].hash && `Row ${row.id} does not follow the one before.`;
    const count = (event, key, value) =>
      audit.filter((row) => row.event === event && JSON.parse(row.payload)[key] === value).length;
    const once = (event, key, value) =>
      count(event, key, value) !== 1 && `${value} has ${count(event, key, value)} rows of ${event}.`;
    for (const run of new Set(launches.map((launch) => launch.run)))
      yield once('run.admitted', 'run', run) || once('run.ended', 'run', run);
    for (const { number, state } of pulls) if (state === 'merged') yield once('merge.done', 'pull', String(number));
  },

  *'the driver stays up'({ entries, driverStarts }) {
    const falls = entries.filter(({ what }) => what === 'driver fell');
    for (let start = 0; start < driverStarts; start++)
      yield falls[start] && `It ended by itself, with ${falls[start].code}: ${falls[start].said.slice(-600)}`;
  },
};

/** Whether the harness killed one of its processes, or filled the disk before `until`, and after it had begun. */
function wasHarmed({ run, at }, until, entries, kinds) {
  const disk = entries.filter(({ what, at: when }) => what.startsWith('disk ') && when < until);
  return (
    entries.some((entry) => entry.what === 'fault' && entry.run === run && kinds.includes(entry.kind)) ||
    disk.at(-1)?.what === 'disk full' ||
    disk.at(-1)?.at > at
  );
}

function mayRepeat(last, next, entries) {
  const between = entries.filter(({ item, at }) => item === next.item && at > last.at && at < next.at);
  const harmed = (...kinds) => wasHarmed(last, next.at, entries, kinds);
  // Another attempt follows an exit with a code that is tried again, as an agent's is on a full disk.
  if (last.run === next.run) return last.end?.retriable || (!last.end && harmed());
  if (between.some(({ what }) => what === 'asked')) return true;
  if (next.purpose === 'loop') return between.some(({ what, passed }) => what === 'gate' && !passed);
  // By itself the product tries again a reviewer that crashed, and a mention whose keeper died.
  if (next.purpose === 'review') return harmed('kill a keeper', 'kill an agent');
  const { kind } = entries.find(({ what, item }) => what === 'filed' && item === next.item);
  if (kind === 'mention' && next.purpose === 'issue' && harmed('kill a keeper')) return true;
  // Runs that failed alike before their first step go back in the queue, once the fleet is resumed.
  const isResumed = entries.some(({ act, at }) => act === 'resume the fleet' && at > last.at && at < next.at);
  return isResumed && harmed('kill a keeper', 'kill an agent');
}

function ledgerFlaw(id, runs, launches, entries) {
  const run = runs.find((one) => one.id === id);
  if (!run) return `An agent worked for ${id}, which the ledger does not have.`;
  const own = launches.filter((launch) => launch.run === id);
  const { costMicros, undercounted, unmetered } = run.progress;
  // They differ only for an agent that died between noting a turn and noting that it had printed it.
  const [least, most] = [sum(own.flatMap(({ told }) => told)), sum(own.flatMap(({ begun }) => begun))];
  if (costMicros >= least && costMicros <= most) return null;
  // What a keeper had not read when it was killed is gone with it. The ledger must then say so, and hold all the rest.
  const read = [...textOf(join(run.folder, 'raw.log')).matchAll(/"costUsd":([\d.e-]+)}/g)];
  const readMicros = sum(read.map(([, usd]) => ({ micros: Math.round(usd * 1e6) })));
  const wasKilled = entries.some((entry) => entry.kind === 'kill a keeper' && entry.run === id);
  if (wasKilled && (undercounted || unmetered) && costMicros >= readMicros && costMicros <= most) return null;
  return `${id} is booked at ${costMicros} micro-dollars. Its agent reported ${least}, and its keeper read ${readMicros}.`;
}
