import { ORPCError } from '@orpc/client';
import { problemOf, type Problem } from '../../main/model/problem.ts';

/** The cause and the fix of an error, from the API or from the page. */
export function explain(error: unknown): Problem {
  const data: unknown = error instanceof ORPCError ? error.data : null;
  const fix = typeof data === 'object' && data !== null && 'fix' in data ? data.fix : null;
  return { message: problemOf(error).message, fix: typeof fix === 'string' ? fix : null };
}
