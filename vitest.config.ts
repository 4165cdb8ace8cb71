import { defineConfig } from 'vitest/config';

/** A file that uses Gitea belongs here: its server is stopped by a hook that is set as the support module loads. */
const ISOLATED = [
  'test/{trackers,epics}/**/*.test.ts',
  'test/cli/setup.test.ts',
  'test/{review,mentions,operators}/gitea.test.ts',
];
/** These run with a capped heap, which a limit that does not hold would fill. */
const LIMITS = 'test/limits/*.test.ts';
const CLUSTER = 'test/cluster/cluster.test.ts';

export default defineConfig({
  test: {
    testTimeout: 300_000,
    hookTimeout: 120_000,
    // The tests are bound by the processors. Looking less often, and with more of them waiting at once, leaves those to the work.
    expect: { poll: { timeout: 90_000, interval: 200 } },
    maxWorkers: 3,
    globalSetup: 'test/support/global-setup.ts',
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
      {
        extends: true,
        test: { name: 'capped', include: [LIMITS], isolate: false, execArgv: ['--max-old-space-size=512'] },
      },
      // Projects start in the order of their names. This one mostly waits, so it goes early, beside the others.
      { extends: true, test: { name: 'cluster', include: [CLUSTER] } },
      // A worker loads the engine and GitHub's schemas once, and not for each file.
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: ['**/node_modules/**', LIMITS, CLUSTER, ...ISOLATED],
          isolate: false,
        },
      },
    ],
  },
});
