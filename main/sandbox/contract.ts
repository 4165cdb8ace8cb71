// Tests an image against the contract in docs/sandbox-images.md, in containers that are started as a run's are.
import { mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Clusters } from '../cluster/clusters.ts';
import { TEMPLATES } from '../config/installation.ts';
import { runMarker } from '../executors/markers.ts';
import { describeExit, exitCodeOf } from '../keeper/supervise.ts';
import { find, type Finding } from '../model/finding.ts';
import { Refusal } from '../model/problem.ts';
import { INSIDE } from '../model/sandbox.ts';
import { firstLine, tail } from '../model/text.ts';
import { MINUTE } from '../model/time.ts';
import { handOver, removeFolder } from './box.ts';
import { stockKit } from './kit.ts';
import { openPod } from './pod-visit.ts';
import { confinementOf, isPod, type Terms } from './terms.ts';
import { runOnce, visit, type Visit, type Visited } from './visit.ts';

export interface Subject {
  terms: Terms;
  clusters: Clusters;
  stateDir: string;
}

const PROMPT = 'Mend the "naïve" $HOME; `thing`.';
const ARGUMENTS = ['--model=a/b', '--max-budget-usd=1.50', 'two  words', '', '$HOME "*"'];
const VERDICT = { verdict: 'READY', head_sha: '0'.repeat(40), evidence: [{ command: 'make ✓', result: 'ok\n' }] };
const RESULT = JSON.stringify({ type: 'result', ok: true, summary: JSON.stringify({ ...VERDICT, findings: [] }) });
const PROBE_EXIT = 7;
const LEAST = { git: '2.38', node: '22.19' };
const ENTRYPOINT = 'If the image has an entrypoint, end it with exec "$@", and have it change nothing else here.';

export async function checkContract(subject: Subject): Promise<Finding[]> {
  const { memoryBytes, pids } = subject.terms;
  const { runtime } = confinementOf(subject.terms);
  const args = ['-c', readFileSync(join(TEMPLATES, 'sandbox', 'probe.sh'), 'utf8'), 'probe', RESULT, ...ARGUMENTS];
  const probe = { file: '/bin/sh', args, stdin: `${PROMPT}\n`, env: { SIGNALBOX_PROBE: PROMPT } };
  const { exit, stdout, stderr } = await tryOut(subject, probe);
  const start = await find('start', () => {
    if (exitCodeOf(exit) === PROBE_EXIT) return `${runtime} runs a command in it, and its exit code comes back`;
    throw new Refusal(
      `A command that exits with code ${PROBE_EXIT} ${exit ? describeExit(exit) : 'gave no answer'}. ${tail(stderr, 500)}`.trim(),
      stderr.includes(`${INSIDE.home}/.exit-`)
        ? `${runtime} must let a container write to your folders as you. Rootless Docker, userns-remap and Docker with SELinux do not: use Podman there.`
        : `The image needs /bin/sh, and any user must be able to run it. ${ENTRYPOINT}`,
    );
  });
  if (start.status !== 'ok') return [start];

  const lines = stdout.split('\n');
  const said = (name: string): string =>
    lines.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1) ?? '';
  const clause = (name: string, kept: string, fix: string, tests: Record<string, boolean>): Promise<Finding> =>
    find(name, () => {
      const broken = Object.keys(tests).filter((fault) => !tests[fault]);
      if (broken.length > 0) throw new Refusal(broken.join(' '), fix);
      return kept;
    });
  const isWritable = (folder: string): boolean => said(`writes ${folder}`) === 'yes';
  const tool = (name: keyof typeof LEAST): Promise<Finding> => {
    const version = /\d+\.\d+\S*/.exec(said(name))?.[0];
    const isNewEnough = (version ?? '').localeCompare(LEAST[name], 'en', { numeric: true }) >= 0;
    const fault = version === undefined ? `It has no ${name}.` : `Its ${name} is ${version}.`;
    return clause(name, version ?? '', `Install ${name} ${LEAST[name]} or later in it.`, { [fault]: isNewEnough });
  };
  const clauses = await Promise.all([
    clause(
      'folders',
      `works in ${INSIDE.workspace}, and can write there, at home and in /tmp`,
      `Give /tmp mode 1777. ${ENTRYPOINT}`,
      {
        [`It works in ${said('folder')}, not ${INSIDE.workspace}.`]: said('folder') === INSIDE.workspace,
        [`Its HOME is ${said('home')}, not ${INSIDE.home}.`]: said('home') === INSIDE.home,
        ...Object.fromEntries(
          [INSIDE.workspace, INSIDE.home, '/tmp'].map((path) => [`It cannot write to ${path}.`, isWritable(path)]),
        ),
      },
    ),
    clause('input', 'the prompt, arguments and variables arrive as they were given', ENTRYPOINT, {
      'The prompt did not arrive on stdin.': said('prompt') === PROMPT,
      'The arguments were changed.': said('arguments') === ARGUMENTS.map((arg) => `[${arg}]`).join(''),
      'A variable was lost.': said('variable') === PROMPT,
    }),
    clause('output', 'a JSON line with a verdict comes out as it was printed', ENTRYPOINT, {
      'A JSON line was changed or lost on its way out.': lines.includes(RESULT),
    }),
    clause(
      'confinement',
      'no root, no capabilities, no new privileges, a read-only system',
      `See to how ${runtime} is set up.`,
      {
        'It runs as root.': /^[1-9]/.test(said('user')),
        'It has capabilities.': /^0+$/.test(said('capabilities')),
        'It can gain privileges.': said('no new privileges') === '1',
        'It can write outside its mounts.': !isWritable('/') && !isWritable(INSIDE.kit),
      },
    ),
    clause(
      'limits',
      `${Math.round(memoryBytes / 2 ** 20)} MB and ${pids} processes`,
      'A rootless runtime needs cgroups v2 with delegation.',
      {
        'The limit on memory is not in force.': Number(said('memory') || NaN) <= memoryBytes,
        'The limit on processes is not in force.': ['processes', 'own processes'].some(
          (name) => Number(said(name) || NaN) <= pids,
        ),
      },
    ),
    tool('git'),
    tool('node'),
  ]);
  return [start, ...clauses];
}

