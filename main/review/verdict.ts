import { z } from 'zod';
import { RunFolder } from '../keeper/folder.ts';
import { commandsRun } from '../keeper/transcript.ts';
import { shortSha } from '../model/merging.ts';
import { REPLAYED_HEAD, type Verdict } from '../model/review.ts';
import type { Run } from '../model/run.ts';
import { clip, oneLine } from '../model/text.ts';
import { closingObject } from '../model/verdict-text.ts';

const LISTED = 100;
const words = (limit: number): z.ZodType<string, string> =>
  z.string().transform((text) => clip(text.trim(), limit).toWellFormed());

const schema = z.object({
  verdict: z.enum(['READY', 'NEEDS_CHANGES']),
  head_sha: z.string().trim().toLowerCase(),
  evidence: z
    .array(z.object({ command: z.string().trim().min(1), result: words(2000) }))
    .max(LISTED)
    .default([]),
  findings: z
    .array(
      z.object({ severity: words(30), location: words(500), summary: words(2000), evidence: words(4000).default('') }),
    )
    .max(LISTED)
    .default([]),
});

/** A finished reviewer's verdict on `head`, or why it counts as none. Only its final result is read. */
export function verdictOf({ progress, harness, folder }: Run, head: string): Verdict | { flaw: string } {
  const said = progress.verdict ?? progress.report;
  const text = harness === 'replay' ? said.replaceAll(REPLAYED_HEAD, head) : said;
  return judgeVerdict(text, head, commandsRun(new RunFolder(folder)));
}

export function judgeVerdict(result: string, head: string, commands: string[]): Verdict | { flaw: string } {
  const given = closingObject(result)?.value;
  if (given === undefined) return { flaw: "The reviewer's last message does not end with a verdict in JSON." };
  const { data: verdict, error } = schema.safeParse(given);
  if (!verdict) return { flaw: `The verdict is malformed. ${oneLine(z.prettifyError(error).replaceAll('✖ ', ''))}` };
  if (verdict.head_sha !== head)
    return { flaw: `The verdict is for "${clip(verdict.head_sha, 64)}", and the head is ${head}.` };
  if (verdict.verdict === 'NEEDS_CHANGES') {
    const isShown = verdict.findings.some(({ summary, evidence }) => summary !== '' && evidence !== '');
    return isShown ? verdict : { flaw: `The NEEDS_CHANGES on ${shortSha(head)} has no finding with evidence.` };
  }
  if (verdict.evidence.length === 0) return { flaw: `The READY on ${shortSha(head)} cites no evidence.` };
  const ran = commands.map(withWordEdges).join('\r');
  const unrun = verdict.evidence.find(({ command }) => !ran.includes(withWordEdges(command)));
  return unrun
    ? { flaw: `The READY cites a command that was never run: ${clip(oneLine(unrun.command), 300)}` }
    : verdict;
}

/** With a tab where a word may start and a line feed where one may end, so that a search finds whole words in any spacing. */
function withWordEdges(command: string): string {
  const spaced = command.replace(/\s+/g, ' ');
  return `\t${spaced.replace(/[ ;&|)'"<>]/g, '\n$&').replace(/[ ;&|('"]/g, '$&\t')}\n`;
}
