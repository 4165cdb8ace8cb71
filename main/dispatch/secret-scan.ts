import { join } from 'node:path';
import { outgoingLines } from '../git/outgoing.ts';
import { digest } from '../governance/digest.ts';
import type { SecretFinding } from '../model/holds.ts';
import type { Run } from '../model/run.ts';
import { suspectsIn } from '../model/secret-shapes.ts';
import { knownSecrets, redact, REDACTED } from '../model/secrets.ts';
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
  const known = knownSecrets(context.env);
  const found = new Map<string, SecretFinding>();
  const note = (findings: SecretFinding[]): void => {
    for (const finding of findings) {
      if (!found.has(finding.fingerprint) && !run.secrets?.cleared.includes(finding.fingerprint))
        found.set(finding.fingerprint, finding);
    }
  };
  note(scanReport(context, run));
  for await (const { text, file, line } of lines) {
    if (found.size >= FINDINGS_AT_ONCE) break;
    note(findingsIn(text, known, file ?? 'a commit message', file === null ? '' : `:${line}`));
  }
  return [...found.values()].slice(0, FINDINGS_AT_ONCE);
}

export function scanReport({ env }: Project, { progress, detail }: Run): SecretFinding[] {
  const known = knownSecrets(env);
  return `${progress.report}\n${detail ?? ''}`.split('\n').flatMap((line) => findingsIn(line, known, 'the report', ''));
}

/** For text that is stored and posted without anyone being asked, such as a failed command's output. */
export function withoutSuspects({ env }: Project, text: string): string {
  const known = knownSecrets(env);
  const withoutKeys = text.replace(/(PRIVATE KEY[A-Z ]{0,9}-----)\n[\w+/=\s]+/g, '$1\n');
  return redact(
    withoutKeys,
    suspectsIn(withoutKeys, known).map(({ value }) => value),
  );
}

function findingsIn(text: string, known: string[], place: string, position: string): SecretFinding[] {
  const suspects = suspectsIn(text, known);
  if (suspects.length === 0) return [];
  const values = [...new Set(suspects.map(({ value }) => value))];
  return values.slice(0, FINDINGS_AT_ONCE).map((value) => {
    const [before = '', after = ''] = text.split(value, 2).map((side) => redact(side, values));
    return {
      rule: suspects.find((suspect) => suspect.value === value)?.rule ?? '',
      where: place + position,
      excerpt: `${before.slice(-EXCERPT_REACH)}${REDACTED}${after.slice(0, EXCERPT_REACH)}`.trim().toWellFormed(),
      fingerprint: digest(place, value).slice(0, 16),
    };
  });
}
