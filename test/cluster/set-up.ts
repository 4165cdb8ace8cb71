import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shipped } from '../support/cluster.ts';
import { openApi } from '../support/fixtures.ts';
import { podProject, SECRET, shared } from './support.ts';

export function describeSetUp() {
  describe('setting a cluster up', () => {
    test('whatever is missing is named, and the item stays ready with nothing run', async () => {
      const { cluster } = shared;
      const project = await podProject({ config: { commands: { setup: 'touch "$HOME/ran"' } } });
      const { namespace, kubectl, line } = project;
      await project.add();
      const refuses = async (env, named) => {
        expect(await project.start(['dispatch', '1'], { env }).done).toMatchObject({
          code: 2,
          stderr: expect.stringMatching(named),
        });
        const { api } = await openApi(project, { env });
        expect((await api.project.doctor()).filter(({ status }) => status === 'failed')[0].message).toMatch(named);
      };
      const stranger = cluster.writeKubeconfig(join(project.dir, 'stranger'), line.url, 'wrong', namespace);
      await refuses({ KUBECONFIG: join(project.dir, 'nowhere') }, /There is no kubeconfig at .*nowhere/);
      await refuses({ KUBECONFIG: stranger }, /does not accept the login of the context "test"/);
      await refuses(
        { KUBECONFIG: cluster.admin, SIGNALBOX_SANDBOX_KUBERNETES_NAMESPACE: 'absent' },
        /has no namespace absent/,
      );
      await refuses({ SIGNALBOX_SANDBOX_KUBERNETES_SECRET: SECRET }, /has no Secret signalbox-credentials/);
      await refuses({ SIGNALBOX_SANDBOX_KUBERNETES_SECRET: 'other' }, /may not: get secrets\/other\./);
      line.down();
      await refuses({}, /cannot be reached at https:\/\/127\.0\.0\.1/);
      expect((await project.cli('run')).code).toBe(2);
      line.up();

      await kubectl('create', 'secret', 'generic', SECRET, '--from-literal=OPENAI_API_KEY=dummy-key');
      const claude = { SIGNALBOX_AGENT_RUNNER: 'claude-code', ANTHROPIC_API_KEY: 'dummy-key-of-this-machine' };
      for (const [env, named] of [
        [claude, /needs ANTHROPIC_API_KEY .* sandbox\.kubernetes\.secret is not set/],
        [
          { ...claude, SIGNALBOX_SANDBOX_KUBERNETES_SECRET: SECRET },
          /the Secret signalbox-credentials has no such key/,
        ],
      ])
        expect(await project.start(['run'], { env }).done).toMatchObject({
          code: 2,
          stderr: expect.stringMatching(named),
        });
      await kubectl(
        'patch',
        'role',
        'signalbox-console',
        '--type=json',
        '--patch=[{"op":"remove","path":"/rules/0/verbs/2"}]',
      );
      await refuses({}, /may not: delete jobs\./);

      expect([await project.runs(), (await project.item('1')).labels, await project.own('jobs')]).toEqual([
        [],
        ['ready'],
        [],
      ]);
      expect(existsSync(join(project.env.HOME, 'ran'))).toBe(false);
    });

    test('doctor passes the context, permissions, namespace, Secret and image, and names an image that is not there', async () => {
      const project = await podProject({ secret: { SHOP_TOKEN: 'Zq7-not-a-real-one-91' } });
      const [good, bad] = await Promise.all([
        project.cli('doctor'),
        project.start(['doctor'], { env: { SIGNALBOX_SANDBOX_IMAGE: 'localhost/absent' } }).done,
      ]);
      expect(good).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(
          /context +test, at[^]*permissions[^]*namespace[^]*holds SHOP_TOKEN\n.*image +kubernetes .* with localhost\/plain/,
        ),
      });
      expect(bad).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/image +The image localhost\/absent cannot be pulled/),
      });
      await expect.poll(() => project.own('jobs,pods')).toEqual([]);
    });

    test('the API server takes the example NetworkPolicy', async () => {
      const policy = { input: shipped('network-policy.yaml', 'default') };
      expect(
        await shared.cluster.kubectl('create', '--dry-run=server', '--validate=strict', '--filename=-', policy),
      ).toContain('created');
    });
  });
}
