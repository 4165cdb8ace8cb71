import { hasCode, problemOf, Refusal } from '../model/problem.ts';

const STOP = 'Until then nothing new starts. signalbox stop still ends agents.';

/** Only a restore mends it. */
export class DamagedStore extends Refusal {
  constructor(path: string, sign: string, options?: ErrorOptions) {
    super(
      `The store ${path} is damaged (${sign}).`,
      `Put a backup in its place with signalbox restore FILE. ${STOP}`,
      options,
    );
  }
}

/** Whether SQLite found something other than what was written. */
export function isDamage(error: unknown): boolean {
  const isMisshapen =
    hasCode(error, 'SQLITE_ERROR') && /^(no such table|unsupported file format)/.test(problemOf(error).message);
  return isMisshapen || /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
}

/** Puts the faults of the disk and of the file in an operator's words. Any other error passes as it is. */
export function translating<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const { message } = problemOf(cause);
    if (isDamage(cause)) throw new DamagedStore(path, message, { cause });
    if (hasCode(cause, 'SQLITE_FULL')) {
      throw new Refusal(`The disk is full, so ${path} cannot be written.`, `Free some space. ${STOP}`, { cause });
    }
    if (!/^SQLITE_(IOERR|READONLY|CANTOPEN)/.test(codeOf(cause))) throw cause;
    throw new Refusal(
      `The store ${path} cannot be used (${message}). Its disk may be full, read-only or failing.`,
      `Check the disk's free space and the file's permissions. ${STOP}`,
      { cause },
    );
  }
}

function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
