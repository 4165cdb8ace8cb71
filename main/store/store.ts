import { mkdirSync } from 'node:fs';
import { AuditTable } from './audit.ts';
import { ChecksTable } from './checks.ts';
import { ClaimsTable } from './claims.ts';
import { Connection } from './connection.ts';
import { DeliveriesTable } from './deliveries.ts';
import { EpicsTable } from './epics.ts';
import { ItemsTable } from './items.ts';
import { JobsTable } from './jobs.ts';
import { LocalTables } from './local.ts';
import { LoopsTable } from './loops.ts';
import { OutboxTable } from './outbox.ts';
import { PullsTable } from './pulls.ts';
import { QueueNotesTable } from './queue-notes.ts';
import { RequestsTable } from './requests.ts';
import { RunsTable } from './runs.ts';
import { SettingsTable } from './settings.ts';
import { SpendTable } from './spend.ts';
import { TouchesTable } from './touches.ts';
import { UpkeepTable } from './upkeep.ts';

export interface Store extends Pick<
  Connection,
  'transaction' | 'snapshot' | 'announce' | 'notify' | 'onChange' | 'close'
> {
  dir: string;
  settings: SettingsTable;
  runs: RunsTable;
  claims: ClaimsTable;
  loops: LoopsTable;
  epics: EpicsTable;
  jobs: JobsTable;
  deliveries: DeliveriesTable;
  requests: RequestsTable;
  outbox: OutboxTable;
  items: ItemsTable;
  queueNotes: QueueNotesTable;
  pulls: PullsTable;
  checks: ChecksTable;
  local: LocalTables;
  audit: AuditTable;
  spend: SpendTable;
  touches: TouchesTable;
  upkeep: UpkeepTable;
}

export function openStore(dir: string): Store {
  mkdirSync(dir, { recursive: true });
  const db = new Connection(dir);
  return {
    dir,
    settings: new SettingsTable(db),
    runs: new RunsTable(db),
    claims: new ClaimsTable(db),
    loops: new LoopsTable(db),
    epics: new EpicsTable(db),
    jobs: new JobsTable(db),
    deliveries: new DeliveriesTable(db),
    requests: new RequestsTable(db),
    outbox: new OutboxTable(db),
    items: new ItemsTable(db),
    queueNotes: new QueueNotesTable(db),
    pulls: new PullsTable(db),
    checks: new ChecksTable(db),
    local: new LocalTables(db),
    audit: new AuditTable(db),
    spend: new SpendTable(db),
    touches: new TouchesTable(db),
    upkeep: new UpkeepTable(db),
    transaction: (work) => db.transaction(work),
    snapshot: (work) => db.snapshot(work),
    announce: () => db.announce(),
    notify: () => db.notify(),
    onChange: (listener) => db.onChange(listener),
    close: () => db.close(),
  };
}
