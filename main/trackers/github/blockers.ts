import { z } from 'zod';
import { TrackerError } from '../../model/problem.ts';
import { hasStatus, RefusedRequest } from './faults.ts';
import { homeOf, idIn } from './issues.ts';
import { Lane } from './lane.ts';
import { blockersPayload, eventPayload, issuePayload, type IssuePayload } from './payloads.ts';
import type { Repository } from './repository.ts';

const BLOCKERS = `query Blockers($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue { number blockedBy(first: 100) { nodes { number repository { nameWithOwner } } } }
  }
}`;

/** More issues than this are asked about a hundred at a time. */
const ONE_BY_ONE = 50;
const BATCH = 100;
/** Further behind than this, it starts afresh. */
const MAX_EVENTS = 1000;

const knownLinks = z.object({
  /** The repository's newest issue event that has been taken into account. */
  seen: z.number(),
  links: z.record(z.string(), z.object({ stamp: z.string(), ids: z.array(z.string()) })),
});
type Known = z.infer<typeof knownLinks>;

/**
 * The blocked-by links of one repository's issues, as ids in that repository. A list gives only their counts, and a
 * change to them need not move `updated_at`, so one link swapped for another shows only in the issue events.
 */
export class Blockers {
  readonly #repository: Repository;
  readonly #lane = new Lane();

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  async afresh(issue: IssuePayload): Promise<string[]> {
    if (countOf(issue) === 0) return [];
    const ids = await this.#read(issue);
    const known = await this.#recall();
    const kept = known?.links[issue.number];
    // Dropped and not replaced, since a list may have seen a later event while this was on its way.
    if (known && kept && kept.ids.join() !== ids.join()) {
      delete known.links[issue.number];
      await this.#remember(known);
    }
    return ids;
  }

  /** By number. It asks only about those whose links may have changed. */
  async of(issues: IssuePayload[]): Promise<Map<number, string[]>> {
    const linked = issues.filter((issue) => countOf(issue) > 0);
    if (linked.length === 0) return new Map();
    return this.#lane.run(async () => {
      const before = await this.#recall();
      const { seen, links } = await this.#catchUp(before);
      const unknown = linked.filter((issue) => links[issue.number]?.stamp !== stampOf(issue));
      try {
        for await (const [issue, ids] of this.#readEach(unknown)) links[issue.number] = { stamp: stampOf(issue), ids };
      } finally {
        // What was read before a rate limit is not read again after it.
        if (unknown.length > 0 || seen !== before?.seen) await this.#remember({ seen, links });
      }
      return new Map(linked.map(({ number }) => [number, links[number]?.ids ?? []]));
    });
  }

  /** Forgets the links that an event has touched since. */
  async #catchUp(known: Known | null): Promise<Known> {
    let [seen, count] = [known?.seen ?? 0, 0];
    for await (const { id, event, issue } of this.#repository.each('/issues/events', {}, eventPayload)) {
      seen = Math.max(seen, id);
      if (known === null || ++count > MAX_EVENTS) return { seen, links: {} };
      if (id <= known.seen) break;
      if (issue && event.startsWith('blocked_by')) delete known.links[issue.number];
    }
    return { seen, links: known?.links ?? {} };
  }

  async *#readEach(issues: IssuePayload[]): AsyncGenerator<[IssuePayload, string[]]> {
    const inBatches = issues.length > ONE_BY_ONE && !this.#repository.client.site.selfHosted;
    for (let start = 0; start < issues.length; start += BATCH) {
      const batch = issues.slice(start, start + BATCH);
      const found = inBatches ? await this.#readBatch(batch) : null;
      for (const issue of batch) {
        const ids = found?.get(issue.number);
        yield [issue, ids?.length === countOf(issue) ? ids : await this.#read(issue)];
      }
    }
  }

  async #readBatch(issues: IssuePayload[]): Promise<Map<number, string[]> | null> {
    const { client, name } = this.#repository;
    try {
      const { data } = await client.query(BLOCKERS, { ids: issues.map((issue) => issue.node_id) }, blockersPayload);
      return new Map(
        data.nodes.map(({ number, blockedBy }) => [
          number,
          inOrder(blockedBy.nodes.map((node) => idIn(name, node.repository.nameWithOwner, node.number))),
        ]),
      );
    } catch (error) {
      // One issue that is gone, or hidden from the token, fails the whole query.
      if (error instanceof RefusedRequest) return null;
      throw error;
    }
  }

  async #read(issue: IssuePayload): Promise<string[]> {
    try {
      const blockers = await this.#repository.all(`/issues/${issue.number}/dependencies/blocked_by`, {}, issuePayload);
      // Those that are counted and not listed are hidden from the token.
      const hidden = Array.from({ length: countOf(issue) - blockers.length }, () => 'a hidden issue');
      return [...inOrder(blockers.map((blocker) => idIn(homeOf(issue), homeOf(blocker), blocker.number))), ...hidden];
    } catch (error) {
      // Enterprise Server has the endpoint from 3.19.
      if (hasStatus(error, 404) && this.#repository.client.site.selfHosted) return [];
      if (!hasStatus(error, 301, 404, 410)) throw error;
      throw new TrackerError(
        'unavailable',
        `The blockers of #${issue.number} cannot be read. It may have just been deleted or transferred.`,
        'Try again.',
      );
    }
  }

  #recall(): Promise<Known | null> {
    return this.#repository.recall('blockers', knownLinks);
  }

  async #remember(known: Known): Promise<void> {
    await this.#repository.remember('blockers', known);
  }
}

function countOf(issue: IssuePayload): number {
  return issue.issue_dependencies_summary?.total_blocked_by ?? 0;
}

function stampOf(issue: IssuePayload): string {
  return [countOf(issue), issue.issue_dependencies_summary?.blocked_by, issue.updated_at].join(' ');
}

function inOrder(ids: string[]): string[] {
  return ids.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}
