import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEngine } from '../../main/engine/engine.ts';
import { fillLog } from '../support/audit.ts';
import { CLI, TestProject } from '../support/project.ts';
import { report, reportFlat } from './figures.ts';
import { median, timed } from './measure.ts';

const [SMALL, LARGE] = [100_000, 1_000_000];
const ROUNDS = 3;

/** The whole `audit verify` command, start-up included, and the most memory that its process ever had. */
export async function benchAudit() {
  const project = new TestProject();
  const engine = await openEngine({ dir: project.root, env: project.env });
  try {
    const [small, large] = [SMALL, LARGE].map((rows) => {
      while (engine.store.audit.last().id < rows) fillLog(engine, 10_000);
      const rounds = Array.from({ length: ROUNDS }, () => verify(project, rows));
      return { ms: median(rounds.map(({ ms }) => ms)), mb: median(rounds.map(({ mb }) => mb)) };
    });
    const isMet = large.ms <= 12 * small.ms;
    report('audit verify, 1,000,000 rows', large.ms, 'ms', '100,000 rows', small.ms, 'ratio at most 12', isMet);
    reportFlat('Peak memory of audit verify, 1,000,000 rows', large.mb, '100,000 rows', small.mb);
  } finally {
    engine.close();
    await project.dispose();
  }
}

function verify(project, rows) {
  const [probe, peak] = [join(project.dir, 'probe.cjs'), join(project.dir, 'peak')];
  const save = `require('node:fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
  writeFileSync(probe, `process.on('exit', () => ${save});`);
  // A process that is started directly would count the memory of this one, from before its exec, as its own.
  const args = ['-c', '"$@"; exit', '-', process.execPath, '--require', probe, CLI, 'audit', 'verify', '--json'];
  let output;
  const ms = timed(() => (output = execFileSync('sh', args, { cwd: project.root, env: project.env })));
  if (JSON.parse(output).rows !== rows) throw new Error(`It did not verify ${rows} rows: ${output}`);
  return { ms, mb: (Number(readFileSync(peak, 'utf8')) * 1024) / 1e6 };
}
