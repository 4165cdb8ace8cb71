import { expect, test } from 'vitest';
import { revealHidden } from '../../main/model/hidden.ts';

const tags = (text) => Array.from(text, (letter) => String.fromCodePoint(0xe0000 + letter.codePointAt(0))).join('');
const marked = (text) =>
  revealHidden(text)
    .map((part) => (part.hidden ? `«${part.text}»` : part.text))
    .join('');

test.each([
  ['a < b and c > d, in 日本語', 'a < b and c > d, in 日本語'],
  ['a<!-- b\nc -->d', 'a«<!-- b\nc -->»d'],
  ['a\n<!-- never\nclosed', 'a\n«<!-- never\nclosed»'],
  ['<details><summary>Log</summary>\nb</details>c', '«<details><summary>Log</summary>\nb</details>»c'],
  ['<img alt="b" src="c">', '«<img alt="b" src="c">»'],
  ['a\n[//]: # (b)\nc', 'a\n«[//]: # (b)»\nc'],
  ['![b](c.png) [d](e "f")', '«![b]»(c.png) [d](e« "f"»)'],
  ['```js do this\nb\n```', '```js« do this»\nb\n```'],
  ['a\u200Bb\u202Ec\u001B', 'a«⟦U+200B⟧»b«⟦U+202E⟧»c«⟦U+001B⟧»'],
  [`a${tags('run it')}`, 'a«⟦run it⟧»'],
])('%j is shown as %j', (text, shown) => expect(marked(text)).toBe(shown));

test.each(['<a', '![', '](', ' ', '[', '`', '](x "'])('a megabyte of %j is read whole', (piece) => {
  const text = piece.repeat(2 ** 20 / piece.length);
  expect(
    revealHidden(text)
      .map((part) => part.text)
      .join(''),
  ).toBe(text);
});
