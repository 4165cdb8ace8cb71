import { existsSync, readdirSync } from 'node:fs';
import type { Config } from '../config/schema.ts';
import { environmentFor } from '../dispatch/agent-plan.ts';
import type { Project } from '../dispatch/project.ts';
import { requireTrust } from '../governance/trust.ts';
import { find, type Finding } from '../model/finding.ts';
import { Refusal } from '../model/problem.ts';
import type { Route } from '../model/run.ts';
import { describeConfinement } from '../model/sandbox.ts';
import { knownSecrets } from '../model/secrets.ts';
import { isNeverPassed } from '../runners/environment.ts';
import { runnerNamed } from '../runners/registry.ts';
import { resolveRoute } from '../runners/route.ts';
import { checkContract, checkProgram } from '../sandbox/contract.ts';
import { confine } from '../sandbox/setup.ts';
import {
  confinementOf,
  isPod,
  requireImageName,
  requireReady,
  requireRuntime,
  type Terms,
  termsFor,
} from '../sandbox/terms.ts';
import { diagnoseCluster } from './doctor-cluster.ts';

export interface ImageReport {
  image: string;
  findings: Finding[];
}

/** Tests `named`, or each image that a route uses, with the agents routed to it. Throws where one is not there to test. */
export async function checkImages(project: Project, named?: string): Promise<ImageReport[]> {
  const { store, configSource, clusters } = project;
  const config = configSource.get();
  const routes = (['simple', 'medium', 'complex'] as const).map((tier) => resolveRoute(config, tier, {}));
  const uses: { runner: string; terms: Terms }[] = [];
  for (const runner of new Set(routes.map((route) => route.runner))) {
    const terms = await termsFor(project, config, runner);
    uses.push({
      runner,
      terms: named === undefined ? terms : { ...terms, image: requireImageName(named, 'The image') },
    });
  }
  const reports: ImageReport[] = [];
  for (const [image, users] of Map.groupBy(uses, ({ terms }) => terms.image)) {
    const terms = users[0]?.terms;
    if (!terms) continue;
    if (isPod(terms)) requireTrust(store, 'no cluster is asked anything for it');
    await requireRuntime(clusters, terms);
    const findings = await checkContract({ terms, clusters, stateDir: store.dir });
    for (const { runner } of findings.length > 1 ? users : [])
      findings.push(await find(runner, () => checkAgentIn(project, terms, runner)));
    reports.push({ image, findings });
  }
  return reports;
}

/** For `doctor`: the runtime, each route's image, agent and credential, and what gets through the boundary. */
export async function diagnoseSandbox(project: Project, config: Config, routes: Route[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  const images = new Map<string, Finding>();
  for (const { runner, model } of routes) {
    let terms: Terms;
    try {
      terms = await termsFor(project, config, runner);
    } catch (error) {
      return [await find('sandbox', () => Promise.reject(error))];
    }
    if (isPod(terms) && findings.length === 0) {
      findings.push(...(await diagnoseCluster(project, terms)));
      if (findings.some(({ status }) => status !== 'ok')) return findings;
    }
    const image =
      images.get(terms.image) ?? (await find(isPod(terms) ? 'image' : 'sandbox', () => checkImage(project, terms)));
    if (!images.has(terms.image)) findings.push(image);
    images.set(terms.image, image);
    if (image.status === 'ok') findings.push(await find('agent', () => checkAgentIn(project, terms, runner)));
    findings.push(
      await find('credential', async () => {
        const env = await environmentFor(project, config, terms);
        const setup = confine(runner, runnerNamed(runner).setUp(config, env, model), env, terms);
        const key = setup.confined.keys.find((name) => !setup.withholdEnv.includes(name));
        return key === undefined ? `${runner} needs none` : `${runner} gets ${key}`;
      }),
    );
  }
  const warnings = await Promise.all(
    (await leaks(project, config)).map((leak) => find('sandbox', () => Promise.reject(leak), 'warning')),
  );
  return [...findings, ...warnings];
}

async function checkImage({ store, clusters }: Project, terms: Terms): Promise<string> {
  requireTrust(store, 'no container is started for it');
  await requireReady(clusters, terms);
  const broken = (await checkContract({ terms, clusters, stateDir: store.dir })).find(({ status }) => status !== 'ok');
  if (broken) throw new Refusal(`${terms.image} does not keep the contract. ${broken.message}`, broken.fix);
  return describeConfinement(confinementOf(terms));
}

async function checkAgentIn(project: Project, terms: Terms, name: string): Promise<string> {
  const { store, configSource, clusters } = project;
  const runner = runnerNamed(name);
  const config = configSource.get();
  const { program } = runner.setUp(config, await environmentFor(project, config, terms)).confined;
  if (program.includes('/') && !program.startsWith('/')) return `${program} is looked for in each run's clone`;
  return checkProgram({ terms, clusters, stateDir: store.dir }, program, runner.probe?.version ?? null);
}

async function leaks({ env, git }: Project, { sandbox, agent }: Config): Promise<Refusal[]> {
  const secrets = agent.pass_env.filter(
    (name) => !isNeverPassed(name) && knownSecrets({ [name]: env[name] }).length > 0,
  );
  const hooksDir = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const hooks = existsSync(hooksDir)
    ? readdirSync(hooksDir).filter((name) => /^(pre-commit|commit-msg|pre-push)$/.test(name))
    : [];
  return [
    sandbox.network === 'host' &&
      new Refusal(
        `With sandbox.network = "host", agents reach every server on ${sandbox.runtime === 'kubernetes' ? 'their node' : 'this machine'}, also on loopback.`,
        'Unset it.',
      ),
    secrets.length > 0 &&
      new Refusal(`agent.pass_env gives containers ${secrets.join(', ')}.`, 'Remove what they can do without.'),
    hooks.length > 0 &&
      new Refusal(
        `Git hooks are not run on a confined agent's work: ${hooks.join(', ')}.`,
        'Put what they check in commands.ci.',
      ),
  ].filter((leak) => leak !== false);
}
