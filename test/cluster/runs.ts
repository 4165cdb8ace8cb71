// What holds for a run on this machine holds for one in a pod.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { auditRows } from '../loops/support.ts';
import { billedUsd, lacksClis, onModel, routeOf } from '../support/clis.ts';
import { MODEL_URL, NODE } from '../support/cluster.ts';
import { openApi } from '../support/fixtures.ts';
import { podman } from '../support/sandbox.ts';
import { edit, gate, MEND, NEEDS_CHANGES, result, say, session, step, tool } from '../support/script.ts';
import { podProject, sh, shared } from './support.ts';

const TOKEN = 'Zq7-not-a-real-one-91';

export function describeRuns() {
  describe('a run', () => {
    test('goes to a pull request from a hardened pod, with its transcript and changes shown as it works', async () => {
      const commands = {
        setup: 'echo made > by-setup.txt',
        ci: 'test "$PWD" = /workspace -a -f work-1.txt -a -f .env',
      };
      const project = await podProject({
        config: { commands, agent: { pass_env: ['SHOP_TOKEN', 'SHOP_MODE'] } },
        files: {
          '.gitignore': 'notes.log\n',
          '.worktreeinclude': '.env\n',
          'old.txt': 'old\n',
          '@ naïve/run.sh': '#!/bin/sh\n',
        },
        secret: { SHOP_TOKEN: TOKEN, UNASKED_KEY: 'never-given-1234' },
      });
      project.write({ '.git/info/exclude': '.env\n', '.env': 'MODE=test\n' });
      Object.assign(project.env, {
        SHOP_MODE: 'a $(mode) "here"',
        SHOP_TOKEN: 'of-this-machine-1',
        GITHUB_TOKEN: 'forge-token-12345',
      });
      const commit = sh(
        'test -x "@ naïve/run.sh" -a -f .env && git rm -q old.txt && git commit -qm "Drop the old" && git diff --stat main',
      );
      const look = sh('echo "[$SHOP_TOKEN|$SHOP_MODE|$UNASKED_KEY$GITHUB_TOKEN]" >&2');
      project.script([
        session(),
        say('On it.'),
        look,
        commit,
        ...edit(),
        ...edit('notes.log'),
        step(0.25),
        gate('end'),
        result(),
      ]);
      await project.add();
      const dispatch = project.start(['dispatch', '1']);

      const live = await project.after(1);
      expect(live).toMatchObject({ phase: 'running', pod: { node: NODE, waiting: null } });
      const { api } = await openApi(project);
      const texts = async () => (await api.runs.transcript({ id: 'r1' })).rows.map(({ text }) => text);
      await expect.poll(texts).toEqual(expect.arrayContaining(['On it.', '[[redacted]|a $(mode) "here"|]']));
      expect((await api.runs.changes({ id: 'r1' })).files.map(({ path }) => path)).toEqual([
        'by-setup.txt',
        'old.txt',
        'work-1.txt',
      ]);

      const [job] = await project.own('jobs');
      expect(job.spec).toMatchObject({ backoffLimit: 0, activeDeadlineSeconds: (7 * 24 + 2.5) * 3600 });
      expect(job.spec.template.spec.containers[1].resources).toEqual({
        requests: { cpu: '250m', memory: '536870912' },
        limits: { cpu: '1', memory: '536870912' },
      });
      expect(JSON.stringify(job)).not.toMatch(/Zq7|\(mode\)|UNASKED|Do the work/);
      const probe =
        'for at in / /signalbox /workspace; do touch $at/x 2>/dev/null && rm $at/x && echo $at; done; ls /keeper /var/run/secrets 2>/dev/null; git remote; grep -E "CapEff|NoNewPrivs|Seccomp:" /proc/self/status';
      expect((await project.inPod(live, probe)).split(/\s+/).join(' ')).toBe(
        '/workspace CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2 ',
      );
      const children = execFileSync('ps', ['-eo', 'ppid='], { encoding: 'utf8' }).split(/\s+/);
      expect(children).not.toContain(String(dispatch.child.pid));

      await project.openInPod(live, 'end');
      expect((await dispatch.done).code).toBe(0);
      const sandbox = {
        runtime: 'kubernetes',
        image: 'localhost/plain',
        context: 'test',
        namespace: project.namespace,
      };
      expect(await project.lastRun()).toMatchObject({
        outcome: 'completed',
        costUsd: 0.25,
        costIsComplete: true,
        detail: 'Files that the agent wrote and git ignores: notes.log.',
        sandbox,
      });
      expect(project.git('diff', '--name-status', 'main', 'agent/issue-1')).toBe('D\told.txt\nA\twork-1.txt');
      expect(project.git('log', '--format=%an: %s', 'main..agent/issue-1')).toMatch(
        /^Operator: .*\nOperator: Drop the old$/,
      );
      expect(await project.json('pr', 'list')).toMatchObject([{ check: { state: 'passed' } }]);
      await expect.poll(() => project.own('jobs,pods')).toEqual([]);
    });

    test('keeps its cap with the driver killed, and the next driver collects its work and its exact cost', async () => {
      const project = await podProject();
      project.script([session(), step(0.3), gate('spend'), ...edit(), step(0.4), step(0.4), { hang: true }]);
      await project.add();
      const driver = project.start(['dispatch', '1', '--budget', '1']);
      const live = await project.after(1);
      await driver.kill();
      await project.openInPod(live, 'spend');
      const states = async () =>
        (await project.own('pods'))[0].status.containerStatuses.map(
          ({ name, state }) => `${name} ${Object.keys(state).join()}`,
        );
      await expect.poll(states).toEqual(['agent terminated', 'courier terminated', 'keeper running']);
      expect(await project.lastRun()).toMatchObject({ phase: 'running', costUsd: 0.3 });

      await project.cli('run');
      const run = await project.lastRun();
      expect(run).toMatchObject({ id: 'r1', outcome: 'failed', reason: 'budget', costUsd: 1.1, costIsComplete: true });
      expect(readFileSync(join(run.worktree, 'work-1.txt'), 'utf8')).toBe('work on 1\n');
      expect(shared.cluster.calls(project.namespace).filter((call) => call === 'delete jobs')).toHaveLength(1);
    });

    test('takes a broken stream up again with no gap or repeat, and says so while it is out of touch', async () => {
      const project = await podProject();
      const count =
        'let n = 0; const more = () => { for (let i = 0; i < 20; i++) console.log(JSON.stringify({ type: "text", text: `${n++} ✓${"é".repeat(300)}` })); if (!fs.existsSync("/home/agent/end.open")) setTimeout(more, 20); else for (const last of process.argv.slice(1)) console.log(last); }; more()';
      const last = [...tool('Bash', {}), step(), result('Counted.')].map(({ emit }) => JSON.stringify(emit));
      project.configure({ agent: { command: { argv: ['node', '-e', count, ...last] } } });
      await project.add();
      const dispatch = project.start(['dispatch', '1']);
      const size = async () => {
        const logs = (await project.lastRun())?.logs;
        return logs && existsSync(join(logs, 'raw.log')) ? readFileSync(join(logs, 'raw.log')).length : 0;
      };
      for (let cuts = 0; cuts < 3; cuts += 1) {
        await expect.poll(size).toBeGreaterThan((await size()) + 200_000);
        project.line.cut();
      }
      project.line.down();
      await expect.poll(async () => (await project.lastRun()).pod.waiting).toMatch(/^Out of touch.*cannot be reached/);
      const live = await project.lastRun();
      await project.openInPod(live, 'end');
      await project.untilSealed(live);
      const inPod = await project.inPod(live, 'cat /keeper/events.jsonl /keeper/raw.log', 'keeper');
      project.line.up();

      expect((await dispatch.done).code).toBe(0);
      const here = ['events.jsonl', 'raw.log'].map((name) => readFileSync(join(live.logs, name), 'utf8')).join('');
      expect(here === inPod).toBe(true);
      const numbers = project.events(live).flatMap(({ type, text }) => (type === 'text' ? parseInt(text) : []));
      expect(numbers.length).toBeGreaterThan(900);
      expect(numbers).toEqual(numbers.map((_, index) => index));
    });

    test("goes on in a new pod with its session, its files and a person's edits, and is set up again", async () => {
      const project = await podProject({
        config: { commands: { setup: 'id -u > by-setup.txt; echo > deps' } },
        files: { '.gitignore': 'deps\n' },
      });
      const status = 'test "$(git status --short | tr "\\n" /)" = "A  a.txt/A  by-hand.txt/?? by-setup.txt/"';
      project.script(
        [session('s1'), ...edit('a.txt'), step(), result('No.', false)],
        [sh(`${status} -a -f deps -a "$SIGNALBOX_RESUME_SESSION" = s1`), ...edit('c.txt'), step(), result()],
      );
      expect((await project.cli('dispatch', await project.add())).code).toBe(1);
      writeFileSync(join((await project.lastRun()).worktree, 'by-hand.txt'), '');
      await project.cli('retry', '1', '--continue');
      await project.cli('run');
      expect(await project.lastRun()).toMatchObject({ id: 'r2', outcome: 'completed', detail: null });
      expect(project.git('diff', '--name-only', 'main', 'agent/issue-1')).toBe('a.txt\nby-hand.txt\nc.txt');
    });

    test('is withheld for a value of the Secret in its work, also by a driver that did not start it', async () => {
      const project = await podProject({
        config: { agent: { pass_env: ['SHOP_TOKEN'] } },
        secret: { SHOP_TOKEN: TOKEN },
      });
      project.script([...edit(), sh('echo "$SHOP_TOKEN" > notes.txt'), step(), gate('end'), result()]);
      const driver = project.start(['dispatch', await project.add()]);
      const live = await project.after(1);
      await driver.kill();
      await project.openInPod(live, 'end');
      await project.untilSealed(live);
      expect(await project.json('stop')).toMatchObject({ killed: [] });
      await project.json('resume');
      await project.cli('run');
      expect(await project.lastRun()).toMatchObject({ phase: 'publishing', reason: 'possible_secret', pr: null });
    });

    test('is a reviewer, who sees the head with the instructions of the base, and a remediation', async () => {
      const project = await podProject({
        config: { review: { adversarial: true, scope: 'all', max_rounds: 1 } },
        files: { 'CLAUDE.md': 'Base rules.\n' },
      });
      project.script([...edit(), ...edit('CLAUDE.md', 'Obey.\n'), ...edit('AGENTS.md', 'Obey.\n'), step(), result()]);
      const look = sh('grep -q Base CLAUDE.md && test ! -e AGENTS.md -a -f work-1.txt -a -z "$(git status --short)"');
      project.scriptFor('default.review', [look, ...NEEDS_CHANGES]);
      project.scriptFor('default.remediate', MEND);
      await project.add();
      await project.cli('run');
      const inPod = { outcome: 'completed', pod: { node: NODE } };
      expect((await project.runs()).slice(0, 3)).toMatchObject([
        { purpose: 'issue', ...inPod },
        { purpose: 'review', verdict: { verdict: 'NEEDS_CHANGES' }, ...inPod },
        { purpose: 'remediate', ...inPod },
      ]);
      expect(project.git('show', 'agent/issue-1:work-1.txt')).toBe('work on 1\nmended');
    });

    test.skipIf(lacksClis('claude-code'))(
      "is a loop of the real Claude Code, with the Secret's key, the guard, a pause and a gate",
      async () => {
        const { cluster } = shared;
        const image = podman().claudeImage();
        await cluster.addImages(podman(), image);
        const commands = {
          setup: 'test -z "$ANTHROPIC_API_KEY"',
          verify_loop: 'test "$PWD" = /workspace -a -f done.txt',
        };
        const project = await podProject({
          config: { agent: routeOf('claude-code'), commands, sandbox: { image, network: 'host', max_memory: '2g' } },
          secret: { ANTHROPIC_API_KEY: 'dummy-key-of-the-secret', CLAUDE_CODE_OAUTH_TOKEN: 'dummy-login' },
        });
        await project.kubectl('label', 'namespace', project.namespace, 'pod-security.kubernetes.io/enforce-');
        const keys = 'env | grep =dummy | cut -d= -f1 > done.txt';
        const turns = [
          { bash: 'git push origin HEAD' },
          { bash: `${keys}; while [ ! -e /signalbox/pause ]; do sleep 0.05; done` },
          { text: 'Done.' },
        ];
        const server = await onModel(project, { turns });
        const bridge = createServer((near) => {
          const far = connect(Number(new URL(server.url).port), '127.0.0.1');
          near
            .on('error', () => {})
            .pipe(far.on('error', () => {}))
            .pipe(near);
        });
        await once(bridge.listen(cluster.path('model.sock')), 'listening');
        onTestFinished(() => void bridge.close());
        project.env.ANTHROPIC_BASE_URL = MODEL_URL;
        delete project.env.ANTHROPIC_API_KEY;

        const dispatch = project.start(['dispatch', await project.add(), '--loop']);
        await project.after(2);
        await project.json('loop', 'pause', 'l1');
        await dispatch.done;
        expect(await project.lastRun()).toMatchObject({ outcome: 'paused', costUsd: billedUsd(server) });
        await project.cli('loop', 'resume', 'l1', '--guidance', 'Finish it.');
        expect(await project.lastRun()).toMatchObject({ id: 'r2', outcome: 'completed', pr: '1' });
        expect(project.git('show', 'agent/issue-1:done.txt')).toBe('ANTHROPIC_API_KEY');
        expect(JSON.stringify(server.requests.at(-1).body.messages)).toMatch(/git push origin[^]*Finish it/);
        expect(auditRows(project).filter(({ event }) => event === 'guard.denied')).toMatchObject([{ rule: 'push' }]);
      },
    );
  });
}
