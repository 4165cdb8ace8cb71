import type { Approvers } from './approvers.ts';
import { ERRAND_WORDS } from './errand.ts';
import { type CheckResult, type Condition, listSome } from './gate.ts';
import { formatId } from './ids.ts';
import type { Check, Item } from './item.ts';
import {
  type Approval,
  type CheckState,
  type Inspection,
  MERGE_METHODS,
  type MergeMethod,
  type Review,
  shortSha,
} from './merging.ts';
import type { Attestation, Care } from './review.ts';
import { plural } from './text.ts';

export const OWN_CHECK = 'commands.ci';

export const APPROVAL_CHOICE =
  'The forge does not let you approve a pull request that your own token opened. Either set merge.console_approval = ' +
  'true, so that your approval in Signalbox stands in, or give Signalbox the token of another account or, on GitHub, ' +
  'of a GitHub App, and approve on the forge.';

/** All that the gate decides on. */
export interface GateFacts extends Inspection {
  item: { id: string; state: Item['state'] | 'missing' };
  /** A run that is still at work on the item, other than a reviewer. */
  liveRun: string | null;
  care: Care;
  approvals: (Approval & { canWrite: boolean })[];
  /** `commands.ci` on the head. Null where there is no such command. */
  ownCheck: Check | 'not_run' | 'untrusted' | null;
  /** Whether the merge has been asked for and waits, and whether checks were waived then. */
  isOrdered: boolean;
  withoutChecks: boolean;
  policy: { approvers: Approvers; consoleApproval: boolean; method: MergeMethod | null; ownStatus: string };
}

export interface Judgement {
  verdict: 'merge' | 'wait' | 'refuse';
  conditions: Condition[];
  checks: CheckResult[];
  approvedBy: string[];
  /** Whether there is an approval that would count, had it come after the verdict. */
  needsReapproval: boolean;
  method: MergeMethod | null;
}

type Finding = Pick<Condition, 'state' | 'text' | 'fix'>;

const TOO_EARLY = 'is not later than a READY verdict: re-approve';

const met = (text: string): Finding => ({ state: 'met', text, fix: null });
const unmet = (text: string, fix: string | null): Finding => ({ state: 'unmet', text, fix });

/** The merge gate. */
export function judge(facts: GateFacts): Judgement {
  const pull: Condition = { key: 'pull', label: 'Pull request', ...judgePull(facts) };
  if (facts.pull.state !== 'open') {
    return { verdict: 'refuse', conditions: [pull], checks: [], approvedBy: [], needsReapproval: false, method: null };
  }
  const checks = checksOf(facts);
  const approvals = weighApprovals(facts);
  const approvedBy = approvals.filter(({ flaw }) => flaw === null).map(({ name }) => name);
  const wanted = facts.policy.method === null ? MERGE_METHODS : [facts.policy.method];
  const method = wanted.find((name) => facts.methods.includes(name)) ?? null;
  const conditions: Condition[] = [
    { key: 'item', label: 'Item', ...judgeItem(facts) },
    pull,
    ...(facts.care.review.isCovered ? [{ key: 'review' as const, label: 'Review', ...judgeReview(facts) }] : []),
    { key: 'approval', label: 'Approval', ...judgeApproval(facts, approvals, approvedBy) },
    { key: 'changes_requested', label: 'Change requests', ...judgeChangeRequests(facts) },
    { key: 'checks', label: 'Checks', ...judgeChecks(facts, checks) },
    { key: 'mergeable', label: 'Merge', ...judgeMergeable(facts, checks, method) },
  ];
  const open = conditions.filter(({ state }) => state !== 'met');
  const verdict = open.length === 0 ? 'merge' : open.every(({ state }) => state === 'waiting') ? 'wait' : 'refuse';
  const needsReapproval = approvedBy.length === 0 && approvals.some(({ flaw }) => flaw === TOO_EARLY);
  return { verdict, conditions, checks, approvedBy, needsReapproval, method };
}

