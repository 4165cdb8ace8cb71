import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { edit, result, session, step } from '../support/script.ts';
import { answer, auditRows, dispatchLoop, GATE, loopEvents, loopNow, loopProject, resumeLoop } from './support.ts';

describe('the gate as a command', () => {
  test('its output goes back to the agent, in the same worktree and session, until it passes', async () => {
    const project = await loopProject([answer('wrong', 0.25), answer('right', 0.5)]);
    const { code, loop, runs } = await dispatchLoop(project);
    expect([code, loop]).toMatchObject([0, { id: 'l1', item: '1', status: 'achieved', spentUsd: 0.75, stepCount: 2 }]);
    expect(runs).toMatchObject([
      { purpose: 'loop', outcome: 'failed', reason: 'gate_failed', capUsd: 10, maxSteps: 200, pr: null },
      { purpose: 'loop', outcome: 'completed', capUsd: 9.75, maxSteps: 199, pr: '1' },
    ]);
    const [first, second] = project.launches('1');
    expect(first.prompt).toContain(GATE);
    expect(second.prompt).toMatch(/Find the answer[^]*<gate>[^]*expected right, got wrong/);
    expect(second).toMatchObject({
      cwd: first.cwd,
      env: { SIGNALBOX_PURPOSE: 'loop', SIGNALBOX_RESUME_SESSION: 'session-1' },
    });

    const events = loopEvents(project);
    expect(events.map(({ event, passed }) => passed ?? event)).toEqual([
      'loop_started',
      'iteration_recorded',
      false,
      'iteration_recorded',
      true,
      'loop_finished',
    ]);
    expect(await project.json('pr', 'list')).toMatchObject([{ draft: false, headSha: events[4].head }]);
    expect(await project.item('1')).toMatchObject({ labels: ['pr-pending-review'], comments: [] });
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
    expect((await project.cli('status')).stdout).toMatch(
      /Loop l1 #1 achieved · \$0\.75[^]*gate failed[^]*gate passed[^]*Achieved/,
    );
    expect((await project.json('report')).byOutcome).toMatchObject([
      { outcome: 'open', totalUsd: 0.5 },
      { outcome: 'loop_step', totalUsd: 0.25 },
    ]);
  });

  test.each([
    ['whose keeper dies', { config: { commands: { verify_loop: 'kill -KILL $PPID' } } }],
    ['that gets no checkout', {}],
  ])('one %s is no failed gate, and pays for no further iteration', async (cause, options) => {
    const project = await loopProject([answer('right')], options);
    if (cause.includes('checkout')) {
      project.write({ '.git/info/attributes': 'answer.txt filter=broken\n' });
      for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
        project.git('config', `filter.broken.${key}`, value);
    }
    const { loop, runs } = await dispatchLoop(project);
    expect([loop, runs]).toMatchObject([{ status: 'needs_human' }, [{ reason: 'gate_unusable' }]]);
  });

  test('it sees a clean checkout of the commit, and an iteration that changes nothing needs a person', async () => {
    const ignored = [session(), edit('notes.txt'), edit('answer.txt', 'right\n'), step(), result()];
    const project = await loopProject([ignored], { files: { '.gitignore': 'answer.txt\n' } });
    const { code, loop } = await dispatchLoop(project);
    expect([code, loop]).toMatchObject([1, { status: 'needs_human', reason: 'no_progress', runs: ['r1', 'r2'] }]);
    expect(
      loopEvents(project)
        .map(({ event }) => event)
        .slice(2),
    ).toEqual(['verification_checked', 'iteration_recorded', 'needs_human_raised']);
    expect(await project.json('pr', 'list')).toEqual([]);
    const { labels, comments } = await project.item('1');
    expect([labels, comments]).toMatchObject([
      ['agent-needs-help'],
      [{ body: expect.stringContaining('loop resume l1') }],
    ]);

    project.configure({ commands: { verify_loop: 'test -f notes.txt' } });
    expect(await resumeLoop(project)).toMatchObject({ code: 0, loop: { status: 'achieved' } });
  });

  test('commands.ci stands in, runs after setup, and is not run again for the pull request', async () => {
    const project = await loopProject([answer('right')], { files: { '.gitignore': 'deps\n' } });
    const ci = `test -f deps && echo ran >> "${project.dir}/count" && ${GATE}`;
    project.configure({ commands: { verify_loop: '', setup: 'touch deps', ci } });
    expect((await dispatchLoop(project)).loop.status).toBe('achieved');
    expect(await project.json('pr', 'list')).toMatchObject([{ check: { state: 'passed' } }]);
    expect(readFileSync(join(project.dir, 'count'), 'utf8')).toBe('ran\n');
  });

  test.for([
    [
      'says that it needs a person',
      [edit('answer.txt', 'right\n'), step(), result('NEEDS HUMAN: which currency?')],
      'gave_up',
    ],
    ['reports failure', [edit('answer.txt', 'right\n'), step(), result('No idea.', false)], 'agent_failed'],
    ['crashes', [edit('answer.txt', 'right\n'), step(), { exit: 9 }], 'crashed'],
    ['passes the step cap', [edit('answer.txt', 'right\n'), step(), step(), step(), result()], 'step_cap'],
    ['does nothing at all', [step(), result('All is well.')], 'no_progress'],
  ])('an agent that %s never reaches it', async ([, actions, reason]) => {
    const project = await loopProject([actions], { config: { commands: { verify_loop: 'true' } } });
    expect(await dispatchLoop(project, '--max-steps', '2')).toMatchObject({
      code: 1,
      loop: { status: 'needs_human', reason },
    });
    expect(loopEvents(project).map(({ event }) => event)).toEqual([
      'loop_started',
      'iteration_recorded',
      'needs_human_raised',
    ]);
    expect([(await project.item('1')).state, await project.json('pr', 'list')]).toEqual(['open', []]);
  });

  test.for([
    [{ verify_loop: ' ' }, /neither commands.verify_loop nor commands.ci/],
    [{ verify_loop: 'true', verify_loop_mode: 'ci_green' }, /this forge runs no checks/],
  ])('with no gate (%o) a loop refuses to start, and changes nothing', async ([commands, cause]) => {
    const project = await loopProject([answer('right')], { config: { commands } });
    const before = auditRows(project);
    expect(await dispatchLoop(project)).toMatchObject({ code: 2, error: expect.stringMatching(cause) });
    expect([auditRows(project), project.launches('1')]).toEqual([before, []]);
  });

  test('a commit hook that leaves the worktree changed does not send it round again', async () => {
    const project = await loopProject([answer('right')]);
    project.write({ '.git/hooks/post-commit': '#!/bin/sh\ngit rev-parse HEAD > REVISION\n' });
    expect((await dispatchLoop(project)).loop.status).toBe('achieved');
    expect(project.git('rev-list', '--count', 'main..agent/issue-1')).toBe('1');
  });

  test('it has only the time that the allowance has left', async () => {
    const project = await loopProject([answer('right')], { config: { commands: { verify_loop: 'sleep 600' } } });
    expect((await dispatchLoop(project, '--timeout', '0.05')).loop).toMatchObject({ reason: 'timeout', runs: ['r1'] });
    const { api } = await openApi(project);
    const [{ gate, progress }] = (await api.loops.get({ id: 'l1' })).runs;
    const { caps } = JSON.parse(readFileSync(join((await project.lastRun()).logs, 'gate-c1/plan.json'), 'utf8'));
    expect([gate.state, caps.timeoutMs]).toEqual(['failed', 3000 - progress.elapsedMs]);
  });

  test('work that is changed while it waits to be published goes through the gate again', async () => {
    const key = `AKIA${'Q7'.repeat(8)}`;
    const project = await loopProject([[edit('key.txt', key), ...answer('right')], answer('right')]);
    const {
      runs: [{ worktree }],
    } = await dispatchLoop(project);
    expect((await project.item('1')).labels).toEqual(['needs-approval']);
    project.git('-C', worktree, 'rm', '--quiet', 'key.txt');
    writeFileSync(join(worktree, 'answer.txt'), 'spoilt\n');
    project.git('-C', worktree, 'commit', '--quiet', '--all', '--amend', '--no-edit');
    await project.cli('retry', '1');
    await project.json('run', '--drain');
    const verdicts = loopEvents(project).flatMap(({ passed }) => passed ?? []);
    expect([verdicts, (await loopNow(project)).status]).toEqual([[true, false, true], 'achieved']);
  });
});

