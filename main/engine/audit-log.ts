import { setImmediate as breathe } from 'node:timers/promises';
import { groupOf, viewOf } from '../model/audit-words.ts';
import type { AuditRow, AuditView } from '../model/audit.ts';
import type { Store } from '../store/store.ts';

const BATCH = 500;

export interface AuditFilter {
  search?: string | undefined;
  /** A whole name such as `run.ended`, or its first word. */
  event?: string | undefined;
  /** A whole actor such as `ana via cli`, or the name alone. */
  actor?: string | undefined;
  item?: string | undefined;
  run?: string | undefined;
}

export interface AuditQuery extends AuditFilter {
  before?: string | undefined;
  /** With this, the rows come oldest first. */
  after?: string | undefined;
  limit: number;
}

/** Newest first. A filter that matches little has a long way to look, so it lets other work run meanwhile. */
export async function listAudit({ audit }: Store, query: AuditQuery, signal?: AbortSignal): Promise<AuditView[]> {
  const { after, before, limit } = query;
  const found: AuditView[] = [];
  for (let from = Number(after ?? before ?? Infinity); ; await breathe(undefined, { signal })) {
    const rows = after === undefined ? audit.before(from, BATCH) : audit.after(from, BATCH);
    for (const row of rows) {
      const view = match(row, query);
      if (view && found.push(view) === limit) return found;
      from = row.id;
    }
    if (rows.length < BATCH) return found;
  }
}

/** The whole log as it stands now, in batches of JSON lines. */
export async function* exportAudit({ audit }: Store): AsyncGenerator<string[]> {
  const end = audit.last().id;
  for (let from = -Infinity; from < end; await breathe()) {
    const rows = audit.after(from, BATCH).filter(({ id }) => id <= end);
    if (rows.length > 0) yield rows.map(lineOf);
    from = rows.at(-1)?.id ?? end;
  }
}

function match(row: AuditRow, { search, event, actor, item, run }: AuditFilter): AuditView | null {
  if (event !== undefined && row.event !== event && groupOf(row.event) !== event) return null;
  if (actor !== undefined && !`${row.actor} via `.toLowerCase().startsWith(`${actor} via `.toLowerCase())) return null;
  const view = viewOf(row);
  if ((item !== undefined && view.payload.item !== item) || (run !== undefined && view.payload.run !== run))
    return null;
  if (search === undefined) return view;
  return `${view.text}\n${row.actor}\n${row.event}\n${row.payload}`.toLowerCase().includes(search.toLowerCase())
    ? view
    : null;
}

/** What could drive a terminal, or pass for the end of a line, is escaped. */
function lineOf({ id, at, actor, event, policy, payload, prevHash, hash }: AuditRow): string {
  return JSON.stringify({ id: String(id), at, actor, event, policy, payload, prevHash, hash }).replace(
    /[\u007F-\u009F\u2028-\u202E\u2066-\u2069]/g,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
