import { randomUUID } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import { Refusal } from '../model/problem.ts';

/** The UTC day on which a run ended, counted from 1970. A live run comes after every day. */
export const END_DAY = 'ifnull(ended_at / 86400000, 1000000000)';

/** Of a pull request's decisions: an errand is asked for, waits, or has yet to be settled. */
export const HAS_ERRAND = `coalesce(data ->> '$.errands.asked', data ->> '$.errands.wait', data ->> '$.errands.run') IS NOT NULL`;

/** Entry n takes a store from version n to n + 1. A released entry never changes. */
export const MIGRATIONS = [
  `
  CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    tracker TEXT GENERATED ALWAYS AS (data ->> 'tracker') STORED,
    item TEXT GENERATED ALWAYS AS (data ->> 'item') STORED,
    title TEXT GENERATED ALWAYS AS (data ->> 'title') STORED,
    harness TEXT GENERATED ALWAYS AS (data ->> 'harness') STORED,
    outcome TEXT GENERATED ALWAYS AS (data ->> 'outcome') STORED,
    cost INTEGER GENERATED ALWAYS AS (data ->> '$.progress.costMicros') STORED,
    unmetered INTEGER GENERATED ALWAYS AS (data ->> '$.progress.unmetered' OR data ->> '$.progress.undercounted') STORED,
    cap INTEGER GENERATED ALWAYS AS (data ->> '$.caps.budgetMicros') STORED,
    ended_at INTEGER GENERATED ALWAYS AS (data ->> 'endedAt') STORED,
    prune_at INTEGER GENERATED ALWAYS AS (data ->> 'pruneAt') STORED
  ) STRICT;
  CREATE UNIQUE INDEX runs_one_live_per_item ON runs (tracker, item) WHERE ended_at IS NULL;
  CREATE INDEX runs_by_item ON runs (tracker, item, id);
  CREATE INDEX runs_by_end ON runs (ended_at, harness, cost, unmetered, cap);
  CREATE INDEX runs_to_prune ON runs (prune_at) WHERE prune_at IS NOT NULL;

  CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT NOT NULL) STRICT;

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tracker TEXT NOT NULL,
    item TEXT NOT NULL,
    write TEXT NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at INTEGER NOT NULL DEFAULT 0,
    refused INTEGER NOT NULL DEFAULT 0,
    error TEXT
  ) STRICT;

  CREATE TABLE items (
    tracker TEXT NOT NULL,
    id TEXT NOT NULL,
    data TEXT NOT NULL,
    read_order INTEGER NOT NULL,
    PRIMARY KEY (tracker, id)
  ) STRICT;
  CREATE INDEX items_by_read ON items (read_order);

  CREATE TABLE queue_notes (
    tracker TEXT NOT NULL,
    item TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (tracker, item)
  ) STRICT;

  CREATE TABLE pulls (
    tracker TEXT NOT NULL,
    id TEXT NOT NULL,
    data TEXT NOT NULL,
    state TEXT GENERATED ALWAYS AS (data ->> 'state') STORED,
    PRIMARY KEY (tracker, id)
  ) STRICT;
  CREATE INDEX pulls_by_state ON pulls (tracker, state);

  CREATE TABLE checks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    head_sha TEXT GENERATED ALWAYS AS (data ->> 'headSha') STORED UNIQUE,
    state TEXT GENERATED ALWAYS AS (data ->> 'state') STORED
  ) STRICT;
  CREATE INDEX checks_by_state ON checks (state);

  CREATE TABLE local_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    state TEXT GENERATED ALWAYS AS (data ->> 'state') STORED
  ) STRICT;
  CREATE INDEX local_items_by_state ON local_items (state);
  CREATE TABLE local_comments (id INTEGER PRIMARY KEY, item INTEGER NOT NULL, data TEXT NOT NULL) STRICT;
  CREATE INDEX local_comments_by_item ON local_comments (item);
  CREATE TABLE local_pulls (id INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT NOT NULL) STRICT;
  `,
  `
  CREATE TABLE audit_events (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    event TEXT NOT NULL,
    policy TEXT NOT NULL,
    payload TEXT NOT NULL,
    prev_hash TEXT NOT NULL,
    hash TEXT NOT NULL
  ) STRICT;
  CREATE INDEX audit_events_by_actor ON audit_events (actor);

  -- Set for a run that did real work at a known cost: the kind of run that it is a sample of.
  ALTER TABLE runs ADD COLUMN sample_of TEXT GENERATED ALWAYS AS (iif(
    NOT unmetered AND data ->> '$.progress.steps' > 0 AND (outcome IN ('completed', 'no_changes', 'rescued')
      OR data ->> 'reason' IN ('budget', 'cost_anomaly', 'step_cap', 'timeout', 'agent_failed', 'unusable_worktree')),
    json_array(data ->> 'purpose', coalesce(data ->> '$.route.model', data ->> '$.route.runner'), data ->> 'complexity', harness),
    NULL
  )) VIRTUAL;
  CREATE INDEX runs_by_sample ON runs (sample_of, id) WHERE sample_of IS NOT NULL;

  CREATE TABLE pull_decisions (
    tracker TEXT NOT NULL,
    pull TEXT NOT NULL,
    data TEXT NOT NULL,
    ordered_at INTEGER GENERATED ALWAYS AS (data ->> '$.order.at') STORED,
    PRIMARY KEY (tracker, pull)
  ) STRICT;
  CREATE INDEX pull_orders ON pull_decisions (tracker, ordered_at) WHERE ordered_at IS NOT NULL;

  -- These hold all that the spend report reads, so that it parses no run's document. The first leads with an expression
  -- that only the report uses, which keeps the planner from choosing it for admission's queries.
  CREATE INDEX runs_for_spend ON runs (
    ${END_DAY}, harness, tracker, item, outcome, cost, unmetered,
    data ->> 'purpose', data ->> 'pull', data ->> 'billing', data ->> 'complexity',
    data ->> '$.route.runner', data ->> '$.route.model'
  );
  CREATE INDEX pulls_for_spend ON pulls (tracker, id, state);
  `,
  `
  CREATE TABLE loops (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    tracker TEXT GENERATED ALWAYS AS (data ->> 'tracker') STORED,
    item TEXT GENERATED ALWAYS AS (data ->> 'item') STORED,
    is_open INTEGER GENERATED ALWAYS AS (data ->> 'status' NOT IN ('achieved', 'unmet')) STORED
  ) STRICT;
  CREATE UNIQUE INDEX loops_one_open_per_item ON loops (tracker, item) WHERE is_open;

  -- Of a loop, only a run that ended an allowance is a sample.
  DROP INDEX runs_by_sample;
  ALTER TABLE runs DROP COLUMN sample_of;
  ALTER TABLE runs ADD COLUMN sample_of TEXT GENERATED ALWAYS AS (iif(
    NOT unmetered AND data ->> '$.progress.steps' > 0 AND (outcome IN ('completed', 'no_changes', 'rescued')
      OR data ->> 'reason' IN ('budget', 'cost_anomaly', 'step_cap', 'timeout', 'agent_failed', 'unusable_worktree',
                               'gate_unusable', 'sabotage', 'no_progress', 'gave_up')
      OR data ->> '$.loop.ranOut'),
    json_array(data ->> 'purpose', coalesce(data ->> '$.route.model', data ->> '$.route.runner'), data ->> 'complexity', harness),
    NULL
  )) VIRTUAL;
  CREATE INDEX runs_by_sample ON runs (sample_of, id) WHERE sample_of IS NOT NULL;
  `,
  `
  CREATE TABLE epics (tracker TEXT NOT NULL, key TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (tracker, key)) STRICT;

  CREATE TABLE epic_members (
    tracker TEXT NOT NULL,
    epic TEXT NOT NULL,
    item TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (tracker, epic, item)
  ) STRICT;
  CREATE INDEX epic_members_by_item ON epic_members (tracker, item, epic);

  CREATE TABLE epic_ticks (
    tracker TEXT NOT NULL,
    epic TEXT NOT NULL,
    first INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (tracker, epic, first)
  ) STRICT;
  `,
  `
  CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    is_handled INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX deliveries_waiting ON deliveries (id) WHERE NOT is_handled;

  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    data TEXT NOT NULL,
    tracker TEXT GENERATED ALWAYS AS (data ->> 'tracker') STORED,
    subject TEXT GENERATED ALWAYS AS (data ->> '$.subject.id') STORED,
    is_live INTEGER GENERATED ALWAYS AS (data ->> 'end' IS NULL) STORED,
    is_told INTEGER GENERATED ALWAYS AS (data ->> '$.comment.isLast') STORED
  ) STRICT;
  CREATE UNIQUE INDEX jobs_one_live_per_subject ON jobs (tracker, subject) WHERE is_live;
  CREATE INDEX jobs_untold ON jobs (tracker, id) WHERE NOT is_told;

  -- A mention that was not obeyed has no job.
  CREATE TABLE mentions (tracker TEXT NOT NULL, key TEXT NOT NULL, job INTEGER, PRIMARY KEY (tracker, key)) STRICT;
  `,
  `
  CREATE TABLE claims (tracker TEXT NOT NULL, item TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (tracker, item)) STRICT;
  `,
  `
  -- With these, a tick reads what it may act on, and not every open item and pull request.
  CREATE INDEX items_by_labels ON items (tracker, data -> 'labels') WHERE data ->> 'state' = 'open';
  CREATE INDEX pulls_open_by_item ON pulls (tracker, data ->> 'item') WHERE state = 'open';
  CREATE INDEX pulls_open_by_head ON pulls (tracker, data ->> 'draft', data ->> 'headSha') WHERE state = 'open';
  CREATE INDEX pulls_with_errands ON pull_decisions (tracker, pull) WHERE ${HAS_ERRAND};
  CREATE INDEX local_pulls_open ON local_pulls (data ->> 'branch') WHERE data ->> 'state' = 'open';
  ALTER TABLE local_items ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX local_items_by_revision ON local_items (revision);
  `,
  `
  CREATE INDEX runs_by_outcome ON runs (outcome, id);
  CREATE INDEX runs_by_item_alone ON runs (item, id);
  CREATE INDEX pulls_open_by_sha ON pulls (data ->> 'headSha') WHERE state = 'open';

  -- When anything that decides an item's place last changed, counted in changes. The item '' stands for all of them.
  CREATE TABLE touches (tracker TEXT NOT NULL, item TEXT NOT NULL, mark INTEGER NOT NULL, PRIMARY KEY (tracker, item)) STRICT, WITHOUT ROWID;
  CREATE INDEX touches_by_mark ON touches (mark);
  ${touching('items', 'SELECT row.tracker AS tracker, row.id AS item')}
  ${['runs', 'loops', 'claims', 'outbox', 'queue_notes', 'epic_members']
    .map((table) => touching(table, 'SELECT row.tracker AS tracker, row.item AS item'))
    .join('')}
  ${touching('pulls', `SELECT row.tracker AS tracker, row.data ->> 'item' AS item`)}
  ${touching('pull_decisions', `SELECT tracker, data ->> 'item' AS item FROM pulls WHERE tracker = row.tracker AND id = row.pull`)}
  ${touching('checks', `SELECT tracker, data ->> 'item' AS item FROM pulls INDEXED BY pulls_open_by_sha WHERE state = 'open' AND data ->> 'headSha' = +row.head_sha`)}
  ${touching('epics', `SELECT row.tracker AS tracker, '' AS item`, `old.data ->> '$.startedAt' IS NOT new.data ->> '$.startedAt' OR old.data ->> 'name' IS NOT new.data ->> 'name'`)}
  `,
];