export function mayApprove(login: string, approvers: string[]): boolean {
  return approvers.length === 0 || approvers.some((name) => sameName(name.trim().replace(/^@/, ''), login));
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** What to do where an approval given in Signalbox does not count. */
export function howToApproveElsewhere(forgeHasAccounts: boolean): string {
  return forgeHasAccounts
    ? `Have someone else with write access approve it. ${APPROVAL_CHOICE}`
    : 'Set merge.console_approval = true: there is no other way to approve on the local forge.';
}

function judgeItem({ item, pull }: GateFacts): Finding {
  if (item.state === 'open') return met(`${formatId(item.id)} is open.`);
  const close = `signalbox pr close ${pull.id}`;
  return item.state === 'closed'
    ? unmet(`Its item, ${formatId(item.id)}, is closed.`, `Reopen the item, or run ${close}.`)
    : unmet(`Its item, ${formatId(item.id)}, no longer exists.`, `Run ${close}.`);
}

function judgePull({ pull, liveRun, care: { asked, wait } }: GateFacts): Finding {
  if (pull.state === 'merged') return met('It is merged.');
  if (pull.state === 'closed') return unmet('It was closed without being merged.', 'Retry its item.');
  if (liveRun !== null) {
    return unmet(`Run ${liveRun} is still working on it.`, `Wait for it, or run signalbox kill ${liveRun}.`);
  }
  if (asked?.brief) {
    const { noun } = ERRAND_WORDS[asked.brief.kind];
    return unmet(
      `A ${noun} is waiting to start. ${wait?.text ?? ''}`.trim(),
      `Wait for it, or run signalbox review ${pull.id} --cancel.`,
    );
  }
  return pull.draft ? unmet('It is a draft.', `Run signalbox pr ready ${pull.id}.`) : met('It is ready for review.');
}

function judgeReview({ pull, care: { review, wait } }: GateFacts): Finding {
  const { state, isBlocking, text } = review;
  if (!isBlocking) return met(state === 'pre_policy' ? text : `${text} The review only informs.`);
  if (state === 'ready') return met(text);
  if (state === 'held')
    return unmet(text, `Run signalbox review ${pull.id} --governed for another round, or send it back.`);
  return unmet(`${text} ${wait?.text ?? ''}`.trim(), 'Wait for a READY, then approve it.');
}

interface Weighed {
  name: string;
  /** Why it does not count, to follow "The review by NAME". */
  flaw: string | null;
}

function isAfter({ serial, at = Infinity }: Review, { reviewsBefore = 0, reviewsReadAt = 0 }: Attestation): boolean {
  return serial > reviewsBefore && at >= reviewsReadAt;
}

function weighApprovals({ reviews, approvals, author, pull, policy, care }: GateFacts): Weighed[] {
  const { isBlocking, state, verdict } = care.review;
  const unless = (isLater: (ready: Attestation) => boolean): string | null =>
    !isBlocking || (state === 'ready' && verdict && isLater(verdict)) ? null : TOO_EARLY;
  const flawOf = ({ login, head, canWrite }: Pick<Review, 'login' | 'head' | 'canWrite'>): string | null => {
    if (!canWrite) return 'comes from an account without write access';
    if (!mayApprove(login, policy.approvers.logins))
      return `comes from an account that is not in ${policy.approvers.key}`;
    if (head === pull.headSha) return null;
    return `is for ${head === null ? 'an earlier commit' : shortSha(head)}, not the present head`;
  };
  const flawOfReview = (review: Review): string | null => {
    if (review.bot) return 'comes from a bot';
    if (author !== null && sameName(review.login, author)) return "is the author's own";
    return flawOf(review) ?? unless((ready) => isAfter(review, ready));
  };
  return [
    ...reviews
      .filter(({ verdict }) => verdict !== 'changes_requested')
      .map((review) => ({
        name: review.login,
        flaw: review.verdict === 'dismissed' ? 'was dismissed' : flawOfReview(review),
      })),
    ...approvals.map((approval) => ({
      name: approval.by,
      flaw: policy.consoleApproval
        ? (flawOf(approval) ?? unless(({ run }) => approval.after === run?.id))
        : 'was given in Signalbox, and merge.console_approval is off',
    })),
  ];
}

function judgeApproval({ pull, author, policy }: GateFacts, approvals: Weighed[], approvedBy: string[]): Finding {
  const head = shortSha(pull.headSha);
  if (approvedBy.length > 0) return met(`${approvedBy.join(', ')} approved ${head}.`);
  const flaws = approvals.map(({ name, flaw }) => `The review by ${name} ${flaw}.`);
  const text = [`${head} has no approval${flaws.length > 0 ? ' that counts' : ''}.`, ...flaws].join(' ');
  return policy.consoleApproval
    ? { state: 'needs_you', text, fix: `Read the changes, then run signalbox pr approve ${pull.id}.` }
    : unmet(
        text,
        approvals.some(({ flaw }) => flaw === TOO_EARLY)
          ? 'Have it approved again.'
          : howToApproveElsewhere(author !== null),
      );
}

/** A bot authorises nothing, but one that was let in to review can object. */
function judgeChangeRequests({ reviews }: GateFacts): Finding {
  const standing = reviews.filter(({ verdict, canWrite, bot }) => verdict === 'changes_requested' && (canWrite || bot));
  if (standing.length === 0) return met('None stands.');
  return unmet(
    `${standing.map(({ login }) => login).join(', ')} requested changes.`,
    'Have them approve, or dismiss the review.',
  );
}

function checksOf(facts: GateFacts): CheckResult[] {
  const { checks, ownCheck, policy } = facts;
  const others = checks.filter(({ name }) => !sameName(name, policy.ownStatus));
  const anyRequired = others.some(({ required }) => required);
  const reported = checks.map((check): CheckResult => {
    const counts = others.includes(check) && (check.required || !anyRequired);
    return { name: check.name, state: check.state, counts, url: check.url, output: null };
  });
  if (!reliesOnOwnCheck(facts)) return reported;
  const run = typeof ownCheck === 'string' ? null : ownCheck;
  const state = run === null || run.state === 'running' ? 'pending' : run.state;
  return [...reported, { name: OWN_CHECK, state, counts: true, url: null, output: run?.output || null }];
}

function judgeChecks(facts: GateFacts, checks: CheckResult[]): Finding {
  const { pull, ownCheck } = facts;
  const counted = checks.filter(({ counts }) => counts);
  const named = (wanted: CheckState): string[] =>
    counted.filter(({ state }) => state === wanted).map(({ name }) => name);
  const [failed, pending, passed] = [named('failed'), named('pending'), named('passed')];
  const isOwn = reliesOnOwnCheck(facts);
  if (failed.length > 0) {
    const again = isOwn ? `with signalbox pr check ${pull.id}` : 'on the forge';
    return unmet(
      `${listSome(failed)} failed.`,
      `Push a fix, have signalbox ci-fix ${pull.id} make one, or run it again ${again}.`,
    );
  }
  if (isOwn && ownCheck === 'untrusted') {
    return unmet(`${OWN_CHECK} cannot run, since this project is not trusted.`, 'Run signalbox init.');
  }
  if (pending.length > 0) {
    const progress = isOwn && ownCheck === 'not_run' ? 'yet to run' : 'not finished';
    return {
      state: 'waiting',
      text: `${listSome(pending)} ${pending.length > 1 ? 'have' : 'has'} ${progress}.`,
      fix: null,
    };
  }
  if (passed.length > 0)
    return met(`${passed.length === 1 ? passed.join('') : plural(passed.length, 'check')} passed.`);
  const lack = counted.length === 0 ? `No check ran on ${shortSha(pull.headSha)}` : 'Every check was skipped';
  if (facts.withoutChecks) return met(`${lack}, and an operator waived that.`);
  const waive = `signalbox pr merge ${pull.id} --without-checks`;
  const usual = forgeChecks(facts);
  const remedy = usual.length === 0 ? `Set ${OWN_CHECK}` : `Have ${listSome(usual)} run on it`;
  const fix = `${remedy}, or merge it unchecked with ${waive}.`;
  return { state: 'needs_you', text: `${lack}.`, fix };
}

/** Whether `commands.ci` is the check, since the repository has none. A head that skipped them does not make it so. */
export function reliesOnOwnCheck(facts: GateFacts): boolean {
  return facts.ownCheck !== null && forgeChecks(facts).length === 0;
}

function forgeChecks({ checks, usualChecks, policy }: GateFacts): string[] {
  const names = new Set([...checks.map(({ name }) => name), ...usualChecks]);
  return [...names].filter((name) => !sameName(name, policy.ownStatus));
}

function judgeMergeable(facts: GateFacts, checks: CheckResult[], method: MergeMethod | null): Finding {
  const { obstacle, base, queue, methods, policy } = facts;
  if (obstacle?.isConflict) return unmet(obstacle.message, `Run signalbox resolve ${facts.pull.id}.`);
  if (obstacle?.kind === 'lasting') return unmet(obstacle.message, obstacle.fix);
  if (method === null && queue === 'none') {
    return unmet(
      `${base} does not take ${policy.method === null ? 'any merge method' : `the method "${policy.method}"`}.`,
      methods.length > 0
        ? `Set merge.method to ${methods.map((name) => `"${name}"`).join(' or ')}.`
        : 'Allow one on the forge.',
    );
  }
  if (obstacle === null)
    return met(queue === 'none' ? `It goes into ${base} by ${method}.` : `It goes into ${base} by the merge queue.`);
  // The forge's rules also hold while checks run, and for a moment after they end.
  const mayPass = obstacle.kind === 'passing' || facts.isOrdered || checks.some(({ state }) => state === 'pending');
  return { state: mayPass ? 'waiting' : 'unmet', text: obstacle.message, fix: obstacle.fix };
}
