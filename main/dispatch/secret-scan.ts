import { join } from 'node:path';
import { currentSecrets } from '../config/stored-secrets.ts';
import { type OutgoingLine, outgoingLines } from '../git/outgoing.ts';
import { digest } from '../governance/digest.ts';
import type { SecretFinding } from '../model/holds.ts';
import type { Run } from '../model/run.ts';
import {
  blankOut,
  KEY_BEGINS,
  KEY_ENDS,
  type Suspect,
  suspectsIn,
  withoutPrivateKeys,
} from '../model/secret-shapes.ts';
import { REDACTED } from '../model/secrets.ts';
import { type Context, gitFor, type Project } from './project.ts';

/** More are found once these have been decided. */
const FINDINGS_AT_ONCE = 100;
const EXCERPT_REACH = 80;

/** The possible secrets in all that publishing `sha` would push and post, less those that a person has let through. */
export async function scanWork(context: Context, run: Run, sha: string): Promise<SecretFinding[]> {
  const { baseSha, leaseSha } = run.workspace;
  const { remote } = context.forge;
  const published = [baseSha, leaseSha ?? [], remote === null ? [] : `--remotes=${remote}`].flat();
  const lines = outgoingLines(
    gitFor(context, run.id),
    [sha, '--not', ...published],
    join(run.folder, 'outgoing.patch'),
  );
  const known = currentSecrets(context);
  const found = new Map<string, SecretFinding>();
  const note = (findings: SecretFinding[]): void => {
    for (const finding of findings) {
      if (!found.has(finding.fingerprint) && !run.secrets?.cleared.includes(finding.fingerprint))
        found.set(finding.fingerprint, finding);
    }
  };
  note(scanReport(context, run));
  for await (const findings of scanLines(lines, known)) {
    if (found.size >= FINDINGS_AT_ONCE) break;
    note(findings);
  }
  return [...found.values()].slice(0, FINDINGS_AT_ONCE);
}

async function* scanLines(lines: AsyncIterable<OutgoingLine>, known: string[]): AsyncGenerator<SecretFinding[]> {
  // A key that is put between lines which were there already has no first line of its own to be told by.
  let isInOldFrame = false;
  let lastLine = 0;
  for await (const entry of lines) {
    // UTF-16 is ASCII with NULs in between.
    const text = entry.text.replaceAll('\0', '');
    const line = 'line' in entry ? entry.line : -1;
    isInOldFrame =
      ((isInOldFrame && line === lastLine + 1) || (entry.kind === 'kept' && KEY_BEGINS.test(text))) &&
      !KEY_ENDS.test(text);
    lastLine = line;
    if (entry.kind === 'kept') continue;
    const suspects = suspectsIn(text, known);
    const value: string | undefined = isInOldFrame ? /[A-Za-z\d+/]{40,}={0,2}/.exec(text)?.[0] : undefined;
    if (value !== undefined) suspects.push({ rule: 'Private key', value });
    isInOldFrame &&= value === undefined;
    if (suspects.length === 0) continue;
    if (entry.kind === 'added') yield findingsOf(suspects, text, withoutHits(entry.file, known), `:${entry.line}`);
    else yield findingsOf(suspects, text, entry.kind === 'path' ? "a file's name" : 'a commit message', '');
  }
}

export function scanReport(project: Project, { progress, detail }: Run): SecretFinding[] {
  const known = currentSecrets(project);
  return `${progress.report}\n${detail ?? ''}`
    .split('\n')
    .flatMap((line) => findingsOf(suspectsIn(line, known), line, 'the report', ''));
}

/** For text that is stored and posted without anyone being asked, such as a failed command's output. */
export function withoutSuspects(project: Project, text: string): string {
  return suspectRemover(project)(text);
}

/** As `withoutSuspects`, for many texts at once. UTF-16 is ASCII with NULs in between, so those go first. */
export function suspectRemover(project: Project): (text: string) => string {
  const known = currentSecrets(project);
  return (text) => withoutHits(withoutPrivateKeys(text.replaceAll('\0', '')), known);
}

function withoutHits(text: string, known: string[]): string {
  return blankOut(text, suspectsIn(text, known)).text;
}

function findingsOf(suspects: Suspect[], text: string, place: string, position: string): SecretFinding[] {
  if (suspects.length === 0) return [];
  const values = [...new Set(suspects.map(({ value }) => value))];
  const blanked = blankOut(text, suspects);
  return values.slice(0, FINDINGS_AT_ONCE).map((value) => {
    const at = blanked.placeOf(value);
    const excerpt = blanked.text.slice(Math.max(0, at - EXCERPT_REACH), at + REDACTED.length + EXCERPT_REACH);
    return {
      rule: suspects.find((suspect) => suspect.value === value)?.rule ?? '',
      where: place + position,
      excerpt: excerpt.trim().toWellFormed(),
      fingerprint: digest(place, value).slice(0, 16),
    };
  });
}
