import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readTextFile } from '../../config/text-file.ts';
import { problemOf, Refusal } from '../../model/problem.ts';
import { type Cassette, cassetteSchema } from './format.ts';

export const LIMIT_MB = 64;

type Label = Pick<Cassette, 'purpose' | 'workflow' | 'item'>;

/** The cassettes in a project's `.signalbox/cassettes`. */
export class CassetteShelf {
  readonly dir: string;
  readonly #labels = new Map<string, Label & { modified: number }>();

  constructor(root: string) {
    this.dir = join(root, '.signalbox', 'cassettes');
  }

  /** The path of the item's own cassette, else of one for any item. The prompt plays no part. */
  find({ purpose, workflow, item }: Label): string | null {
    const fitting = this.#names()
      .map((name) => ({ path: join(this.dir, name), ...this.#label(join(this.dir, name)) }))
      .filter((label) => label.purpose === purpose && label.workflow === workflow);
    return (fitting.find((label) => label.item === item) ?? fitting.find((label) => label.item === null))?.path ?? null;
  }

  /** Changes whenever what `find` gives may have. */
  revision(): string {
    const modified = (name: string): unknown => statSync(join(this.dir, name), { throwIfNoEntry: false })?.mtimeMs;
    return JSON.stringify(this.#names().map((name) => [name, modified(name)]));
  }

  #names(): string[] {
    return (existsSync(this.dir) ? readdirSync(this.dir).filter((name) => name.endsWith('.json')) : []).sort();
  }

  #label(path: string): Label {
    const modified = statSync(path).mtimeMs;
    const known = this.#labels.get(path);
    if (known?.modified === modified) return known;
    const { purpose, workflow, item } = readCassette(path);
    this.#labels.set(path, { purpose, workflow, item, modified });
    return { purpose, workflow, item };
  }
}

export function readCassette(path: string): Cassette {
  const text = readTextFile(path, 'cassette', LIMIT_MB);
  try {
    return cassetteSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : problemOf(error).message;
    throw new Refusal(`${path} is not a cassette that this version can play:\n${cause}`, 'Mend it or remove it.');
  }
}
