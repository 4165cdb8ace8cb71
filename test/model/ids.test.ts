import { expect, test } from 'vitest';
import { compareIds, formatId, parseId } from '../../main/model/ids.ts';

test.each([
  '12',
  ' #12\r\n',
  '012',
  '＃１２',
  'gh-12',
  'Acme/Shop#12',
  'https://github.com/acme/shop/issues/12',
  'https://github.com/acme/shop/pull/12/files?w=1',
  'http://git.example:3000/forge/acme/shop/issues/12#issuecomment-4',
])('%j is item 12', (typed) => expect(parseId(typed, 'acme/shop')).toBe('12'));

test.each(['', '#', '-1', '1.0', '1e3', '12 13', '../12', 'https://github.com/acme/shop'])('%j is no id', (typed) => {
  expect(() => parseId(typed, 'acme/shop')).toThrow('is not an id');
});

test('an item of another repository is not taken for one of this', () => {
  expect(() => parseId('https://github.com/acme/api/issues/12', 'acme/shop')).toThrow('is in acme/api');
});

test('keys are upper case, and only numbers get a hash', () => {
  expect(['eng-5', '12'].map((typed) => formatId(parseId(typed, null)))).toEqual(['ENG-5', '#12']);
});

test('ids sort by number', () => {
  expect(['10', '9', '100', '11'].sort(compareIds)).toEqual(['9', '10', '11', '100']);
});