describe('the gate as green checks', () => {
  const config = { commands: { verify_loop_mode: 'ci_green' }, parallel: { max_workers: 1 } };
  const waitsFor = async (project, run) =>
    expect
      .poll(async () => (await project.inProcess('status')).stdout)
      .toMatch(new RegExp(`${run} .*Waiting for checks`));

  test('it waits on a draft with no slot, hands a red check back, and marks the green one ready', async () => {
    const { project, github, addReady } = await newGithubProject({ config });
    const [item, other] = [addReady('Find the answer', { labels: [] }), addReady('Another', { labels: [] })];
    project.script(item, answer('wrong'), answer('right'));
    const following = dispatchLoop(project);
    await waitsFor(project, 'r1');
    const [draft] = github.pulls();
    expect(draft).toMatchObject({ draft: true, body: expect.stringContaining('Not finished') });
    expect((await project.json('dispatch', other)).runs).toMatchObject([{ outcome: 'completed' }]);

    github.setCheck(draft.number, 'test', 'failure', { summary: 'expected right, got wrong' });
    await waitsFor(project, 'r3');
    expect(project.launches(item)[1].prompt).toMatch(/<gate>\ntest failed.[^]*expected right, got wrong/);
    expect(github.issue(draft.number).draft).toBe(true);
    github.setCheck(draft.number, 'test', 'success');
    expect(await following).toMatchObject({ code: 0, loop: { status: 'achieved', pr: String(draft.number) } });
    expect(github.issue(draft.number)).toMatchObject({ draft: false, labels: ['agent-pr', 'pr-pending-review'] });
    expect(github.issue(draft.number).body).toMatch(/Loop l1 · 2 iterations · 2 steps · cost \$0\.20 in all/);
  });

  test('skipped checks are not green, and nobody can mark the draft ready past the gate', async () => {
    const { project, github, addReady } = await newGithubProject({ config });
    addReady();
    const following = dispatchLoop(project);
    await waitsFor(project, 'r1');
    const [{ number }] = github.pulls();
    github.setCheck(number, 'test', 'skipped');
    expect(await following).toMatchObject({
      code: 1,
      loop: { status: 'needs_human', detail: expect.stringMatching(/skipped/) },
    });
    expect(await project.cli('pr', 'ready', String(number))).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/loop l1/),
    });
    expect(github.issue(number).draft).toBe(true);
  });

  test('neither an outage nor a night asleep ends the wait', async () => {
    const { project, github, addReady } = await newGithubProject({ config });
    let slept = 0;
    const { engine, api } = await openApi(project, { clock: () => Date.now() + slept });
    const following = api.work.dispatch({ id: addReady(), loop: true });
    const waitsOn = (text) => expect.poll(() => engine.store.runs.get('r1')?.gate?.output).toMatch(text);
    await waitsOn(/No check ran/);
    slept = 3 * 3600_000;
    for (let tries = 0; tries < 3; tries += 1) github.failNext(/check-runs/, { status: 502 });
    await waitsOn(/is failing/);
    github.setCheck(github.pulls()[0].number, 'test');
    expect((await following).run.outcome).toBe('completed');
  });

  test('where the forge has no checks, commands.ci on the draft is the check', async () => {
    const commands = { verify_loop: 'false', verify_loop_mode: 'ci_green', ci: GATE };
    const project = await loopProject([answer('wrong'), answer('right')], { config: { commands } });
    expect(await dispatchLoop(project)).toMatchObject({ code: 0, loop: { status: 'achieved', runs: ['r1', 'r2'] } });
    expect(project.launches('1')[1].prompt).toContain('expected right, got wrong');
    expect(await project.json('pr', 'list')).toMatchObject([{ draft: false, check: { state: 'passed' } }]);
  });
});
