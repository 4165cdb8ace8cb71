import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newProject } from '../support/fixtures.ts';
import { ROOT } from '../support/outside.ts';

test("Kubernetes' library is loaded only where a cluster is used", async () => {
  const built = join(ROOT, 'out/main');
  const chunks = readdirSync(built).filter(
    (name) => name.endsWith('.js') && readFileSync(join(built, name), 'utf8').includes('/apis/batch/v1/'),
  );
  const project = await newProject();
  const dispatch = async () => {
    const { code, stderr } = await project.start(['dispatch', await project.add()], { env: { NODE_DEBUG: 'esm' } })
      .done;
    return { code, isLoaded: chunks.some((name) => stderr.includes(name)) };
  };
  expect(await dispatch()).toEqual({ code: 0, isLoaded: false });
  project.configure({ sandbox: { enabled: true, runtime: 'kubernetes' } });
  expect(await dispatch()).toEqual({ code: 2, isLoaded: true });
});
