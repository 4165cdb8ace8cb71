import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { execa } from 'execa';
import { hasCode } from '../model/problem.ts';

/** Whether a process works in a folder below `dir`, and so would go along if that were moved. Windows refuses such a move. */
export async function isOccupied(dir: string): Promise<boolean> {
  if (process.platform === 'win32') return false;
  const below = `${realpathSync(dir)}/`;
  if (process.platform === 'linux')
    return readdirSync('/proc').some((name) => /^\d+$/.test(name) && folderOf(name).startsWith(below));
  const { stdout, failed } = await execa('/usr/sbin/lsof', ['-w', '-d', 'cwd', '-Fn'], { reject: false });
  return failed || stdout.includes(`\nn${below}`);
}

/** Empty for a process that has just gone, or is another user's. */
function folderOf(pid: string): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}
