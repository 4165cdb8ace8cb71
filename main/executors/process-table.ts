import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { hasCode } from '../model/problem.ts';
import type { ProcessId } from '../model/run.ts';

export interface ProcessEntry extends ProcessId {
  parent: number;
  /** Its session on Linux; its process group on macOS. */
  session: number;
  zombie: boolean;
  /** Its environment as text to search, where the system shows it. */
  environment(): string;
}

export function listProcesses(): ProcessEntry[] {
  if (process.platform === 'win32') return listOnWindows();
  if (process.platform !== 'linux')
    return parsePs(run('ps', ['-axEww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=']));
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (readProc(Number(name)) ?? []) : []));
}

/** Null where there is no such process. */
export function identify(pid: number): ProcessId | null {
  const entry = find(pid);
  return entry && { pid, startedAt: entry.startedAt };
}

export function identifySelf(): ProcessId {
  const self = identify(process.pid);
  if (!self) throw new Error('This process is missing from the process table, so runs could not be stopped.');
  return self;
}

export function isAlive({ pid, startedAt }: ProcessId): boolean {
  const entry = find(pid);
  return entry?.startedAt === startedAt && !entry.zombie;
}

export function parsePs(output: string): ProcessEntry[] {
  const line = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm;
  return [...output.matchAll(line)].map(([, pid, parent, group, state = '', startedAt = '', rest = '']) => ({
    pid: Number(pid),
    startedAt,
    parent: Number(parent),
    session: Number(group),
    zombie: state.startsWith('Z'),
    environment: () => rest,
  }));
}

function find(pid: number): ProcessEntry | null {
  if (process.platform === 'linux') return readProc(pid);
  return listProcesses().find((entry) => entry.pid === pid) ?? null;
}

// Start times count from boot, so they name a process only together with the boot.
const BOOT = process.platform === 'linux' ? readProcFile('sys/kernel/random/boot_id').trim() : '';

function readProc(pid: number): ProcessEntry | null {
  const stat = readProcFile(`${pid}/stat`);
  if (stat === '') return null;
  // The name, in parentheses, can hold spaces and parentheses itself.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  let environment: string | undefined;
  return {
    pid,
    startedAt: `${BOOT}+${fields[19]}`,
    parent: Number(fields[1]),
    session: Number(fields[3]),
    zombie: fields[0] === 'Z' || fields[0] === 'X',
    environment: () => (environment ??= readProcFile(`${pid}/environ`)),
  };
}

/** Empty for a process that has just gone, or is another user's. */
function readProcFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

/** Windows shows no other process's environment, so there a run is its process tree. */
function listOnWindows(): ProcessEntry[] {
  const script =
    'Get-CimInstance Win32_Process | % { "$($_.ProcessId) $($_.ParentProcessId) $($_.CreationDate.Ticks)" }';
  const rows = [...run('powershell', ['-NoProfile', '-Command', script]).matchAll(/^(\d+) (\d+) (\d+)/gm)];
  const started = new Map(rows.map(([, pid, , ticks]) => [pid, Number(ticks)]));
  return rows.map(([, pid, parent, ticks = '']) => ({
    pid: Number(pid),
    startedAt: ticks,
    // A dead parent's pid stays on its children, and may since have been given to a younger process.
    parent: (started.get(parent) ?? Infinity) <= Number(ticks) ? Number(parent) : 0,
    session: 0,
    zombie: false,
    environment: () => '',
  }));
}

function run(file: string, args: string[]): string {
  const env = { PATH: process.env.PATH, SYSTEMROOT: process.env.SYSTEMROOT, LC_ALL: 'C', TZ: 'UTC' };
  return execFileSync(file, args, { encoding: 'utf8', env, maxBuffer: Infinity, windowsHide: true });
}
