import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runMarker } from '../../main/executors/markers.ts';
import { RunFolder } from '../../main/keeper/folder.ts';
import { Keepers } from '../../main/keeper/launch.ts';
import { KnownSecrets } from '../../main/model/secrets.ts';
import { bareProject } from './fixtures.ts';

/** Starts the built keeper on a plan of the test's own, with no engine. By default its agent is agent.mjs. An early one waits for `ended`. */
export function startKeeper({
  launches = null,
  caps = {},
  agent = {},
  plan = {},
  program,
  project = bareProject(),
  isEarly = false,
} = {}) {
  if (launches) project.script('1', ...launches);
  const [file, ...args] = project.config.agent.command.argv;
  const folder = new RunFolder(join(project.dir, 'run'));
  folder.writePlan(
    {
      format: 1,
      marker: runMarker(project.stateDir, 'r1'),
      cwd: project.root,
      latch: join(project.dir, 'stopped'),
      graceMs: 200,
      silenceMs: 60_000,
      caps: { budgetMicros: 10e6, steps: 200, timeoutMs: 60_000, ...caps },
      passEnv: [],
      setEnv: { SIGNALBOX_ITEM: '1' },
      commands: [],
      agent: {
        runner: 'command',
        file,
        args,
        passEnv: [],
        setEnv: {},
        model: null,
        prices: { main: null, byModel: {} },
        session: null,
        retry: { maxAttempts: 3, backoffMs: 0, exitCodes: [1] },
        ...agent,
      },
      ...plan,
    },
    'The prompt.',
  );
  const keepers = new Keepers({ env: project.env, secrets: new KnownSecrets(project.env) }, () => {}, program);
  if (isEarly) keepers.startEarly(folder, folder.plan().marker, []);
  else keepers.tend(folder);
  return {
    project,
    keepers,
    folder,
    async ended() {
      let report;
      await expect.poll(() => (report = keepers.tend(folder)).ending, { interval: 20 }).not.toBeNull();
      const lines = existsSync(folder.path('events.jsonl')) ? folder.text('events.jsonl').split('\n').slice(0, -1) : [];
      return { ...report.state, ending: report.ending, events: lines.map((line) => JSON.parse(line)) };
    },
  };
}
