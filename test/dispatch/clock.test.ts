import { expect, test } from 'vitest';
import { DAY } from '../../main/model/time.ts';
import { openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';

test('a clock that is set back holds up neither publishing nor tracker writes', async () => {
  const { project, github, addReady } = await newGithubProject();
  // It stands still, so that no back-off can end by itself.
  let now = Date.now();
  const { engine, api } = await openApi(project, { clock: () => now });
  const { runs, outbox } = engine.store;
  github.failNext(/^POST .*\/pulls$/, { status: 502 });
  github.failNext(/^POST .*\/2\/labels$/, { status: 502 });
  addReady();
  engine.drive({ scope: 'fleet', command: 'test' });

  await expect.poll(() => runs.get('r1')?.publishFailure?.failures).toBe(1);
  now -= DAY;
  await expect.poll(() => outbox.all(runs.get('r1').tracker)[0]?.failures).toBe(1);
  now -= DAY;
  await expect.poll(() => github.issue(1).labels).toEqual(['pr-pending-review']);
  expect(await api.runs.list({})).toMatchObject([{ outcome: 'completed' }]);
});
