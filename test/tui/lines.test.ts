import * as fc from 'fast-check';
import { Text, renderToString } from 'ink';
import { createElement } from 'react';
import { expect, test } from 'vitest';
import { line, rowText, wrap } from '../../main/tui/lines.ts';

const unit = fc.oneof(
  fc.constantFrom(' ', '\t', '\n', '\u001B', 'word', '価', '👩‍💻', '©️', '—', 'é'),
  fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }),
);

test('wrapped text loses nothing, and Ink never has to cut a row of it', () => {
  return fc.assert(
    fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), fc.integer({ min: 10, max: 40 }), (text, columns) => {
      const rows = wrap(line(text), columns).map((row) => row.map((span) => span.text).join(''));
      expect(rows.join('')).toBe(text.replaceAll('\n', ''));
      const drawn = (width) =>
        renderToString(createElement(Text, { wrap: 'truncate-end' }, rows.map(rowText).join('\n')), { columns: width });
      expect(drawn(columns)).toBe(drawn(500));
    }),
    { seed: 18, numRuns: 100 },
  );
});
