import type { Journal } from './journal.ts';

const WHILE_TALKING_MS = 500;

/**
 * For a keeper's beat. Replacing the state file costs more than all else that it does, so while the log grows at every beat,
 * only some of them save. Events are written as they come, and caps are judged from memory, whatever this does.
 */
export function pacedSave(journal: Pick<Journal, 'progress' | 'save'>): (now: number) => void {
  let [logBytes, restUntil] = [0, 0];
  return (now) => {
    const isTalking = journal.progress.logBytes !== logBytes;
    logBytes = journal.progress.logBytes;
    if (isTalking && now < restUntil) return;
    if (isTalking) restUntil = now + WHILE_TALKING_MS;
    journal.save();
  };
}
