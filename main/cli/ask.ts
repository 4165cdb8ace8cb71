import { createInterface } from 'node:readline/promises';
import { explainEstimate } from '../model/holds.ts';
import { formatId } from '../model/ids.ts';
import { oneLine } from '../model/text.ts';
import type { Shell } from './command.ts';
import { exitInterrupted } from './progress.ts';

type Terms = Parameters<Shell['api']['work']['questions']>[0];

/** On a terminal, asks about each run that would be held for its cost. False if one was turned down. */
export async function askAboutCosts({ api, terminal }: Shell, terms: Terms): Promise<boolean> {
  if (terminal.isJson || !process.stdin.isTTY || !process.stderr.isTTY) return true;
  const questions = await api.work.questions(terms);
  if (questions.length === 0) return true;
  const prompt = createInterface({ input: process.stdin, output: process.stderr, prompt: 'Run it? [y/N] ' });
  prompt.on('SIGINT', () => exitInterrupted(terminal));
  const answers = prompt[Symbol.asyncIterator]();
  let isAllApproved = true;
  try {
    for (const { item, title, estimate, seen } of questions) {
      terminal.progress(`${formatId(item)} ${oneLine(title)}`);
      if (estimate) terminal.progress(`It reaches approval.threshold_usd. ${explainEstimate(estimate)}`);
      prompt.prompt();
      const answer = await answers.next();
      if (answer.done) return false;
      if (/^\s*y(es)?\s*$/i.test(answer.value)) await api.work.grant({ ...terms, id: item, seen });
      else isAllApproved = false;
    }
    return isAllApproved;
  } finally {
    prompt.close();
  }
}
