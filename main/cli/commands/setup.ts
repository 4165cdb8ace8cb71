import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import type { Setting } from '../../api/project.ts';
import { showValue } from '../../config/file.ts';
import { variableName } from '../../config/keys.ts';
import { HOW_TO_GO_LIVE } from '../../dispatch/agent-plan.ts';
import type { TrackerType } from '../../engine/connect.ts';
import { Refusal } from '../../model/problem.ts';
import { plural } from '../../model/text.ts';
import { addCommand, addGroup, EXIT, inProject, type Shell } from '../command.ts';
import { findingLines } from '../findings.ts';
import { indent, table, type Terminal } from '../terminal.ts';

interface InitOptions {
  tracker?: TrackerType;
  live?: boolean;
  replay?: boolean;
  yes?: boolean;
}

export function addSetupCommands(program: Command): void {
  addCommand(
    program,
    'init',
    'write signalbox.toml if there is no config, create the labels and trust this project',
    'signalbox init --live',
  )
    .addOption(new Option('--tracker <type>', 'where the items are').choices(['local', 'github', 'gitea', 'linear']))
    .option('--live', 'run real agents on this machine, which spends money')
    .addOption(new Option('--replay', 'go back to replaying cassettes, which spends nothing').conflicts('live'))
    .option('--yes', 'trust the commands in the config without asking')
    .action((options: InitOptions, command: Command) => inProject(command, (shell) => init(shell, options)));

  addCommand(
    program,
    'doctor',
    'check git, the agent, credentials, the sandbox and the tracker, naming each fix',
    'signalbox doctor',
  ).action((_: unknown, command: Command) =>
    inProject(command, async ({ api, terminal }) => {
      const checks = await api.project.doctor();
      const ok = checks.every(({ status }) => status !== 'failed');
      terminal.result({ ok, checks }, findingLines(checks));
      return ok ? EXIT.fine : EXIT.trouble;
    }),
  );

  const config = addGroup(program, 'config', 'show each setting and the layer that it comes from', 'signalbox config');
  config.action((_: unknown, command: Command) =>
    inProject(command, async ({ api, terminal }) => showSettings(terminal, await api.project.settings())),
  );
  addCommand(
    config,
    'set <key> <value>',
    'override a setting on this machine',
    'signalbox config set parallel.max_workers 4',
  ).action((key: string, value: string, _: unknown, command: Command) =>
    inProject(command, (shell) => override(shell, key, value)),
  );
  addCommand(config, 'unset <key>', 'revert an override', 'signalbox config unset parallel.max_workers').action(
    (key: string, _: unknown, command: Command) => inProject(command, (shell) => override(shell, key, null)),
  );
}

async function init({ api, terminal }: Shell, { tracker, live, replay, yes }: InitOptions): Promise<void> {
  const { trustCovers } = await api.fleet.overview();
  if (trustCovers.length > 0) {
    terminal.progress(`Trusting this project puts these into effect:\n${indent(trustCovers.join('\n'))}`);
    if (!yes && process.stdin.isTTY && !(await confirm('Trust it? [y/N] '))) throw new Refusal('Nothing was changed.');
  }
  const done = await api.project.init({ tracker, live: replay ? false : live });
  const idle = (await api.project.settings()).filter(({ hasEffect, layer }) => !hasEffect && layer === 'file');
  terminal.result(
    done,
    `${done.created ? 'Wrote' : 'Kept'} ${done.config}. The project is trusted, and its tracker is ${done.tracker}.`,
    done.labelsCreated.length > 0 ? `Created the labels ${done.labelsCreated.join(', ')}.` : [],
    done.harness === 'live' ? 'Runs are live: they spend money.' : `Runs are replayed. ${HOW_TO_GO_LIVE}`,
    done.approvalChoice ?? [],
    idle.length > 0
      ? `${plural(idle.length, 'key')} in it will have no effect here. signalbox doctor says what that means.`
      : [],
    'Next: signalbox doctor, then signalbox issue add --title "…" --label ready, then signalbox run.',
  );
}

async function confirm(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  return /^y(es)?$/i.test((await prompt.question(question).finally(() => prompt.close())).trim());
}

async function override({ api, terminal }: Shell, key: string, value: string | null): Promise<void> {
  await api.project.override({ key, value });
  const settings = (await api.project.settings()).filter((setting) => setting.key === key);
  terminal.result(settings, table(settings.map(settingRow)));
  if (value !== null && settings[0]?.layer === 'environment') {
    terminal.progress(`The override is kept, but ${variableName(key)} wins while it is set.`);
  }
}

function showSettings(terminal: Terminal, settings: Setting[]): void {
  terminal.result(settings, table(settings.map(settingRow)));
}

function settingRow({ key, value, layer, hasEffect, note }: Setting): string[] {
  const remarks = [hasEffect ? [] : '(no effect in this version)', note ?? []].flat();
  return [key, layer, [value === null ? '(unset)' : showValue(value), ...remarks].join('  ')];
}
