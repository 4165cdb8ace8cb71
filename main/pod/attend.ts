import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { type LastWords, PACKED, PARTLY_PACKED, type Seal } from '../cluster/protocol.ts';
import { podExecutor } from '../executors/pod.ts';
import { RunFolder } from '../keeper/folder.ts';
import { keep } from '../keeper/keep.ts';
import { cargoInPod, IN_POD } from '../model/pod.ts';
import { problemOf } from '../model/problem.ts';
import { NO_PROGRESS } from '../model/run.ts';
import { accept } from './link.ts';

const LOOK_MS = 50;

/** The first process of the keeper's container. It keeps the run, has its work packed, and waits until that has been collected. */
export async function attend(): Promise<void> {
  const folder = new RunFolder(IN_POD.folder);
  Object.assign(process.env, JSON.parse(readFileSync(folder.path('variables.json'), 'utf8')));
  rmSync(folder.path('variables.json'));

  const leave = (): never => {
    leaveLastWords(folder);
    return process.exit(0);
  };
  process.on('SIGTERM', leave);
  const [link, courier] = await Promise.all([accept('porter'), folder.plan().pod?.work ? accept('courier') : null]);
  const answer = courier && text(courier).catch(() => '');
  await until(() => folder.has('pod-started') || folder.cancellation() !== null);
  // No money is spent on work that nobody would pack.
  if (courier?.destroyed) link.destroy();
  // From here on a pod that is deleted or evicted uses its grace to hand its work over.
  process.on('SIGTERM', () => {}).off('SIGTERM', leave);

  const executor = podExecutor(link);
  const seal: Seal = { failure: null, lostContainer: false };
  const fail = (what: string) => (error: unknown) => void (seal.failure ??= `${what}: ${problemOf(error).message}`);
  await keep(folder, [], executor).catch(fail('The keeper failed'));
  seal.lostContainer = executor.isBroken;
  link.destroy();
  leaveLastWords(folder);
  courier?.end();
  const said = (await answer) ?? PACKED;
  if (said !== PACKED && said !== PARTLY_PACKED)
    fail('Its work could not be packed')(said || "the courier's container ended.");
  if (said !== PACKED) {
    const { archiveClone } = await import('./archives.ts');
    await archiveClone(cargoInPod('clone.tar.gz')).catch(fail('Its clone could not be archived'));
  }
  folder.replace('sealed.json', seal);
  await until(() => folder.has('landed'));
}

/** The kubelet puts them in the pod's status, which outlasts the pod's files. */
function leaveLastWords(folder: RunFolder): void {
  const { costMicros, steps, tokens, unmetered, undercounted } = folder.lastState()?.progress ?? NO_PROGRESS;
  const words: LastWords = { costMicros, steps, tokens, unmetered, undercounted };
  writeFileSync('/dev/termination-log', JSON.stringify(words));
}

async function until(holds: () => boolean): Promise<void> {
  while (!holds()) await delay(LOOK_MS);
}
