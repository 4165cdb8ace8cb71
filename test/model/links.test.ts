import { expect, test } from 'vitest';
import { webLink } from '../../main/model/links.ts';

test('a web link is passed on in its normal form', () => {
  expect(webLink('HTTPS://Example.test/a b')).toBe('https://example.test/a%20b');
});

test.each(['file:///tmp/a', 'javascript:1', 'mailto:a@example.test', '//example.test', '--flag', ''])(
  '%j is refused',
  (url) => expect(() => webLink(url)).toThrow('Only http and https'),
);
