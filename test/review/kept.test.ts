import { expect, test } from 'vitest';
import { keptPaths } from '../../main/review/conflicts.ts';

test.for(['KEPT: a b.txt', '- **KEPT:** `a b.txt` ', 'Done.\r\nKEPT:\r\n`a b.txt`\r\n'])(
  '%j accepts its path',
  (report) => {
    expect(keptPaths(report)).toEqual(['a b.txt']);
  },
);

test('a mark within a sentence accepts nothing', () => {
  expect(keptPaths('I have not KEPT: a.txt\nKEPT: neither `a.txt` nor `b.txt`')).toEqual([]);
});
