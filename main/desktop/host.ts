import { createDemo } from '../engine/demo.ts';
import { openEngine, type Engine } from '../engine/engine.ts';
import { problemOf, Refusal, type Problem } from '../model/problem.ts';

export interface HostState {
  /** The root of the open project. */
  root: string | null;
  /** Why the folder named on the command line did not open. */
  problem: Problem | null;
}

interface OpenProject {
  engine: Engine;
  driver: ReturnType<Engine['drive']>;
}

/** The project that the window shows, and its driver. */
export class ProjectHost {
  readonly #env: NodeJS.ProcessEnv;
  readonly #startUp: Promise<Problem | null>;
  #project: OpenProject | null = null;

  constructor(env: NodeJS.ProcessEnv, dir: string | null) {
    this.#env = env;
    this.#startUp = dir === null ? Promise.resolve(null) : this.open(dir).then(() => null, problemOf);
  }

  async state(): Promise<HostState> {
    const problem = await this.#startUp;
    return this.#project === null ? { root: null, problem } : { root: this.#project.engine.root, problem: null };
  }

  engine(): Engine {
    if (this.#project === null) throw new Refusal('No project is open.', 'Open a folder or the demo.');
    return this.#project.engine;
  }

  /** A folder that is refused leaves the open project as it was. */
  async open(dir: string): Promise<void> {
    const engine = await openEngine({ dir, env: this.#env });
    if (engine.root === this.#project?.engine.root) return engine.close();
    await this.#replace({ engine, driver: engine.drive({ scope: 'fleet', command: 'console' }) });
  }

  async openDemo(): Promise<void> {
    await this.open(await createDemo({ env: this.#env }));
  }

  async close(): Promise<void> {
    await this.#startUp;
    await this.#replace(null);
  }

  async #replace(next: OpenProject | null): Promise<void> {
    const former = this.#project;
    this.#project = next;
    try {
      await former?.driver.close();
      former?.engine.close();
    } catch (error) {
      // A project whose folder was deleted cannot be closed, and must not keep the operator from leaving it.
      console.error(`Could not close ${former?.engine.root}: ${problemOf(error).message}`);
    }
  }
}
