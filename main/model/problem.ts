/** Something that went wrong, in words for the operator: the cause, and what to do next. */
export interface Problem {
  message: string;
  fix: string | null;
}

/** Signalbox could not do what was asked, and changed nothing. Commands exit 2. */
export class Refusal extends Error {
  readonly fix: string | null;

  constructor(message: string, fix: string | null = null, options?: ErrorOptions) {
    super(message, options);
    this.fix = fix;
  }
}

/**
 * - `unavailable`: down, unreachable or rate-limited. The same call may work later.
 * - `credentials`: no token, or one that is not accepted. The same call works once the operator mends it.
 * - `rejected`: this call will never work.
 */
export type TrackerFault = 'unavailable' | 'credentials' | 'rejected';

export class TrackerError extends Refusal {
  readonly fault: TrackerFault;

  constructor(fault: TrackerFault, message: string, fix: string | null = null, options?: ErrorOptions) {
    super(message, fix, options);
    this.fault = fault;
  }
}

export function problemOf(error: unknown): Problem {
  return {
    message: error instanceof Error ? error.message : String(error),
    fix: error instanceof Refusal ? error.fix : null,
  };
}

export function describeProblem({ message, fix }: Problem): string {
  return fix === null ? message : `${message}\n${fix}`;
}

/** Whether a system or SQLite error carries one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
