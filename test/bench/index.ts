// Runs the benchmarks that are named, or all of them. It exits 1 if a target is missed.
import { availableParallelism, cpus } from 'node:os';
import { lacksWindow } from '../e2e/window.ts';
import { benchAdmission } from './admission.ts';
import { benchAudit } from './audit.ts';
import { benchClaim } from './claim.ts';
import { benchCluster } from './cluster.ts';
import { benchEpic } from './epic.ts';
import { benchEpicLayout } from './epic-layout.ts';
import { report, reportFlat, unjudged } from './figures.ts';
import { benchGuard } from './guard.ts';
import { benchHundred } from './hundred.ts';
import { benchIdle } from './idle.ts';
import { benchLaunch } from './launch.ts';
import { bareNodeMb } from './measure.ts';
import { benchMention } from './mention.ts';
import { benchReport } from './report.ts';
import { benchReview } from './review.ts';
import { benchSandbox } from './sandbox.ts';
import { benchSoak } from './soak.ts';
import { benchLargeStart, benchStart } from './start.ts';
import { measureStream } from './stream.ts';
import { benchTranslators } from './translators.ts';
import { benchWebhooks } from './webhooks.ts';
import { benchFleet } from './window-fleet.ts';
import { measureWindowMemory } from './window-memory.ts';
import { benchScale } from './window-scale.ts';

const STREAM_MB = 1000;
const BENCHES = {
  start: benchStart,
  large: benchLargeStart,
  idle: benchIdle,
  hundred: benchHundred,
  soak: benchSoak,
  claim: benchClaim,
  sandbox: benchSandbox,
  cluster: benchCluster,
  review: benchReview,
  mention: benchMention,
  webhooks: benchWebhooks,
  stream: benchStream,
  admission: benchAdmission,
  audit: benchAudit,
  report: benchReport,
  translators: benchTranslators,
  guard: benchGuard,
  epic: benchEpic,
  layout: benchEpicLayout,
  launch: benchLaunch,
  scale: benchScale,
  fleet: benchFleet,
};
const IN_WINDOW = ['layout', 'launch', 'scale', 'fleet'];

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(BENCHES, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHES).join(', ')}.`);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}\n`);
for (const name of named.length > 0 ? named : Object.keys(BENCHES)) {
  if (IN_WINDOW.includes(name) && lacksWindow()) unjudged.push(`${name}: it needs Electron and a display.`);
  else await BENCHES[name]();
}
if (unjudged.length > 0) console.log(['', 'NOT JUDGED', ...unjudged].join('\n  '));

async function benchStream() {
  const { small, large } = await measureStream(STREAM_MB);
  const reportOverNode = (how, megabytes, nodeMb) =>
    report(
      `Keeper after ${STREAM_MB} MB of stream, ${how}`,
      megabytes,
      'MB',
      'a bare Node',
      nodeMb,
      'at most 25 MB more',
      megabytes <= nodeMb + 25,
    );
  reportOverNode('PSS', large.keeperPss, large.nodePss);
  reportOverNode('resident', large.keeperMb, await bareNodeMb());
  reportFlat(`Keeper after ${STREAM_MB} MB of stream`, large.keeperMb, 'after a tenth', small.keeperMb);
  reportFlat(`Engine after ${STREAM_MB} MB of stream`, large.engineMb, 'after a tenth', small.engineMb);
  if (lacksWindow()) return void unjudged.push("The window's heap: it needs Electron and a display.");
  const { smallMb, largeMb } = await measureWindowMemory();
  reportFlat("The window's heap after 50,000 events", largeMb, 'after a tenth', smallMb);
}
