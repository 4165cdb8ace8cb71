import { setTimeout as delay } from 'node:timers/promises';
import { openStore } from '../../main/store/store.ts';
import { startGithubFake } from '../support/github-fake/index.ts';
import { TestProject } from '../support/project.ts';
import { report } from './figures.ts';
import { bareNodeMb, cpuMs, now, proportionalMb, residentMb, until } from './measure.ts';
import { reportQuarterOfPeer } from './peer.ts';

const RUNS = 10;
/** V8 gives memory back some time after the work has ended. */
const SETTLE_MS = 30_000;
const WATCH_MS = 60_000;
const PRICED = { config: { agent: { model: 'claude-sonnet-4-6' } } };

/** A driver that has made ten pull requests, and has nothing more to do but poll. */
export async function benchIdle() {
  const local = await new TestProject(PRICED).init();
  const remote = new TestProject(PRICED);
  const github = await startGithubFake({ bareRepo: remote.addRemote() });
  try {
    for (let n = 0; n < RUNS; n += 1) await local.add();
    await reportIdle('local tracker', local);

    remote.env.GITHUB_TOKEN = github.token;
    remote.configure({ project: { repo: github.repo }, tracker: { type: 'github', api_url: github.url } });
    await remote.init();
    for (let n = 0; n < RUNS; n += 1) github.addIssue({ title: 'Work', labels: ['ready'] });
    await reportIdle('GitHub fake', remote, github);
  } finally {
    await Promise.all([local.dispose(), remote.dispose(), github.close()]);
  }
}

async function reportIdle(where, project, github) {
  const store = openStore(project.stateDir);
  const loop = project.start(['run', '--loop']);
  const { pid } = loop.child;
  await until(() => store.runs.list({ outcome: 'completed', limit: RUNS }).length === RUNS && store.outbox.isEmpty());
  store.close();
  await delay(SETTLE_MS);
  const [start, cpuBefore, requestsBefore] = [now(), cpuMs(pid), github?.requests.length];
  await delay(WATCH_MS);
  const [usedMs, passedMs, megabytes, sharedOnceMb] = [
    cpuMs(pid) - cpuBefore,
    now() - start,
    residentMb(pid),
    proportionalMb(pid),
  ];
  await loop.kill();

  const name = `Idle run --loop, ${where}`;
  report(`${name}, resident`, megabytes, 'MB', 'a bare Node', await bareNodeMb(), 'at most 120 MB', megabytes <= 120);
  await reportQuarterOfPeer(`${name}, PSS`, sharedOnceMb, 'MB', 'idleMb');
  report(`${name}, processor time`, usedMs, 'ms', 'one core', passedMs, 'ratio under 0.01', usedMs < passedMs / 100);
  if (!github) return;
  const requests = github.requests.slice(requestsBefore);
  const counted = requests.filter(({ status }) => status !== 304).length;
  report(
    `${name}, quota`,
    counted,
    'requests',
    'all that it made',
    requests.length,
    'none',
    counted === 0 && requests.length > 0,
  );
}
