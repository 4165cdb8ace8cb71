import { describe, expect, onTestFinished, test } from 'vitest';
import { newProject } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { startModelServer } from '../support/model-server.mjs';
import { lacksTestTool, testTool } from '../support/outside.ts';

const CLAUDE = '.bin/claude';
const config = { agent: { runner: 'claude-code', claude_code: { path: testTool(CLAUDE) } } };

const WRITE = { text: 'I will add the file.', bash: 'echo hello > hello.txt' };
const COMMIT = { text: 'Now I commit it.', bash: 'git add -A && git commit -m "Add hello.txt"' };
const DONE = { text: 'Added hello.txt.' };

async function onModel(project, script) {
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  Object.assign(project.env, {
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: server.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
  });
  return server;
}

/** What the server billed, at Sonnet's list price. */
function billedUsd({ requests }) {
  const micros = requests
    .flatMap(({ usage }) => usage ?? [])
    .map((u) => 3 * u.input + 3.75 * u.cacheWrite + 0.3 * u.cacheRead + 15 * u.output);
  return Math.round(micros.reduce((sum, cost) => sum + cost, 0)) / 1e6;
}

describe.skipIf(lacksTestTool('Claude Code', CLAUDE))('the real Claude Code CLI on a scripted model', () => {
  test('takes a local item to a pull request, at the exact cost', async () => {
    const project = await newProject({ config });
    const server = await onModel(project, {
      turns: [{ write: { path: 'hello.txt', content: 'hello\n' } }, COMMIT, DONE],
    });
    await project.add('Say hello', { body: 'Add a greeting.' });
    const { runs } = await project.json('run');

    expect(runs).toMatchObject([{ outcome: 'completed', steps: 3, attempts: 1, costUsd: 0.06756, billing: 'api' }]);
    expect(billedUsd(server)).toBe(0.06756);
    expect(JSON.stringify(server.requests.find(({ kind }) => kind === 'turns').body.messages)).toContain(
      'Add a greeting.',
    );
    const [pull] = await project.json('pr', 'list');
    expect(pull.body).toContain('Added hello.txt.');
    expect(project.git('show', `${pull.headSha}:hello.txt`)).toBe('hello');
    expect(project.git('log', '--format=%s', 'main..agent/issue-1')).toBe('Add hello.txt');
  });

  test('takes a GitHub issue to a pull request, at the exact cost', async () => {
    const { project, github, remote, addReady } = await newGithubProject({ config });
    const leak = { bash: 'echo "[$GITHUB_TOKEN]" > hello.txt' };
    const server = await onModel(project, { turns: [leak, COMMIT, DONE] });
    addReady('Say hello');
    const { runs } = await project.json('run');

    expect(runs).toMatchObject([{ outcome: 'completed', costUsd: billedUsd(server) }]);
    expect(remote('show', 'agent/issue-1:hello.txt')).toBe('[]');
    expect(github.pulls()).toMatchObject([
      { draft: false, body: expect.stringMatching(/^Closes #1\n[^]*Added hello.txt/) },
    ]);
    expect(github.issue(1).labels).toEqual(['pr-pending-review']);
  });

  test('counts a subagent, whose output tokens are not streamed', async () => {
    const project = await newProject({ config });
    const input = {
      description: 'Look',
      prompt: 'SUBAGENT_TASK: list files',
      subagent_type: 'general-purpose',
      run_in_background: false,
    };
    const server = await onModel(project, {
      turns: [{ tool: { name: 'Agent', input } }, WRITE, DONE],
      subagent: [{ bash: 'ls' }, { text: 'There is a README.' }],
    });
    await project.add();
    expect((await project.json('run')).runs).toMatchObject([
      { outcome: 'completed', steps: 5, costUsd: billedUsd(server) },
    ]);
  });

  test("resumes its session after a provider's failure, and counts nothing twice", async () => {
    const project = await newProject({ config });
    const server = await onModel(project, { turns: [WRITE, { status: 500 }, COMMIT, DONE] });
    await project.add();
    expect((await project.json('run')).runs).toMatchObject([
      { outcome: 'completed', attempts: 2, steps: 3, costUsd: billedUsd(server) },
    ]);
    expect(JSON.stringify(server.requests.at(-1).body.messages)).toContain(WRITE.text);
  });

  test('is resumed when its last turn is empty', async () => {
    const project = await newProject({ config });
    const server = await onModel(project, { turns: [WRITE, {}, {}, COMMIT, DONE] });
    await project.add();
    const [run] = (await project.json('run')).runs;
    expect(run).toMatchObject({ outcome: 'completed', costUsd: billedUsd(server) });
    expect(run.attempts).toBeGreaterThan(1);
    expect(project.git('log', '--format=%s', 'main..agent/issue-1')).toBe('Add hello.txt');
  });

  test('has finished although it left a server running, and says which writes were denied', async () => {
    const project = await newProject({ config });
    project.configure({ agent: { no_output_minutes: 0.1 } });
    const server = { tool: { name: 'Bash', input: { command: 'sleep 600', run_in_background: true } } };
    await onModel(project, { turns: [WRITE, { write: { path: '.npmrc', content: 'fund=false\n' } }, server, DONE] });
    await project.add();
    expect((await project.json('run')).runs).toMatchObject([
      { outcome: 'completed', detail: expect.stringContaining('Write .npmrc') },
    ]);
    expect((await project.json('pr', 'list'))[0].body).toMatch(/Not in this pull request[^]*denied: Write \.npmrc/);
  });

  test('is stopped on the turn that crosses its cap', async () => {
    const project = await newProject({ config });
    const server = await onModel(project, { turns: [WRITE] });
    await project.add();
    expect((await project.cli('dispatch', '1', '--budget', '0.06')).code).toBe(1);
    // Its turns cost 0.0483, 0.00918 and 0.01008.
    expect(await project.lastRun()).toMatchObject({ outcome: 'failed', reason: 'budget', steps: 3, costUsd: 0.06756 });
    expect(billedUsd(server)).toBe(0.06756);
  });

  test('is rescued at its step cap, and goes on in the same session with more', async () => {
    const project = await newProject({ config });
    const server = await onModel(project, { turns: [WRITE] });
    await project.add();
    await project.cli('dispatch', '1', '--max-steps', '2');
    expect(await project.lastRun()).toMatchObject({ outcome: 'rescued', steps: 2 });

    server.play({ turns: [{ bash: 'echo more > more.txt' }, DONE] });
    await project.json('retry', '1', '--continue');
    await project.json('run');
    const [first, second] = await project.runs();
    expect(second.outcome).toBe('completed');
    expect(first.costUsd + second.costUsd).toBeCloseTo(billedUsd(server), 9);
    expect(JSON.stringify(server.requests.at(-1).body.messages)).toContain(WRITE.text);
  });

  test('a refused key pauses dispatch, and the items stay ready', async () => {
    const project = await newProject({ config: { ...config, parallel: { max_workers: 1 } } });
    await onModel(project, { turns: [{ status: 401 }] });
    delete project.env.CLAUDE_CODE_MAX_RETRIES;
    const items = [await project.add(), await project.add()];
    const { stderr } = await project.cli('run', '--drain');

    expect(stderr).toContain('ANTHROPIC_API_KEY');
    expect(await project.json('status')).toMatchObject({
      paused: true,
      runs: [{ reason: 'bad_credentials', attempts: 1 }],
    });
    for (const id of items) expect(await project.item(id)).toMatchObject({ labels: ['ready'], comments: [] });
  });

  test('under a subscription, a stray key is withheld', async () => {
    const project = await newProject({ config });
    project.configure({ agent: { claude_code: { billing: 'subscription' }, pass_env: ['ANTHROPIC_API_KEY'] } });
    const server = await onModel(project, { turns: [WRITE, DONE] });
    await project.add();
    await project.cli('run');
    expect(await project.lastRun()).toMatchObject({ reason: 'bad_credentials', billing: 'subscription', attempts: 1 });
    expect(server.requests.filter(({ usage }) => usage)).toEqual([]);
  });
});
