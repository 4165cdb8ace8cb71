import { truncateSync, writeFileSync } from 'node:fs';

export const MB = 2 ** 20;

/** Far more than the heap that these tests have. It takes no room on the disk. */
export function hugeFile(path) {
  writeFileSync(path, '');
  truncateSync(path, 8192 * MB);
  return path;
}

export const many = (length, make) => Array.from({ length }, (_, at) => make(at));
