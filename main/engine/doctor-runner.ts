import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Project } from '../dispatch/project.ts';
import { isTrusted } from '../governance/trust.ts';
import { Refusal } from '../model/problem.ts';
import type { Billing, Route } from '../model/run.ts';
import { firstLine, withoutEscapes } from '../model/text.ts';
import { MINUTE } from '../model/time.ts';
import { allowedEnvironment } from '../runners/environment.ts';
import { locateProgram } from '../runners/program.ts';
import { runnerNamed } from '../runners/registry.ts';

const PAYER: Record<Billing, string> = {
  api: 'an API key pays',
  subscription: 'a subscription pays',
  unknown: 'its own login or config gives the credentials',
};

/** A route's program, version and credentials, in the environment that a run would give it. */
export async function checkRunner({ store, env, root, configSource }: Project, route: Route): Promise<string> {
  const config = configSource.get();
  const runner = runnerNamed(route.runner);
  const setup = runner.setUp(config, env, route.model);
  const path = locateProgram(setup, root, env);
  if (!isTrusted(store)) return path;
  if (runner.probe === null) return (await runner.check?.(config, env, route.model)) ?? path;

  const names = [...setup.passEnv, ...config.agent.pass_env].filter((name) => !setup.withholdEnv.includes(name));
  const options = {
    env: { ...allowedEnvironment(env, names), ...setup.setEnv },
    extendEnv: false,
    timeout: MINUTE,
    stdin: 'ignore',
    reject: false,
  } as const;
  const { stdout, stderr, failed, shortMessage } = await execa(path, runner.probe.version, options);
  if (failed) {
    const cause = firstLine(withoutEscapes(stderr) || (shortMessage ?? ''));
    throw new Refusal(`${path} does not run: ${cause}`, setup.howToInstall);
  }
  const found = `${path}, ${firstLine(stdout)}`;
  const { args, howToLogIn } = setup.login ?? { args: runner.probe.login, howToLogIn: runner.probe.howToLogIn };
  if (setup.billing === 'api') return `${found}; ${PAYER.api}`;
  if (!args) return `${found}; no API key is set, and it cannot be asked for a login. ${howToLogIn ?? ''}`.trim();
  const dir = await mkdtemp(join(tmpdir(), 'signalbox-doctor-'));
  const scratch = setup.login?.scratch ? { cwd: dir, env: { ...options.env, [setup.login.scratch]: dir } } : {};
  const login = await execa(path, args, { ...options, ...scratch });
  await rm(dir, { recursive: true, force: true });
  if (login.failed) {
    const scope = setup.login ? ` for ${route.model}` : '';
    throw new Refusal(`${path} has neither an API key nor a login${scope}.`, howToLogIn ?? null);
  }
  return `${found}; ${PAYER[setup.billing]}`;
}
