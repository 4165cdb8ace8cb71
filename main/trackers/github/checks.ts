import { sameName } from '../../model/gate-rules.ts';
import type { CheckState, ReportedCheck } from '../../model/merging.ts';
import { checkRunPayload, type CheckRunPayload, statusPayload } from './merge-payloads.ts';
import type { Repository } from './repository.ts';

export interface RequiredCheck {
  name: string;
  /** The App that has to report it, where the rule names one. */
  app: number | null;
}

/** Whatever is not listed has failed. */
const STATES: Record<string, CheckState> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'skipped',
  pending: 'pending',
};

/** The check runs and the statuses on a commit. Where both have a required name, both are required. */
export async function readChecks(
  repository: Repository,
  sha: string,
  required: RequiredCheck[],
): Promise<ReportedCheck[]> {
  const runs = await repository.all(`/commits/${sha}/check-runs`, { filter: 'latest' }, checkRunPayload, 'check_runs');
  const statuses = await repository.all(`/commits/${sha}/status`, {}, statusPayload, 'statuses');
  const found = [
    ...runs
      .filter((run) => !isSuperseded(run, runs))
      .map(({ name, status, conclusion, html_url: url, app }) => ({
        name,
        url,
        outcome: status === 'completed' ? (conclusion ?? '') : 'pending',
        meets: (rule: RequiredCheck) => sameName(rule.name, name) && (rule.app === null || rule.app === app?.id),
      })),
    // A status does not say which App set it.
    ...statuses.map(({ context: name, state: outcome, target_url: url }) => ({
      name,
      url,
      outcome,
      meets: (rule: RequiredCheck) => sameName(rule.name, name),
    })),
  ];
  const awaited = new Set(required.filter((rule) => !found.some(({ meets }) => meets(rule))).map(({ name }) => name));
  return [
    ...found.map(({ name, url, outcome, meets }) => ({
      name,
      url,
      state: STATES[outcome] ?? 'failed',
      required: required.some(meets),
    })),
    ...[...awaited].map((name): ReportedCheck => ({ name, url: null, state: 'pending', required: true })),
  ];
}

/** A workflow that starts again on the same commit cancels its earlier run, which stays listed. */
function isSuperseded({ id, name, app, conclusion }: CheckRunPayload, runs: CheckRunPayload[]): boolean {
  const replaces = (other: CheckRunPayload): boolean =>
    other.id > id && other.name === name && other.app?.id === app?.id && other.conclusion !== 'skipped';
  return conclusion === 'cancelled' && runs.some(replaces);
}
