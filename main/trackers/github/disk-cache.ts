import { createHmac, randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { hasCode } from '../../model/problem.ts';

const SEAL_BYTES = 32;
/** What a small file counts as, which bounds their number too. */
const LEAST_BYTES = 16 * 1024;

/**
 * JSON by key, for any number of processes: a file for each, put in place whole. A file is named and sealed with a
 * secret, so that another credential's, a damaged one and an edited one are all misses. So is any failure of the disk, since
 * all of it can be asked for again.
 */
export class DiskCache {
  /** Whether its last write found no room. */
  isFull = false;
  readonly #dir: string;
  readonly #maxBytes: number;
  #unsweptBytes = Infinity;

  constructor(dir: string, maxBytes = 128 * 1024 * 1024) {
    this.#dir = dir;
    this.#maxBytes = maxBytes;
  }

  get(secret: string, key: string): unknown {
    const file = this.#fileOf(secret, key);
    try {
      const bytes = readFileSync(file);
      const packed = bytes.subarray(SEAL_BYTES);
      if (!seal(secret, key, packed).equals(bytes.subarray(0, SEAL_BYTES))) return undefined;
      utimesSync(file, new Date(), new Date());
      return JSON.parse(gunzipSync(packed).toString());
    } catch {
      return undefined;
    }
  }

  /** False where it was not kept, as a value that quotes the token never is. */
  set(secret: string, key: string, value: unknown, token = secret): boolean {
    // A private repository's description comes with a credential of its own.
    const json = JSON.stringify(value).replaceAll(/"temp_clone_token":"[^"]*"/g, '"temp_clone_token":""');
    if (json.includes(token)) return false;
    const packed = gzipSync(json, { level: 1 });
    const draft = join(this.#dir, randomUUID());
    try {
      // Not its parents, which would bring back a project that has been deleted.
      if (!existsSync(this.#dir)) mkdirSync(this.#dir, { mode: 0o700 });
      this.#makeRoom(packed.length);
      writeFileSync(draft, Buffer.concat([seal(secret, key, packed), packed]), { mode: 0o600 });
      renameSync(draft, this.#fileOf(secret, key));
      this.isFull = false;
      return true;
    } catch (error) {
      this.isFull = hasCode(error, 'ENOSPC', 'EDQUOT');
      return false;
    }
  }

  /** Looks at a process's first write and now and then after it. Those used longest ago go, abandoned drafts too. */
  #makeRoom(bytes: number): void {
    const slack = this.#maxBytes / 8;
    this.#unsweptBytes += Math.max(bytes, LEAST_BYTES);
    if (this.#unsweptBytes <= slack) return;
    this.#unsweptBytes = Math.max(bytes, LEAST_BYTES);
    const files = readdirSync(this.#dir).flatMap((name) => {
      const stats = statSync(join(this.#dir, name), { throwIfNoEntry: false });
      return stats?.isFile() ? { name, size: stats.size, usedAt: stats.mtimeMs } : [];
    });
    let room = this.#maxBytes - Math.max(slack, bytes);
    for (const { name, size } of files.sort((a, b) => b.usedAt - a.usedAt)) {
      room -= Math.max(size, LEAST_BYTES);
      if (room < 0) rmSync(join(this.#dir, name), { force: true });
    }
  }

  #fileOf(secret: string, key: string): string {
    return join(this.#dir, createHmac('sha256', secret).update(key).digest('hex'));
  }
}

function seal(secret: string, key: string, packed: Buffer): Buffer {
  return createHmac('sha256', secret).update(`${key}\0`).update(packed).digest();
}
