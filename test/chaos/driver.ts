import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CLI } from '../support/project.ts';
import { now } from './diary.ts';

/** Keeps `run --loop` going, as a service manager would. */
export function superviseDriver({ dir, root, env, clockEnv, diary }, random) {
  const driver = { child: null, isDriving: false, starts: 0, fullDisks: 0 };
  let isWanted = true;

  async function runOnce() {
    const child = spawn(process.execPath, [CLI, 'run', '--loop'], {
      cwd: root,
      env: { ...env, ...clockEnv },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    Object.assign(driver, { child, starts: driver.starts + 1 });
    let said = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      appendFileSync(join(dir, 'driver.log'), text.replace(/^(?=.)/gm, `${Math.round(now())} `));
      if (/disk is full|no space left/i.test(text)) driver.fullDisks += 1;
      said = (said + text).slice(-2000);
      driver.isDriving ||= /Driving the queue|Waiting to take over/.test(said);
    });
    const [code, signal] = await once(child, 'close');
    // It may refuse to start while the tracker or the disk is at fault. Once it drives, it has to outlast both.
    if (!child.killed) diary.note(driver.isDriving ? 'driver fell' : 'driver refused', { code, signal, said });
    driver.isDriving = false;
  }

  const supervising = (async () => {
    while (isWanted) await runOnce().then(() => delay(random.between(0, 700)));
  })();

  return Object.assign(driver, {
    end() {
      isWanted = false;
      driver.child.kill('SIGKILL');
      return supervising;
    },
  });
}
