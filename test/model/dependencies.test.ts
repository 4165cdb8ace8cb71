import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDependencies, withDependencies } from '../../main/model/dependencies.ts';

const parse = (body) => parseDependencies(body, 'acme/shop').join(' ');
const URL = 'https://github.com/acme/shop/issues';

test.each([
  ['Depends on #12, #13', '12 13'],
  ['DEPENDS ON #12 AND #13.', '12 13'],
  ['depends-on: #12/#13 & #012', '12 13'],
  ['\uFEFFBlocked by #12\r\n\r\nDepends upon #13\r\n', '12 13'],
  ['Depends\u00A0on ＃１２、＃１３', '12 13'],
  ['\u001B[1;32mDepends on \u001B[0m#12', '12'],
  ['Depends on #12の完了', '12'],
  ['> ```\n> Depends on #11\n\nDepends on #12', '12'],
  ['- ```\n  Depends on #11\n- Depends on #12', '12'],
  ['    ```\n    Depends on #11\n\nDepends on #12', '12'],
  ['```\n> ```\nDepends on #11\n```\nDepends on #12', '12'],
  ['**Depends on:** _#12_, **#13**', '12 13'],
  ['> - [ ] Blocked on #12', '12'],
  ['| Depends on | #12 |', '12'],
  ['Depends on: 12, 13 and 14', '12 13 14'],
  ['Depends on issue 12 for the schema', '12'],
  ['Depends on GH-12', '12'],
  ['Blocked by: ENG-5', 'ENG-5'],
  ['blocked by: eng-5, eng-6', 'ENG-5 ENG-6'],
  ['Blocked by ENG-5 until it lands', 'ENG-5'],
  ["This depends on #12's schema.", '12'],
  ['It is blocked by #12 and depends on #13', '12 13'],
  ['Depends on #12 depends on #13', '12 13'],
  ['Depends on #12 (the schema, split from #3) and #13', '12 13'],
  ['Depends on #12 for the schema and #13 for the API', '12 13'],
  ['Depends on the new schema (#12)', '12'],
  ['Depends on #12,\n#13 and\n#14\n#15 is unrelated', '12 13 14'],
  [`Depends on ${URL}/12, <${URL}/13#issuecomment-1>.`, '12 13'],
  [`Depends on [the schema](${URL}/12) and [#13](${URL}/13)`, '12 13'],
  ['Blocked by [ENG-5](https://linear.app/acme/issue/ENG-5/schema)', 'ENG-5'],
  ['Depends on Acme/Shop#12, acme/api#12', '12 acme/api#12'],
  ['Depends on https://github.com/acme/api/issues/12', 'acme/api#12'],
  ['## Depends on\n\n- #12\n- [x] Schema: #13\n  which wraps\n1. #14\n\nLater\n- #15', '12 13 14'],
  ['### Blocked by\n\n#12\n\n### Related\n\n- #13', '12'],
  ['<!-- kew:depends 12 13 -->', '12 13'],
  ['<!--SIGNALBOX:DEPENDS #12,\n eng-5-->', '12 ENG-5'],
  ['A stray ` tick. Depends on #12', '12'],
  ['`a` Depends on #12 `b`', '12'],
  ['```\ncode\n```\nDepends on #12', '12'],
  ['```one line```\nDepends on #12', '12'],
  ['- ```\n  code\n  ```\nDepends on #12', '12'],
  ['Write <!-- to open a comment.\nDepends on #12', '12'],
  ['Depends on #12. #13 is another matter.', '12'],
  ['Depends on #12, blocks #13', '12'],
  ['Depends on #12, related to #13', '12'],
  ['Depends on ~~#11~~ #12', '12'],
  ['Depends on:\n#12\n#13 - the API', '12 13'],
  ['## Blocked by\n\n#12\n#13', '12 13'],
  ['Depends on\n- No-op refactor #12\n- See how to log in, #13\n- None other, see #14', '12 13'],
  ['Depends on #12 which adds auth, and #13', '12 13'],
  ['Depends on part 1 (#12)', '12'],
  ['Depends on: 12 (the schema), 13', '12 13'],
  ['Depends on #12, part of #3', '12'],
  ['Follow-up to #3 depends on #12', '12'],
  ['This is blocked by the migration (#12)', '12'],
])('%j names %s', (body, ids) => expect(parse(body)).toBe(ids));

test.each([
  'See #12',
  'Depends on 3 things',
  'Depends on 1.2',
  'Depends on: none (was #12)',
  'Depends on UTF-8',
  'Depends on node-18 support',
  'Depends on whether #12 is real',
  'It depends on the browser, as #12 shows',
  'Unblocked by #12',
  'Not blocked by #12',
  "It isn't blocked by #12",
  'This no longer depends on #12',
  '#13 depends on #12',
  '~~Depends on #12~~',
  'Write `Depends on #12` or ``a ` Depends on #13``',
  'Depends on `#12`',
  '```md\nDepends on #12\n```',
  '~~~\n<!-- kew:depends 12 -->\n~~~',
  '````\n```\nDepends on #12\n```\n````',
  '```\n```js\nDepends on #12\n```',
  '```\nDepends on #12',
  '<!-- For example:\nDepends on #12 -->',
  '### Depends on\n\n_No response_\n\n- #12',
])('%j names none', (body) => expect(parse(body)).toBe(''));

test("the tracker's own links come first, each once", () => {
  const item = { blockedBy: ['7', '12'], body: 'Depends on #12, #13' };
  expect(withDependencies(item, null).dependsOn).toEqual(['7', '12', '13']);
});

test('a line of 200,000 references is read whole', () => {
  expect(parse(`Depends on ${'#1, '.repeat(200_000)}#2`)).toBe('1 2');
});

test('a dependency line is found after any prose, with any line ending, and never in a fence', () => {
  const ids = fc.uniqueArray(fc.integer({ min: 1, max: 99_999 }), { minLength: 1 });
  const prose = fc.string({ unit: 'grapheme' }).filter((text) => !/[`~]/.test(text.normalize('NFKC')));
  const property = fc.property(ids, prose, fc.constantFrom('\n', '\r\n', '\r'), (numbers, text, end) => {
    const line = `Depends on ${numbers.map((id) => `#${id}`).join(', ')}`;
    expect(parse([text, line].join(end))).toBe(numbers.join(' '));
    expect(parse([text, '```', line, '```'].join(end))).toBe('');
  });
  return fc.assert(property, { seed: 1 });
});
