import type { Command } from 'commander';
import { describeHold, explainEstimate, type HoldView } from '../../model/holds.ts';
import { formatId } from '../../model/ids.ts';
import { INBOX_WORDS } from '../../model/inbox.ts';
import { formatMoney, toUsd } from '../../model/money.ts';
import { addCommand, filled, inProject, type Shell } from '../command.ts';
import { indent, table } from '../terminal.ts';

export function addInboxCommands(program: Command): void {
  addCommand(
    program,
    'inbox [id]',
    "list what waits for a person, or show one hold's evidence",
    'signalbox inbox 12',
  ).action((id: string | undefined, _: unknown, command: Command) =>
    inProject(command, (shell) => (id === undefined ? list(shell) : show(shell, id))),
  );

  addCommand(program, 'approve', 'release a held item, for one run', 'signalbox approve --issue 12')
    .requiredOption('--issue <id>', 'the held item', filled)
    .option('--seen <name>', 'approve only if it still reads as signalbox inbox showed it', filled)
    .action(({ issue, seen }: { issue: string; seen?: string }, command: Command) =>
      inProject(command, async ({ api, terminal }) => {
        const { item, estimate, waiting } = await api.holds.approve({ id: issue, seen });
        const what = estimate
          ? `one run of up to ${formatMoney(estimate.capMicros)}. The console or signalbox run starts it`
          : 'publishing. The console or signalbox run publishes it';
        terminal.result(
          { item, approved: true, ...figuresOf(estimate), waiting },
          `${formatId(item)} is approved for ${what}.`,
        );
        if (waiting !== null) terminal.progress(`Its labels will be updated later. ${waiting}`);
      }),
    );

  addCommand(program, 'deny', 'drop a hold or an unused approval, and unmark its item', 'signalbox deny --issue 12')
    .requiredOption('--issue <id>', 'the held item', filled)
    .action(({ issue }: { issue: string }, command: Command) =>
      inProject(command, async ({ api, terminal }) => {
        const { item, waiting } = await api.holds.deny({ id: issue });
        terminal.result({ item, approved: false, waiting }, `${formatId(item)} is denied, and back in the backlog.`);
        if (waiting !== null) terminal.progress(`Its labels will be updated later. ${waiting}`);
      }),
    );
}

async function list({ api, terminal }: Shell): Promise<void> {
  const entries = await api.inbox.list({ fresh: true });
  terminal.result(
    entries.map(({ item, title, kind, summary, since, card, write }) => ({
      item,
      title,
      kind,
      summary,
      since: new Date(since).toISOString(),
      run: card?.run?.id ?? null,
      pr: card?.pull?.id ?? null,
      write: write?.id ?? null,
    })),
    entries.length === 0
      ? 'Nothing waits for you.'
      : table(
          entries.map(({ item, kind, title, summary }) => [
            formatId(item),
            INBOX_WORDS[kind],
            title.slice(0, 50),
            summary,
          ]),
        ),
  );
}

async function show({ api, terminal }: Shell, id: string): Promise<void> {
  const hold = await api.holds.show({ id, fresh: true });
  const { item, title, body, author, causes, estimate, editedSinceHeld, seen } = hold;
  const findings = causes.flatMap((cause) => (cause.kind === 'secret' ? cause.findings : []));
  const why = describeHold(hold);
  terminal.result(
    {
      item,
      title,
      body,
      author,
      causes: causes.map(({ kind }) => kind),
      why,
      ...figuresOf(estimate),
      findings,
      editedSinceHeld,
      seen,
    },
    `${formatId(item)} is held. ${why}.`,
    editedSinceHeld ? 'It has been edited since it was held.' : [],
    estimate ? explainEstimate(estimate) : [],
    table(
      estimate?.samples.map((sample) => [sample.run, formatId(sample.item), formatMoney(sample.costMicros)]) ?? [],
    ).map(indent),
    table(findings.map(({ rule, where, excerpt }) => [rule, where, excerpt])).map(indent),
    estimate ? ['', indent(rawText(hold))] : [],
    '',
    `Run signalbox approve --issue ${item} --seen ${seen}, or signalbox deny --issue ${item}.`,
  );
}

function rawText(hold: HoldView): string {
  return hold.rawText
    .map(({ text, hidden }) => (hidden ? `«hidden: ${text}»` : text))
    .join('')
    .trimEnd();
}

function figuresOf(estimate: HoldView['estimate']): Record<string, unknown> {
  return { estimateUsd: estimate && toUsd(estimate.micros), capUsd: estimate && toUsd(estimate.capMicros) };
}
