import { spawn } from 'node:child_process';
import { hasCode } from '../model/problem.ts';
import type { Executor, Exit } from './executor.ts';
import { MARKER_VARIABLE } from './markers.ts';
import { identify } from './process-table.ts';
import { sweep } from './sweep.ts';

export const hostExecutor: Executor = {
  start({ file, args, cwd, env, stdin, marker }) {
    const child = spawn(file, args, {
      cwd,
      env: { ...env, PWD: cwd, [MARKER_VARIABLE]: marker },
      detached: true,
      windowsHide: true,
    });
    const id = child.pid === undefined ? null : identify(child.pid);
    // A program need not read its prompt, and may close the pipe on it.
    child.stdin.on('error', (error) => {
      if (!hasCode(error, 'EPIPE', 'EOF', 'ECONNRESET', 'ENOTCONN', 'ERR_STREAM_DESTROYED')) throw error;
    });
    child.stdin.end(stdin);
    return {
      id,
      stdout: child.stdout,
      stderr: child.stderr,
      exited: new Promise<Exit>((resolve) => {
        child.once('exit', (code, signal) => resolve({ code, signal }));
        child.on('error', (error) => resolve({ unstartable: error.message }));
      }),
      signal: (signal) => void child.kill(signal),
      sweep: (graceMs) =>
        sweep({ marker, roots: id ? [id] : [], sessions: child.pid === undefined ? [] : [child.pid] }, graceMs),
    };
  },
};
