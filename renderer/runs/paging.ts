export interface Range {
  before?: string;
  after?: string;
}

interface Page<Run> {
  range: Range;
  /** Newest first. */
  runs: Run[];
  /** The neighbouring pages, where there are any. */
  newer: Range | null;
  older: Range | null;
}

const PAGE_SIZE = 50;

export const NEWEST: Range = {};
export const OLDEST: Range = { after: 'r0' };

/** A page is named by the run beside it, so each costs the same however far back it is. */
export async function readPage<Run extends { id: string }>(
  list: (input: Range & { limit: number }) => Promise<Run[]>,
  range: Range,
): Promise<Page<Run>> {
  const found = await list({ ...range, limit: PAGE_SIZE + 1 });
  const hasMore = found.length > PAGE_SIZE;
  const isUpwards = range.after !== undefined;
  // The newest page is always a full one, and takes in new runs.
  if (isUpwards && !hasMore) return readPage(list, NEWEST);
  const runs = isUpwards ? found.slice(-PAGE_SIZE) : found.slice(0, PAGE_SIZE);
  const [first, last] = [runs[0]?.id, runs.at(-1)?.id];
  const hasOlder = isUpwards ? (await list({ ...(last && { before: last }), limit: 1 })).length > 0 : hasMore;
  return {
    range,
    runs,
    newer: !isUpwards && range.before === undefined ? null : first === undefined ? NEWEST : { after: first },
    older: hasOlder && last !== undefined ? { before: last } : null,
  };
}
