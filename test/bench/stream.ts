import { gate, say, step, SUCCEED, tool } from '../support/script.ts';
import { bareNodeMb, proportionalMb, residentMb, until, withLoop } from './measure.ts';

const TURN = [say('word '.repeat(200)), ...tool('Bash', { command: 'make' }, 'output '.repeat(1250)), step(0)];
/** A turn is 10 kB. */
const turns = (megabytes) => ({ repeat: { times: megabytes * 100, actions: TURN } });

/** The keeper's and the driver's memory in one run, after a tenth of its stream and after all of it. */
export function measureStream(megabytes) {
  return withLoop({ config: { agent: { max_steps: 1e9 } } }, async ({ project, engine, api, pid }) => {
    project.script('1', [turns(megabytes / 10), gate('tenth'), turns(megabytes * 0.9), gate('all'), ...SUCCEED]);
    await api.items.add({ title: 'Talk a lot', ready: true });
    const sample = async (name, steps) => {
      await until(() => engine.store.runs.get('r1')?.progress.steps === steps);
      const { keeper } = project.launches('1')[0];
      const memory = {
        keeperMb: residentMb(keeper),
        engineMb: residentMb(pid),
        keeperPss: proportionalMb(keeper),
        nodePss: await bareNodeMb(proportionalMb),
      };
      project.open(name);
      return memory;
    };
    return { small: await sample('tenth', megabytes * 10), large: await sample('all', megabytes * 100) };
  });
}
