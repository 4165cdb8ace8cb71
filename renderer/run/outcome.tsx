import {
  Archive,
  CircleCheck,
  CirclePause,
  CircleX,
  CloudOff,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  LoaderCircle,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { needsPerson } from '../../main/model/inbox.ts';
import type { Check } from '../../main/model/item.ts';
import type { LoopView } from '../../main/model/loop.ts';
import { shortSha } from '../../main/model/merging.ts';
import { describeProof } from '../../main/model/proof.ts';
import { resultOf } from '../../main/model/result.ts';
import type { Verdict } from '../../main/model/review.ts';
import { noteOnClone } from '../../main/model/sandbox.ts';
import { plural } from '../../main/model/text.ts';
import type { PullView, RunView } from '../../main/model/views.ts';
import { openLink } from '../actions/desktop.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { useCard } from '../board/use-cards.ts';
import { LoopStanding } from '../loop/standing.tsx';
import { RESULT_STATUS } from '../review/looks.ts';
import { inboxRoute, navigate, runPane } from '../shell/route.ts';
import { Button } from '../ui/button.tsx';
import { formatClock, formatDate } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';
import { Output } from '../ui/output.tsx';
import { plainText } from '../ui/plain-text.ts';
import { Scroller } from '../ui/scroller.tsx';
import { StatusText, type Status } from '../ui/status.tsx';
import { JobNotice, ProofNotice } from './job.tsx';
import { runStatus } from './looks.ts';
import { PodNotice } from './pod.tsx';

const CHECK_STATUS: Record<Check['state'], Status> = {
  running: { tone: 'running', icon: LoaderCircle, word: 'Check running' },
  passed: { tone: 'done', icon: CircleCheck, word: 'Check passed' },
  failed: { tone: 'failed', icon: CircleX, word: 'Check failed' },
};

export const PULL_STATUS: Record<PullView['state'] | 'draft', Status> = {
  draft: { tone: 'waiting', icon: GitPullRequestDraft, word: 'is a draft' },
  open: { tone: 'waiting', icon: GitPullRequest, word: 'is open' },
  merged: { tone: 'done', icon: GitMerge, word: 'was merged' },
  closed: { tone: 'waiting', icon: GitPullRequestClosed, word: 'was closed' },
};

const OUTPUT_BOX = 'mt-1.5 max-h-32 rounded-md border';

/** How the run ended, and what it left behind. */
export function Outcome({ run, loop }: { run: RunView; loop: LoopView | undefined }): ReactNode {
  const { phase, detail, publishFailure, pullRequest, workspace, progress, verdict } = run;
  const ended = phase === 'ended';
  const { word, why } = resultOf(run);
  // A replay has its mark, and a proof, a loop and a verdict have notices of their own.
  const doubt = run.harness === 'live' && why !== describeProof(run) && why;
  const explanation = [doubt, !run.loop && !verdict && detail].filter(Boolean).join('\n');
  // As in “Killed by the operator.”
  const saysAll = explanation.startsWith(`${word} by `);
  const isLoopOpen = run.loop !== undefined && loop?.status !== 'achieved' && loop?.status !== 'unmet';
  const cloneNote = noteOnClone(workspace, progress.pod !== undefined);
  return (
    <Scroller className="mt-2 flex max-h-[35%] shrink-0 flex-col gap-1.5 px-5 empty:hidden">
      {!ended && progress.parkedUntil !== null && (
        <Notice tone="paused" icon={CirclePause} word="Parked.">
          The provider’s usage limit holds until {formatDate(progress.parkedUntil)}.
        </Notice>
      )}
      <PodNotice run={run} />
      {loop && <LoopStanding run={run} loop={loop} />}
      {verdict && <VerdictNotice run={run.id} verdict={verdict} head={pullRequest?.headSha} />}
      {run.job && <JobNotice run={run} job={run.job} />}
      {ended && explanation && (
        <Notice {...runStatus(run)} word={saysAll ? plainText(explanation) : `${word}.`}>
          {!saysAll && plainText(explanation)}
        </Notice>
      )}
      <ProofNotice run={run} />
      {!ended && publishFailure && (
        <Notice tone="attention" icon={CloudOff} word="The work is finished, but not published.">
          It has failed {plural(publishFailure.failures, 'time')}, and is tried again at{' '}
          {formatClock(publishFailure.retryAt)}.
          <Output text={publishFailure.output} failed className={OUTPUT_BOX} />
        </Notice>
      )}
      {ended && cloneNote && (
        <Notice tone="waiting" icon={Archive} word={progress.pod ? 'Not in the worktree.' : 'Nothing is lost.'}>
          {cloneNote}
        </Notice>
      )}
      {pullRequest && <PullNotice {...pullRequest} isLoopOpen={isLoopOpen} />}
      {workspace.savedRefs.length > 0 && !isLoopOpen && (
        <Notice
          tone="waiting"
          icon={Archive}
          word={`${loop?.status === 'achieved' ? 'Earlier' : 'Unpublished'} work is saved at`}
        >
          <code>{workspace.savedRefs.join('\n')}</code>
        </Notice>
      )}
    </Scroller>
  );
}

function VerdictNotice({ run, verdict, head }: { run: string; verdict: Verdict; head: string | undefined }): ReactNode {
  const { head_sha: sha, findings } = verdict;
  const status = RESULT_STATUS[verdict.verdict];
  const showFindings = (): void => navigate({ pane: runPane(run, 'changes') });
  return (
    <Notice
      {...status}
      word={`${status.word} on ${shortSha(sha)}.`}
      actions={findings.length > 0 && <Button onClick={showFindings}>Show {plural(findings.length, 'finding')}</Button>}
    >
      {head !== undefined && head !== sha && `The present head is ${shortSha(head)}.`}
    </Notice>
  );
}

function PullNotice({ id, item, state, draft, url, check, isLoopOpen }: PullView & { isLoopOpen: boolean }): ReactNode {
  const { readyPull } = useItemActions();
  const kind = state === 'open' && draft ? 'draft' : state;
  const status = PULL_STATUS[kind];
  const card = useCard(item);
  const isInInbox = card !== undefined && needsPerson(card.lane, card.note);
  return (
    <Notice
      {...status}
      word={`Pull request ${formatId(id)} ${status.word}.`}
      actions={
        <>
          {kind === 'draft' && !isLoopOpen && <Button onClick={() => readyPull(id)}>Mark ready for review</Button>}
          {kind === 'open' && isInInbox && (
            <Button onClick={() => navigate(inboxRoute(item))}>
              {card.note.kind === 'review_held' || card.note.kind === 'review_waits'
                ? 'Open in the inbox'
                : 'Review and merge'}
            </Button>
          )}
          {kind === 'open' && card && !isInInbox && (
            <Button onClick={() => navigate({ pane: { kind: 'pull', id } })}>Show it</Button>
          )}
          {url !== null && <Button onClick={() => openLink(url)}>Open</Button>}
        </>
      }
    >
      {check && (
        <span className="inline-flex align-top">
          <StatusText {...CHECK_STATUS[check.state]} />
        </span>
      )}
      {check?.output && (
        <details open={check.state === 'failed'} className="mt-1">
          <summary className="w-fit text-muted select-none">Its output</summary>
          <Output text={check.output} failed={check.state === 'failed'} className={OUTPUT_BOX} />
        </details>
      )}
    </Notice>
  );
}
