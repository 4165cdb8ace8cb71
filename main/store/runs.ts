import type { Pool } from '../model/errand.ts';
import type { Sample } from '../model/holds.ts';
import type { Micros } from '../model/money.ts';
import type { Harness, Order, Outcome, Purpose, Run } from '../model/run.ts';
import type { Instant } from '../model/time.ts';
import { Table } from './table.ts';

export interface RunFilter {
  search?: string | undefined;
  outcome?: Outcome | undefined;
  item?: string | undefined;
  before?: string | undefined;
  after?: string | undefined;
  limit: number;
}

export interface Spend {
  /** What is known to have been spent. */
  spentMicros: Micros;
  /** The most that it can come to: a run that may yet spend, or one of unknown cost, counts as its whole cap. */
  committedMicros: Micros;
  /** Of those that have ended. A live one may still report its first usage. */
  unmeteredRuns: number;
}

const SPEND = `
  SELECT total(cost) AS spentMicros,
         total(iif(unmetered OR (ended_at IS NULL AND data ->> 'phase' != 'publishing'), max(cap, cost), cost)) AS committedMicros,
         total(unmetered AND ended_at IS NOT NULL) AS unmeteredRuns
  FROM runs`;

const SEARCHED = `concat_ws(' ', 'r' || id, '#' || item, title, data ->> '$.loop.id', data ->> '$.errand.kind', outcome,
  data ->> 'reason', data ->> '$.route.runner', data ->> '$.route.model', data ->> '$.workspace.branch')`;

/** `r12` is row 12. The letter keeps run ids apart from item ids wherever an operator types one. */
export function runNumber(id: string): number {
  return Number(id.slice(1));
}

export class RunsTable extends Table {
  /** Throws if the item already has a live run. */
  insert(build: (id: string) => Run): Run {
    return this.db.insertDocument('runs', (number) => build(`r${number}`));
  }

  get(id: string): Run | null {
    return this.#select('WHERE id = ?', runNumber(id))[0] ?? null;
  }

  /** Applies `change` to the run as it now stands. Null from `change` leaves it alone, and is returned. */
  update(id: string, change: (run: Run) => Partial<Run> | null): Run | null {
    return this.db.transaction(() => {
      const run = this.get(id);
      const fields = run && change(run);
      if (!run || !fields) return null;
      const data = JSON.stringify({ ...run, ...fields });
      this.db.change('UPDATE runs SET data = ? WHERE id = ? AND data != ?', data, runNumber(id), data);
      return { ...run, ...fields };
    });
  }

  /** Oldest first. */
  live(): Run[] {
    return this.#select('INDEXED BY runs_by_end WHERE ended_at IS NULL ORDER BY id');
  }

  /** Newest first. */
  ofItem(tracker: string, item: string): Run[] {
    return this.#select('WHERE tracker = ? AND item = ? ORDER BY id DESC', tracker, item);
  }

  /** An errand counts only while it is live: once ended, it says nothing of where the item stands. */
  latestOfItem(tracker: string, item: string): Run | null {
    const counts = `ended_at IS NULL OR data ->> 'errand' IS NULL`;
    return (
      this.#select(`WHERE tracker = ? AND item = ? AND (${counts}) ORDER BY id DESC LIMIT 1`, tracker, item)[0] ?? null
    );
  }

  /** The last to end first. */
  lastEnded(limit: number): Run[] {
    return this.#select('WHERE ended_at IS NOT NULL ORDER BY ended_at DESC LIMIT ?', limit);
  }

  dueForPruning(now: Instant): Run[] {
    return this.#select('WHERE prune_at <= ?', now);
  }

  /** Those that ended with their work still in a sandbox's clone. */
  uncollected(): Run[] {
    return this.#select(`WHERE prune_at IS NOT NULL AND data ->> '$.workspace.isInClone'`);
  }

  /** Newest first. With `after` alone, they are the oldest that come after it. */
  list({ search = '', outcome, item, before, after, limit }: RunFilter): Run[] {
    const conditions = Object.entries({
      'id < ?': before && runNumber(before),
      'id > ?': after && runNumber(after),
      'outcome = ?': outcome,
      'item = ?': item,
      [`contains_text(${SEARCHED}, ?)`]: search.trim() || undefined,
    }).filter((entry): entry is [string, string | number] => entry[1] !== undefined);
    const isFromOldest = after !== undefined && before === undefined;
    const index = item === undefined ? '' : 'INDEXED BY runs_by_item_alone';
    const where = ['true', ...conditions.map(([sql]) => sql)].join(' AND ');
    const clauses = `${index} WHERE ${where} ORDER BY id ${isFromOldest ? '' : 'DESC'} LIMIT ?`;
    const runs = this.#select(clauses, ...conditions.map(([, value]) => value), limit);
    return isFromOldest ? runs.reverse() : runs;
  }

  /** The number of the newest run, and those of the live ones. It changes when a run starts or ends. */
  roll(): { newest: number; live: number[] } {
    const sql = `SELECT json_object('newest', (SELECT ifnull(max(id), 0) FROM runs), 'live', json_group_array(id)) AS data
                 FROM (SELECT id FROM runs INDEXED BY runs_by_end WHERE ended_at IS NULL ORDER BY id)`;
    return this.db.documents<{ newest: number; live: number[] }>(sql)[0] ?? { newest: 0, live: [] };
  }

  /** A run's cost belongs to the day on which it ends, and to every day while it is live. */
  spendSince(since: Instant, harness: Harness): Spend {
    return this.#spend('(ended_at >= ? OR ended_at IS NULL) AND harness = ?', since, harness);
  }

  spendOnItem(tracker: string, item: string, harness: Harness, pool?: Pool): Spend {
    const inPool = pool ? `AND data ->> 'purpose' ${pool === 'review' ? '' : 'NOT'} IN ('review', 'remediate')` : '';
    return this.#spend(`tracker = ? AND item = ? AND harness = ? ${inPool}`, tracker, item, harness);
  }

  /** The last runs of one kind that did real work, newest first. A loop's counts with all since its last start or resume. */
  samples(purpose: Purpose, { route, complexity, harness }: Order, limit: number): Sample[] {
    const sql = `SELECT 'r' || id AS run, item, cost + ifnull(data ->> '$.loop.used.budgetMicros', 0) AS costMicros
                 FROM runs WHERE sample_of = json_array(?, ?, ?, ?) ORDER BY id DESC LIMIT ?`;
    return this.db.rows<Sample>(sql, purpose, route.model ?? route.runner, complexity, harness, limit);
  }

  #spend(where: string, ...values: (string | number)[]): Spend {
    const [spend] = this.db.rows<Spend>(`${SPEND} WHERE ${where}`, ...values);
    return spend ?? { spentMicros: 0, committedMicros: 0, unmeteredRuns: 0 };
  }

  #select(clauses: string, ...values: (string | number | null)[]): Run[] {
    return this.db.documents<Run>(`SELECT data FROM runs ${clauses}`, ...values);
  }
}
