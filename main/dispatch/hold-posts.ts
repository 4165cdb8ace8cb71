import { digest } from '../governance/digest.ts';
import { describeHold, explainEstimate, type Hold } from '../model/holds.ts';
import { clip, codeBlock, defuse } from '../model/text.ts';
import type { Write } from '../model/writes.ts';
import { markedComment, OWN_COMMENT } from './posts.ts';
import { builtIn, renderFile } from './templates.ts';

/** Only the comments after the one with this marker are answers to the hold. */
export function holdMarker(id: Hold['id']): string {
  return `${OWN_COMMENT}hold ${id} -->`;
}

export function holdComment(item: string, hold: Hold, renewed: boolean): Write {
  const findings = hold.causes.flatMap((cause) => (cause.kind === 'secret' ? cause.findings : []));
  const places = findings.map(({ rule, where }) => `${rule}: ${where}`).join('\n');
  return comment(holdMarker(hold.id), {
    kind: 'held',
    id: item,
    renewed,
    reasons: hold.causes.map((cause) => defuse(describeHold({ ...hold, causes: [cause] }))),
    findings: places && codeBlock(clip(defuse(places), 5000)),
    estimate: hold.estimate && defuse(explainEstimate(hold.estimate)),
  });
}

/** One person is told one thing once, however often they ask. */
export function refusalComment(hold: Hold, author: string, command: string, reason: string): Write {
  const marker = `${OWN_COMMENT}refusal ${digest(hold.id, author, reason)} -->`;
  return comment(marker, { kind: 'refused', command, author: defuse(author), reason: defuse(reason) });
}

export function budgetComment(reason: string): Write {
  return comment(`${OWN_COMMENT}budget -->`, { kind: 'budget', reason });
}

function comment(marker: string, values: object): Write {
  return markedComment(renderFile(builtIn('hold'), values), marker);
}
