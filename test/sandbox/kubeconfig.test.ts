import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { locate, loginFor } from '../../main/cluster/kubeconfig.ts';
import { bareProject } from '../support/fixtures.ts';

const kubeconfig = (user, { name = 'shop', server = 'https://127.0.0.1:6443' } = {}) => `apiVersion: v1
kind: Config
current-context: ${name}
clusters:
  - name: ${name}
    cluster:
      server: ${server}
contexts:
  - name: ${name}
    context: { cluster: ${name}, user: ${name}, namespace: agents }
users:
  - name: ${name}
    user: ${user}
  - name: unused
    user: { tokenFile: nowhere }
`;

/** An environment whose KUBECONFIG lists the files named `config`, in a new folder. */
function envWith(files) {
  const dir = join(bareProject().dir, 'my kube');
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text, { mode: 0o755 });
  }
  const configs = ['missing', ...Object.keys(files).filter((name) => name.endsWith('config'))];
  return { KUBECONFIG: configs.map((name) => join(dir, name)).join(delimiter) };
}

const plugin = `#!/bin/sh\necho '{"status": {"token": "dummy"}}'\n`;

test.each([
  ['a token', { config: kubeconfig('{ token: dummy }') }],
  ['as Windows saves it', { config: `\uFEFF${kubeconfig('{ token: dummy }').replaceAll('\n', '\r\n')}` }],
  ['a file beside it', { config: kubeconfig('{ tokenFile: token }'), token: 'dummy\n' }],
  ['a plugin beside it', { config: kubeconfig('{ exec: { command: bin/login } }'), 'bin/login': plugin }],
  [
    'the first of two files',
    {
      config: kubeconfig('{ token: dummy }'),
      'other/config': kubeconfig('{ token: other }', { server: 'https://127.0.0.1:1' }),
    },
  ],
  ['after an empty file', { config: '', 'other/config': kubeconfig('{ token: dummy }') }],
])('a kubeconfig logs in as kubectl would: %s', async (_, files) => {
  const place = locate(envWith(files), {});
  expect(place).toMatchObject({ context: 'shop', server: 'https://127.0.0.1:6443', namespace: 'agents' });
  const options = {};
  await loginFor(place).applyToHTTPSOptions(options);
  expect(options.headers.Authorization).toBe('Bearer dummy');
});

test('a kubeconfig that cannot be read is named, and is not quoted', () => {
  const env = envWith({ config: kubeconfig('{ token: dummy') });
  expect(() => locate(env, {})).toThrow(/^The kubeconfig .*my kube.config cannot be read: (?![^]*dummy)/);
});

test('a context that is not there is named', () => {
  const env = envWith({ config: kubeconfig('{ token: dummy }') });
  expect(() => locate(env, { context: 'prod' })).toThrow('The kubeconfig has no context "prod" with a cluster.');
});