/** What a program in the image says to `args`, or with null only where it is. */
export async function checkProgram(subject: Subject, program: string, args: string[] | null): Promise<string> {
  const job = args ? { file: program, args } : { file: '/bin/sh', args: ['-c', 'command -v "$0"', program] };
  const { exit, stdout, stderr } = await tryOut(subject, { ...job, stdin: '' });
  if (exitCodeOf(exit) === 0) return args ? `${program}, ${firstLine(stdout)}` : firstLine(stdout);
  const isMissing = args === null || (exit !== null && 'unstartable' in exit);
  throw new Refusal(
    isMissing
      ? `${subject.terms.image} has no ${program}.`
      : `${program} ${describeExit(exit)} in ${subject.terms.image}. ${firstLine(stderr)}`.trim(),
    'Install it in the image, or name another in sandbox.image or sandbox.images.',
  );
}

/** With empty mounts and no credential, and on this machine with no network. */
async function tryOut(
  { terms, stateDir, clusters }: Subject,
  job: Pick<Visit, 'file' | 'args' | 'stdin' | 'env'>,
): Promise<Visited> {
  const marker = runMarker(stateDir, 'probe');
  if (isPod(terms)) {
    await using pod = await openPod(clusters, stateDir, terms);
    return await runOnce(pod, { ...job, marker, deadlineMs: MINUTE });
  }
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-image-'));
  const mounts = { workspace: join(dir, 'workspace'), home: join(dir, 'home'), kit: join(dir, 'kit') };
  try {
    for (const folder of [mounts.workspace, mounts.home]) mkdirSync(folder);
    stockKit(mounts.kit, []);
    await handOver(mounts.workspace, mounts.home);
    return await visit({ ...terms, network: 'none', mounts }, { ...job, stateDir, marker, deadlineMs: MINUTE });
  } finally {
    await removeFolder(dir);
  }
}
