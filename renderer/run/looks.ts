import {
  CircleCheck,
  CircleMinus,
  CirclePause,
  CircleSlash,
  CircleX,
  CloudOff,
  GitPullRequestDraft,
  Power,
} from 'lucide-react';
import type { Outcome, Run } from '../../main/model/run.ts';
import { CircleHalf, type Status } from '../ui/status.tsx';

export const OUTCOME_STATUS: Record<Outcome, Status> = {
  completed: { tone: 'done', icon: CircleCheck, word: 'Completed' },
  no_changes: { tone: 'waiting', icon: CircleMinus, word: 'No changes' },
  failed: { tone: 'failed', icon: CircleX, word: 'Failed' },
  rescued: { tone: 'attention', icon: GitPullRequestDraft, word: 'Rescued' },
  killed: { tone: 'waiting', icon: Power, word: 'Killed' },
  paused: { tone: 'paused', icon: CirclePause, word: 'Paused' },
  refused: { tone: 'failed', icon: CircleSlash, word: 'Refused' },
};

export function runStatus({ phase, outcome, publishFailure, cancellation, progress }: Run): Status {
  const active = (word: string): Status => ({ tone: 'running', icon: CircleHalf, word });
  if (phase === 'ended' && outcome !== null) return OUTCOME_STATUS[outcome];
  if (publishFailure !== null) return { tone: 'attention', icon: CloudOff, word: 'Unpublished' };
  if (cancellation !== null) return active('Ending');
  if (phase === 'preparing') return active('Preparing');
  if (phase === 'publishing') return active('Publishing');
  return progress.parkedUntil === null ? active('Working') : { tone: 'paused', icon: CirclePause, word: 'Parked' };
}
