import type { Project } from '../dispatch/project.ts';
import { anchorLine, anchorsIfAny, appendLines, defaultAnchorsFile, readAnchors } from '../governance/anchors.ts';
import { formatUtc } from '../model/audit-words.ts';
import type { Actor, AuditFlaw, Verification } from '../model/audit.ts';
import { Refusal } from '../model/problem.ts';
import { plural } from '../model/text.ts';
import { type ChainReport, checkChain, headWitness, type Witness } from '../store/audit-chain.ts';
import { headFile, readHead } from '../store/audit-head.ts';
import { storeFile } from '../store/connection.ts';

const AFTER_TAMPERING =
  'Keep a copy of the store as evidence, and find out who can write to it. Restoring a sound backup gives a sound log again.';
const OTHER_CLONE = "If that anchor is of another clone's log, give this clone a file of its own with --anchors.";

export interface Anchored {
  id: string;
  hash: string;
  path: string;
}

/** Checks the chain, its outside head, and the anchors in `anchorsFile` or else in the default file, if there is one. */
export async function verifyAudit(project: Project, anchorsFile?: string): Promise<Verification> {
  const path = anchorsFile ?? defaultAnchorsFile(project.root);
  const anchors = anchorsFile === undefined ? anchorsIfAny(path) : readAnchors(path);
  if (anchorsFile !== undefined && anchors?.standing.length === 0 && anchors.voided === 0) {
    throw new Refusal(`${path} holds no anchor.`, 'Name the file that signalbox audit anchor wrote to.');
  }
  const standing = anchors?.standing ?? [];
  const { last, lastRestore, flaw, unwitnessed } = await inspect(project, standing);
  const upTo = standing.reduce((most, { id }) => Math.max(most, id), 0);
  const notes = [
    unwitnessed > 0 && `The outside head is ${plural(unwitnessed, 'row')} behind, as it may be after a crash.`,
    lastRestore && `Row ${lastRestore.id} records a restore from a backup, at ${formatUtc(lastRestore.at)}.`,
    anchors &&
      anchors.voided > 0 &&
      `${plural(anchors.voided, 'anchor')} of rows that a restore discarded did not count.`,
  ];
  return {
    ok: flaw === null,
    flaw,
    rows: last.id,
    head: last.id === 0 ? null : { id: String(last.id), hash: last.hash },
    anchors: anchors && { path, count: standing.length, upTo: upTo === 0 ? null : String(upTo) },
    notes: notes.filter((note) => typeof note === 'string'),
    at: project.clock(),
  };
}

/** Appends the head to a file of anchors. A log with a flaw is not anchored, since that would vouch for it. */
export async function anchorAudit(
  project: Project,
  actor: Actor,
  path = defaultAnchorsFile(project.root),
): Promise<Anchored | { flaw: AuditFlaw }> {
  const { store, record, clock } = project;
  const { flaw } = await inspect(project, anchorsIfAny(path)?.standing ?? []);
  if (flaw) return { flaw };
  // A file that cannot be written shows before the log says that it was.
  appendLines(path, []);
  const head = store.transaction(() => {
    record(actor, 'audit.anchored', { file: path });
    return store.audit.last();
  });
  appendLines(path, [anchorLine(head, clock())]);
  return { id: String(head.id), hash: head.hash, path };
}

async function inspect(
  { store }: Project,
  anchors: Witness[],
): Promise<Omit<ChainReport, 'flaw'> & { flaw: AuditFlaw | null; unwitnessed: number }> {
  const head = headWitness(store.dir);
  const report = await checkChain(storeFile(store.dir), head ? [...anchors, head] : anchors);
  const { last, flaw } = report;
  if (flaw) {
    const fix = anchors.some(({ name }) => flaw.message.includes(name))
      ? `${AFTER_TAMPERING} ${OTHER_CLONE}`
      : AFTER_TAMPERING;
    return { ...report, flaw: { ...flaw, row: String(flaw.row), fix }, unwitnessed: 0 };
  }
  // The very first row may have come since the look above.
  if (last.id === 0 || readHead(store.dir)) return { ...report, flaw: null, unwitnessed: last.id - (head ?? last).id };
  const lost = {
    row: String(last.id + 1),
    message: `Row ${last.id + 1} and later ones may have been cut off: the outside head ${headFile(store.dir)} is missing or garbled.`,
    fix: 'If you know why, run signalbox backup FILE and signalbox restore FILE. That writes a new head, and says so in the log.',
  };
  return { ...report, flaw: lost, unwitnessed: 0 };
}
