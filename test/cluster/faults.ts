// What a cluster can do to a run.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openConsole } from '../e2e/fixtures.ts';
import { expect as expectInPage, expectAccessible, lacksWindow } from '../e2e/window.ts';
import { NODE } from '../support/cluster.ts';
import { openApi } from '../support/fixtures.ts';
import { edit, gate, result, session, step } from '../support/script.ts';
import { podProject, sh, shared } from './support.ts';

const holds = ({ worktree }, name) => existsSync(join(worktree, name));
const podOf = async (project, { pod }) =>
  (await project.own('pods')).find(({ metadata }) => metadata.name === pod.name);

async function killContainer(project, run, container) {
  const { containerID } = (await podOf(project, run)).status.containerStatuses.find(({ name }) => name === container);
  await shared.cluster.ctr('tasks', 'kill', '--signal=SIGKILL', containerID.split('//')[1]);
}

export function describeFaults() {
  describe('a pod', () => {
    test('that is evicted is a failed attempt that says so, with its exact spend and its work', async () => {
      const project = await podProject();
      project.script([session(), ...edit(), step(0.5), sh('echo > late.txt'), step(0.25), { hang: true }]);
      const dispatch = project.start(['dispatch', await project.add()]);
      const { pod } = await project.after(2);
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod.name } };
      const path = `/api/v1/namespaces/${project.namespace}/pods/${pod.name}/eviction`;
      await shared.cluster.kubectl('create', `--raw=${path}`, '--filename=-', { input: JSON.stringify(eviction) });

      expect(await dispatch.done).toMatchObject({ code: 1, stdout: expect.stringContaining('Its pod was evicted') });
      const run = await project.lastRun();
      expect(run).toMatchObject({
        outcome: 'failed',
        reason: 'evicted',
        attempts: 1,
        costUsd: 0.75,
        costIsComplete: true,
      });
      const { api } = await openApi(project);
      expect((await api.runs.get({ id: 'r1' })).progress.attempts).toMatchObject([{ ending: { kind: 'evicted' } }]);
      expect(holds(run, 'late.txt')).toBe(true);
      await expect.poll(() => project.own('jobs,pods')).toEqual([]);
    });

    test('that is lost with no driver there has its last checkpoint kept, and its last words or else its cap counted', async () => {
      const project = await podProject({ config: { agent: { max_budget_usd: 5 } } });
      const start = [session(), ...edit(), step(0.5), gate('on'), sh('echo > late.txt'), step(0.25)];
      project.scriptFor('1', [...start, result()]);
      project.scriptFor('2', [...start, { hang: true }]);
      await project.add();
      await project.add();
      const driver = project.start(['run', '--drain']);
      const live = [await project.after(1, 'r1'), await project.after(1, 'r2')];
      for (const { worktree, id } of live)
        await expect.poll(() => existsSync(`${worktree}.sandbox/${id}-checkpoint.bundle`)).toBe(true);
      await driver.kill();
      const [finished, vanished] = live.toSorted((a, b) => a.item - b.item);
      for (const run of live) await project.openInPod(run, 'on');
      await project.untilSealed(finished);
      await killContainer(project, finished, 'keeper');
      await project.kubectl('delete', 'pod', vanished.pod.name, '--force', '--grace-period=0');
      await expect.poll(async () => (await podOf(project, finished)).status.phase).toBe('Failed');

      await project.cli('run');
      const runs = (await project.runs()).toSorted((a, b) => a.item - b.item);
      const lost = { outcome: 'failed', reason: 'pod_lost', attempts: 1 };
      expect(runs).toMatchObject([
        {
          ...lost,
          costUsd: 0.75,
          costIsComplete: true,
          detail: expect.stringMatching(/code 137\.\nIts work is kept as it was at/),
        },
        {
          ...lost,
          costUsd: 0.5,
          costIsComplete: false,
          detail: expect.stringMatching(/gone from the cluster[^]*whole cap/),
        },
      ]);
      expect(runs.map((run) => [holds(run, `work-${run.item}.txt`), holds(run, 'late.txt')])).toEqual(
        Array(2).fill([true, false]),
      );
      const { api } = await openApi(project);
      expect((await api.spend.pulse()).allowances.today).toMatchObject({
        spentMicros: 1_250_000,
        reservedMicros: 4_500_000,
      });
    });

    test('keeps the work and the cost of an agent that runs out of memory, ends its container, or works in a nested repository', async () => {
      const project = await podProject({ config: { sandbox: { max_memory: '256m' }, parallel: { max_workers: 3 } } });
      const start = [session(), ...edit(), step(0.5)];
      project.scriptFor('1', [...start, sh('node -e "for (const all = []; ; ) all.push(Buffer.alloc(2e7, 1))"')]);
      project.scriptFor('2', [...start, gate('seen'), sh('kill -s KILL -- -1')]);
      const nest =
        'git init -q inner && cd inner && echo > deep.txt && git add . && git -c user.name=A -c user.email=a@example.com commit -qm Deep';
      project.scriptFor('3', [...start, sh(nest), result()]);
      for (let item = 0; item < 3; item += 1) await project.add();
      const driver = project.start(['run', '--drain']);
      // What an agent prints as its container ends may not get out. The command that lets it go on may end with it.
      await project.openInPod(await project.after(1, 'r2'), 'seen').catch(() => {});
      await driver.done;
      const runs = (await project.runs()).toSorted((a, b) => a.item - b.item);
      expect(runs).toMatchObject([
        { reason: 'out_of_memory', detail: expect.stringContaining('sandbox.max_memory is 256 MB') },
        { reason: 'crashed' },
        { reason: 'unusable_worktree', keptClone: expect.stringMatching(/clone\.tar\.gz$/) },
      ]);
      for (const run of runs)
        expect([run.costUsd, run.costIsComplete, holds(run, `work-${run.item}.txt`)]).toEqual([0.5, true, true]);
    });

    test('hands its whole clone over where git cannot read a file, or its courier has died', async () => {
      const project = await podProject();
      const lock = 'mkdir shut && echo locked > shut/a.txt && chmod 000 shut/a.txt shut && echo > b && chmod 000 b';
      project.scriptFor('1', [...edit(), sh(lock), step(), result()]);
      project.scriptFor('2', [step(), gate('on'), ...edit(), step(), result()]);
      await project.add();
      await project.add();
      const dispatches = project.start(['run', '--drain']);
      const live = await project.after(1, 'r2');
      await killContainer(project, live, 'courier');
      await project.openInPod(live, 'on');
      await dispatches.done;

      const [locked, unpacked] = await project.runs();
      const read = ({ keptClone }, name) =>
        execFileSync('tar', ['-xzOf', keptClone, `./${name}`], { encoding: 'utf8' });
      expect(locked).toMatchObject({ reason: 'unusable_worktree', pr: null });
      expect([read(locked, 'work-1.txt'), read(locked, 'shut/a.txt')]).toEqual(['work on 1\n', 'locked\n']);
      expect(unpacked).toMatchObject({ detail: expect.stringContaining("the courier's container ended"), pr: null });
      expect(read(unpacked, 'work-2.txt')).toBe('work on 2\n');
    });

    test("lets no filter that an agent has planted reach its keeper, and takes a check's lost container for no failure", async () => {
      const project = await podProject({ config: { commands: { verify_loop: 'kill -s KILL -- -1' } } });
      const filter = 'for at in /keeper /signalbox /workspace; do touch $at/planted; done; touch /tmp/ran; cat';
      const plant = `git init -q inner && cd inner && echo > a && git add . && git -c user.name=A -c user.email=a@example.com commit -qm A &&
        git config filter.x.clean '${filter}' && mkdir -p .git/info && echo '* filter=x' > .git/info/attributes && touch -d 2020-01-01 a`;
      project.script([sh(plant), ...edit(), step(), gate('end'), sh('rm -rf inner'), result()]);
      const dispatch = project.start(['dispatch', await project.add(), '--loop']);
      const live = await project.after(1);
      await project.inPod(live, 'until [ -e /tmp/ran ]; do sleep 0.1; done', 'courier');
      expect(await project.inPod(live, 'find /keeper /signalbox /workspace -name planted', 'keeper')).toBe('');
      await project.openInPod(live, 'end');
      await dispatch.done;
      const unusable = { reason: 'gate_unusable', detail: expect.stringContaining('container ended under it') };
      expect(await project.runs()).toMatchObject([unusable]);
    });

    test('that cannot start fails for its own reason, at no cost', async () => {
      const cases = [
        {
          sandbox: { image: 'localhost/absent' },
          reason: 'image_pull',
          words: /The image localhost\/absent cannot be pulled/,
        },
        {
          sandbox: { max_memory: '9t' },
          reason: 'unschedulable',
          words: /No node can take its pod: .*Insufficient memory[^]*start_minutes/,
        },
        {
          sandbox: { network: 'host' },
          reason: 'pod_not_started',
          words: /The cluster refuses its pod: .*violates PodSecurity/,
        },
      ];
      const outcomes = cases.map(async ({ sandbox, reason, words }) => {
        const start_minutes = reason === 'image_pull' ? 30 : 0.02;
        const project = await podProject({ config: { sandbox: { ...sandbox, kubernetes: { start_minutes } } } });
        expect((await project.cli('dispatch', await project.add())).code).toBe(1);
        expect(await project.lastRun()).toMatchObject({
          reason,
          detail: expect.stringMatching(words),
          costUsd: 0,
          costIsComplete: true,
        });
        await expect.poll(() => project.own('jobs,pods')).toEqual([]);
      });
      await Promise.all(outcomes);
    });

    test.skipIf(lacksWindow())('is shown in the window with why it is pending, and then with its node', async () => {
      const project = await podProject();
      await shared.cluster.kubectl('cordon', NODE);
      try {
        project.script([session(), ...edit(), step(), gate('never')]);
        await project.add();
        const { page, card, button } = await openConsole(project);
        await card('1', 'Working').click();
        const pane = page.getByRole('region', { name: 'Run r1' });
        await expectInPage(pane).toContainText(/Pending\. No node can take its pod: .*unschedulable/);
        await expectInPage(pane).toContainText(`Pod ${(await project.own('pods'))[0].metadata.name}`);
        await expectAccessible(page);

        await shared.cluster.kubectl('uncordon', NODE);
        await expectInPage(pane).toContainText(`Node ${NODE}`);
        await expectInPage(pane).toContainText('Steps1 of');
        await expectInPage(pane).not.toContainText('Pending.');
        await button('Stop all').click();
        await expectInPage(page.getByText('0 processes still alive')).toBeVisible();
        expect(await project.own('jobs,pods')).toEqual([]);
      } finally {
        await shared.cluster.kubectl('uncordon', NODE);
      }
    });
  });
}