/** Triggers that note in `touches` the items that `select` gives for a `row` that changes. A released entry uses it. */
function touching(table: string, select: string, updateMatters = 'true'): string {
  const note = (row: string): string => `
    INSERT INTO touches SELECT tracker, item, (SELECT ifnull(max(mark), 0) + 1 FROM touches)
    FROM (${select.replaceAll('row.', `${row}.`)}) WHERE tracker NOT NULL AND item NOT NULL
    ON CONFLICT DO UPDATE SET mark = excluded.mark;`;
  return `
    CREATE TRIGGER ${table}_added AFTER INSERT ON ${table} BEGIN ${note('new')} END;
    CREATE TRIGGER ${table}_changed AFTER UPDATE ON ${table} WHEN ${updateMatters} BEGIN ${note('old')} ${note('new')} END;
    CREATE TRIGGER ${table}_removed AFTER DELETE ON ${table} BEGIN ${note('old')} END;`;
}

/** Brings a store up to date in one transaction, after copying it aside. A newer store is left untouched. */
export function migrate(db: Database, migrations: string[]): void {
  const version = (): number => Number(db.pragma('user_version', { simple: true }));
  const found = version();
  refuseNewer(db, migrations);
  if (found === migrations.length) return;
  if (found > 0) db.prepare('VACUUM INTO ?').run(`${db.name}.v${found}-${randomUUID().slice(0, 8)}.backup`);
  db.transaction(() => {
    // Another process may have migrated it since the look above.
    refuseNewer(db, migrations);
    for (const migration of migrations.slice(version())) db.exec(migration);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}

export function refuseNewer(db: Database, migrations: string[]): void {
  const found = Number(db.pragma('user_version', { simple: true }));
  if (found <= migrations.length) return;
  throw new Refusal(
    `${db.name} was written by a newer Signalbox (store version ${found}; this one reads up to ${migrations.length}).`,
    'Upgrade Signalbox. The store was not changed.',
  );
}
