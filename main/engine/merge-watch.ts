import type { Context } from '../dispatch/project.ts';

export class MergeWatch {
  async advance(_context: Context): Promise<void> {}
}
