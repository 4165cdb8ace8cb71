// What a pull request has to be followed up for.
import { isOwnComment } from '../dispatch/posts.ts';
import type { Context } from '../dispatch/project.ts';
import { recordsOf } from '../dispatch/review-record.ts';
import { withoutSuspects } from '../dispatch/secret-scan.ts';
import { mergeTrees } from '../git/merge.ts';
import { obtainCommit } from '../git/obtain.ts';
import { isAncestor } from '../git/refs.ts';
import { digest } from '../governance/digest.ts';
import type { FollowUpBrief } from '../model/errand.ts';
import type { Remark } from '../model/feedback.ts';
import { type GateFacts, judge } from '../model/gate-rules.ts';
import type { CheckResult } from '../model/gate.ts';
import { commandIn } from '../model/holds.ts';
import { mentions } from '../model/mention.ts';
import { Refusal } from '../model/problem.ts';
import { clip, normaliseText, printable, tail, withoutEscapes } from '../model/text.ts';
import { tipOf } from './push.ts';

const REMARK_CHARACTERS = 30_000;
const CHECKS_GIVEN = 4;
const LOG_CHARACTERS = 8000;

export interface Wanted {
  guidance: string | null;
  /** Plain comments are often no request, so they start nothing by themselves. */
  takesConversation: boolean;
  /** Those that an earlier follow-up was given too. */
  again: boolean;
}

/** The unresolved comments of people with write access. Those that do not fit are left for the next follow-up. */
export async function commentsBrief(context: Context, id: string, wanted: Wanted): Promise<FollowUpBrief | null> {
  const { forge } = context;
  const { guidance } = wanted;
  const given = new Set(wanted.again ? [] : recordsOf(context, id).errands.followUps.flatMap((one) => one.remarks));
  const fresh = (await forge.remarks(id)).filter(
    (one) => !one.bot && !given.has(one.id) && !isOwnComment(one.body) && commandIn(one.body) === null,
  );
  const writers = new Set<string>();
  for (const author of new Set(fresh.map((one) => one.author))) if (await forge.canWrite(author)) writers.add(author);
  const { enabled, handle } = context.config.mentions;
  // A mention has a job of its own.
  const startsOne = ({ kind, body }: Remark): boolean =>
    kind !== 'conversation' && !(enabled && mentions(body, handle));
  const asking = fresh.filter((one) => writers.has(one.author) && (wanted.takesConversation || startsOne(one)));

  const remarks: Remark[] = [];
  let room = REMARK_CHARACTERS;
  for (const remark of asking) {
    const body = normaliseText(remark.body).trim();
    if (body.length > room && remarks.length > 0) break;
    remarks.push({ ...remark, body: clip(body, room) });
    room -= body.length;
  }
  if (remarks.length === 0 && guidance === null) return null;
  return {
    kind: 'follow_up',
    remarks,
    guidance,
    cause: digest(
      remarks.map((one) => one.id),
      guidance,
    ),
  };
}

/** Those that the merge gate counts, which leaves Signalbox's own status out. */
export function failedChecks(facts: GateFacts): CheckResult[] {
  return judge(facts).checks.filter(({ counts, state }) => counts && state === 'failed');
}

export function causeOfChecks(failed: CheckResult[]): string {
  return digest(failed.map(({ name }) => name).sort());
}

export async function checksBrief(context: Context, facts: GateFacts): Promise<FollowUpBrief | null> {
  const failed = failedChecks(facts);
  const checks: { name: string; log: string }[] = [];
  for (const [index, { name, output }] of failed.entries()) {
    const reported = facts.checks.find((one) => one.name === name && one.state === 'failed');
    const isGiven = index < CHECKS_GIVEN;
    const log = output ?? (reported && isGiven ? await context.forge.checkLog(facts.pull.headSha, reported) : null);
    const text = printable(withoutEscapes(log ?? reported?.report ?? ''));
    checks.push({ name, log: isGiven ? tail(withoutSuspects(context, text).trim(), LOG_CHARACTERS) : '' });
  }
  return checks.length === 0 ? null : { kind: 'ci_fix', checks, cause: causeOfChecks(failed) };
}

/** Null where the head holds the base already. With no conflicts, `tree` is the merge. */
export async function mergeBrief(
  context: Context,
  { pull, base: name }: GateFacts,
): Promise<{ brief: Extract<FollowUpBrief, { kind: 'resolve' }>; tree: string } | null> {
  const { forge } = context;
  const git = await context.git.inert();
  const sha = await tipOf(context, name);
  if (sha === null) throw new Refusal(`Its base, ${name}, no longer exists.`);
  for (const commit of [pull.headSha, sha]) await obtainCommit(git, forge.remote, commit);
  if (await isAncestor(git, sha, pull.headSha)) return null;
  const { tree, conflicts } = await mergeTrees(git, pull.headSha, sha);
  // A base that has only moved on is no new cause.
  return {
    brief: { kind: 'resolve', base: { name, sha }, conflicts, cause: digest(conflicts.length > 0 ? conflicts : sha) },
    tree,
  };
}
