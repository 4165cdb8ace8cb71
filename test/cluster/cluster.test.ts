// All that needs a cluster is in this one run, so that one is started once.
import { afterAll, beforeAll, describe } from 'vitest';
import { lacksCluster, TestCluster } from '../support/cluster.ts';
import { lacksPodman } from '../support/podman.ts';
import { podman } from '../support/sandbox.ts';
import { describeExecutorInPod } from './executor.ts';
import { describeFaults } from './faults.ts';
import { describeRuns } from './runs.ts';
import { describeSetUp } from './set-up.ts';
import { describeStop } from './stop.ts';
import { describeWatch } from './watch.ts';
import { shared } from './support.ts';

describe.skipIf(lacksCluster() || lacksPodman())('on Kubernetes', () => {
  beforeAll(async () => void (shared.cluster = await TestCluster.start({ podman: podman() })), 600_000);
  afterAll(() => shared.cluster?.stop());

  describeExecutorInPod();
  describeRuns();
  describeFaults();
  describeStop();
  describeWatch();
  describeSetUp();
});
