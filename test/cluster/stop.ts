import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { auditRows } from '../loops/support.ts';
import { openApi } from '../support/fixtures.ts';
import { podman } from '../support/sandbox.ts';
import { edit, gate, result, session, step } from '../support/script.ts';
import { newSpace, podProject, sh, shared } from './support.ts';

const STUBBORN = [
  { ignoreTerm: true },
  session(),
  ...edit(),
  step(0.5),
  sh('echo > late.txt'),
  step(0.25),
  gate('end'),
  result(),
];

export function describeStop() {
  describe('stop', () => {
    test("leaves no Job or pod of the project and touches no other's, and keeps the work and the cost", async () => {
      const space = await newSpace();
      const [project, other] = await Promise.all([podProject({ space }), podProject({ space })]);
      await space.kubectl('create', 'job', 'unrelated', '--image=localhost/plain');
      for (const one of [project, other]) one.script(STUBBORN);
      await Promise.all([project.add(), other.add()]);
      const [driver, othersDriver] = [project.start(['run', '--loop']), other.start(['dispatch', '1'])];
      const [, othersRun] = await Promise.all([project.after(2), other.after(2)]);
      project.configure({ sandbox: { max_memory: '9t' } });
      await project.add();
      await expect.poll(async () => (await project.lastRun()).pod?.waiting).toMatch(/^No node/);
      await driver.kill();
      // It needs neither a driver nor a config.
      writeFileSync(join(project.root, 'signalbox.toml'), '[');

      const stop = await project.cli('stop', '--json');
      expect([stop.code, JSON.parse(stop.stdout)]).toEqual([
        0,
        { stopped: true, killed: ['r1', 'r2'], survivors: 0, warnings: [] },
      ]);
      const left = (await space.list('jobs,pods')).map(({ metadata }) => metadata.name);
      expect(left.toSorted()).toEqual([othersRun.pod.job, othersRun.pod.name, 'unrelated']);
      project.configure({});
      const stopped = { outcome: 'killed', reason: 'stopped', costIsComplete: true };
      expect(await project.runs()).toMatchObject([
        { ...stopped, costUsd: 0.75, workInSandbox: true },
        { ...stopped, costUsd: 0 },
      ]);

      await other.openInPod(othersRun, 'end');
      expect((await othersDriver.done).code).toBe(0);
      await project.json('resume');
      await project.json('pause');
      await project.cli('run');
      expect((await project.item('1')).labels).toEqual(['ready']);
      expect(existsSync(join((await project.runs())[0].worktree, 'late.txt'))).toBe(true);
    });

    test('says that the cluster cannot be reached, and keeps trying until it can', async () => {
      const project = await podProject();
      project.script(STUBBORN);
      const driver = project.start(['dispatch', await project.add()]);
      await project.after(2);
      await driver.kill();
      project.line.down();
      expect(await project.cli('kill', 'r1')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('cannot be reached'),
      });
      const stop = project.start(['stop']);
      await expect.poll(() => stop.output.stderr).toMatch(/cannot be reached[^]*1 pod may be running.*Trying again/);
      expect([(await project.lastRun()).phase, (await project.own('pods')).length]).toEqual(['running', 1]);

      project.line.up();
      expect(await stop.done).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('Killed r1. No process is left.'),
      });
      expect(await project.own('jobs,pods')).toEqual([]);
      expect(await project.lastRun()).toMatchObject({ outcome: 'killed', costUsd: 0.75, costIsComplete: true });
    });

    test('is carried on by a driver once the cluster is back, and leaves a run that had finished its result', async () => {
      const project = await podProject();
      project.script(STUBBORN);
      await project.add();
      await project.add();
      const { api, engine } = await openApi(project);
      engine.drive({ scope: 'queue', command: 'test' });
      const [finished] = [await project.after(2, 'r1'), await project.after(2, 'r2')];
      project.line.down();
      await project.openInPod(finished, 'end');
      await project.untilSealed(finished);
      expect(await api.fleet.stop()).toMatchObject({ killed: [], survivors: 2, isPending: true });
      await api.fleet.stop();
      expect(auditRows(project).filter(({ event }) => event === 'fleet.stopped')).toHaveLength(1);
      const problems = async () => (await api.fleet.overview()).problems.map(({ message }) => message).join();
      await expect.poll(problems).toContain('cannot be reached');

      project.line.up();
      await expect.poll(async () => (await api.fleet.overview()).survivors).toBe(0);
      await expect.poll(() => project.own('jobs,pods')).toEqual([]);
      await api.fleet.resume();
      await api.fleet.pause();
      const outcomes = async () =>
        (await project.runs()).slice(0, 2).map(({ outcome, costUsd }) => `${outcome} ${costUsd}`);
      await expect.poll(outcomes).toEqual(['completed 0.75', 'killed 0.75']);
    });

    test('says of a pod that is gone that its work did not come out', async () => {
      const project = await podProject();
      project.script([session(), step(0.5), { hang: true }]);
      const driver = project.start(['dispatch', await project.add()]);
      const { pod } = await project.after(1);
      await driver.kill();
      await project.kubectl('delete', 'pod', pod.name, '--force', '--grace-period=0');
      const lost = 'could not hand over. None of its work had been brought out.';
      expect((await project.cli('stop')).stderr).toContain(lost);
      const { stdout } = await project.cli('attach', 'r1');
      for (const words of [`Pod ${pod.name} on ${pod.node}`, 'killed · at least $0.50', lost])
        expect(stdout).toContain(words);
    });

    test('ends a pod that has missed its signal', async () => {
      const project = await podProject({ config: { sandbox: { image: 'localhost/deaf' } } });
      // Its first process ignores SIGTERM, as any does for the moment before it has a handler.
      await shared.cluster.addImages(
        podman(),
        podman().derive('deaf', 'ENTRYPOINT ["/bin/sh", "-c", "sleep 600; exit"]'),
      );
      const driver = project.start(['dispatch', await project.add()]);
      await expect.poll(async () => (await project.lastRun())?.pod?.node).toBeTruthy();
      await driver.kill();
      await expect
        .poll(async () => (await project.own('pods'))[0].status.initContainerStatuses?.[0].started)
        .toBe(true);
      expect(await project.json('stop')).toMatchObject({ killed: ['r1'], survivors: 0 });
      expect(await project.own('jobs,pods')).toEqual([]);
    });

    test('counts a pod on a dead node as a survivor for as long as it is there', async () => {
      const project = await podProject({ config: { sandbox: { max_memory: '9t' } } });
      const driver = project.start(['dispatch', await project.add()]);
      await expect.poll(async () => (await project.lastRun())?.pod?.name).toBeTruthy();
      await driver.kill();
      const { name } = (await project.lastRun()).pod;
      const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name }, target: { name: 'dead' } };
      await project.kubectl('create', '--filename=-', { input: JSON.stringify(binding) });
      // Its grace ended long ago, by this process's clock.
      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
      onTestFinished(() => vi.useRealTimers());
      const { api } = await openApi(project);
      const stuck = { survivors: 1, warnings: [expect.stringMatching(/on the node dead has outlasted its grace/)] };
      expect([await api.fleet.stop(), await api.fleet.stop()]).toMatchObject([stuck, stuck]);

      await project.kubectl('delete', 'pod', name, '--force', '--grace-period=0');
      expect(await api.fleet.stop()).toMatchObject({ survivors: 0, warnings: [] });
    });

    test('deletes a Job whose pod it cannot enter, which ends the agent, and takes the work once it can', async () => {
      const project = await podProject();
      project.script(STUBBORN);
      const driver = project.start(['dispatch', await project.add()]);
      const live = await project.after(2);
      await driver.kill();
      const setExec = (verbs) =>
        project.kubectl(
          'patch',
          'role',
          'signalbox-console',
          '--type=json',
          `--patch=${JSON.stringify([{ op: 'replace', path: '/rules/2/verbs', value: verbs }])}`,
        );
      await setExec(['list']);
      const stop = project.start(['stop']);
      await project.untilSealed(live);
      expect(await project.own('jobs')).toEqual([]);
      await expect.poll(() => stop.output.stderr).toMatch(/cannot hand its work over: The cluster answered 403/);

      await setExec(['get', 'create']);
      expect((await stop.done).code).toBe(0);
      expect(await project.own('pods')).toEqual([]);
      const run = await project.lastRun();
      expect(run).toMatchObject({ reason: 'stopped', costUsd: 0.75, costIsComplete: true });
      expect(existsSync(`${run.worktree}.sandbox/r1-work.bundle`)).toBe(true);
    });
  });
}
