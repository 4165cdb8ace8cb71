import type { Project } from '../dispatch/project.ts';
import type { Actor } from '../model/audit.ts';
import { problemOf } from '../model/problem.ts';
import { checkChain, headWitness } from '../store/audit-chain.ts';
import { storeFile } from '../store/connection.ts';
import { DamagedStore, isDamage } from '../store/faults.ts';
import { copyDatabase } from '../store/files.ts';
import { type Destination, writeNewFile } from './new-file.ts';

export interface BackedUp {
  path: string;
  warnings: string[];
}

export async function backUp({ store, record }: Project, actor: Actor, destination: Destination): Promise<BackedUp> {
  const warnings: string[] = [];
  const source = storeFile(store.dir);
  const head = headWitness(store.dir);
  const path = await writeNewFile(store.dir, destination, async (draft) => {
    try {
      copyDatabase(source, draft);
    } catch (cause) {
      throw isDamage(cause) ? new DamagedStore(source, problemOf(cause).message, { cause }) : cause;
    }
    const { flaw } = await checkChain(draft, head ? [head] : []);
    if (flaw) warnings.push(`Its audit log fails verification. ${flaw.message}`);
  });
  try {
    record(actor, 'store.backup', { file: path });
  } catch (error) {
    // A store that takes no more writes is the one most in need of a backup.
    warnings.push(`The backup is whole, but the audit log could not record it. ${problemOf(error).message}`);
  }
  return { path, warnings };
}
