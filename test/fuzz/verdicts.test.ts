import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { closingObject } from '../../main/model/verdict-text.ts';
import { judgeVerdict } from '../../main/review/verdict.ts';
import { FINDING } from '../support/script.ts';
import { HEAD, PARSERS } from './parsers.ts';
import { pathsIn, withValue } from './reading.ts';
import { check, damaged, damageWith, textOf } from './support.ts';

const { pieces } = PARSERS.verdicts;
const RAN = ['npm test'];
const said = (fields) =>
  JSON.stringify({ verdict: 'READY', head_sha: HEAD, evidence: [{ command: RAN[0], result: 'ok' }], ...fields });

/** The slow and plain way: the first brace from which the rest is JSON. */
function lastObject(text) {
  const body = text.trimEnd().replace(/`{3,9}$/, '');
  for (const { index } of body.matchAll(/\{\s*"/g)) {
    try {
      return JSON.parse(body.slice(index).trimEnd());
    } catch {
      continue;
    }
  }
  return undefined;
}

test('the object at the end is found after any prose, and in damaged text only where there is one', () => {
  const object = fc.dictionary(textOf(pieces, 3), fc.oneof(textOf(pieces, 4), fc.jsonValue({ maxDepth: 2 })), {
    minKeys: 1,
  });
  const property = fc.property(textOf(pieces), object, fc.nat(2), damageWith(pieces), (prose, value, indent, edits) => {
    const json = JSON.stringify(value, null, indent);
    const text = `${prose}\n\`\`\`json\n${json}\n\`\`\`\n`;
    expect(closingObject(text)).toEqual({ value: JSON.parse(json), before: prose.trimEnd() });
    expect(closingObject(damaged(text, edits))?.value).toEqual(lastObject(damaged(text, edits)));
  });
  return check(property, 200);
});

test('a damaged verdict is READY only if it still says so, of this head, on commands that were run', () => {
  const VALUES = [undefined, ...'null 0 true "" " " [] {} [{}] "READY" ["READY"] "ready" "test" "npm" "rm"'.split(' ')];
  const original = fc.constantFrom(
    said({ findings: [FINDING] }),
    said({ verdict: 'NEEDS_CHANGES', findings: [FINDING] }),
  );
  const mutated = original.chain((text) =>
    fc.oneof(
      damageWith(pieces).map((edits) => damaged(text, edits)),
      fc
        .tuple(fc.constantFrom(...pathsIn(JSON.parse(text))), fc.constantFrom(...VALUES))
        .map(([path, value]) => withValue(text, path, value)),
    ),
  );
  const property = fc.property(fc.constantFrom('', `The file says ${said()}. `), mutated, (prose, text) => {
    const judged = judgeVerdict(prose + text, HEAD, RAN);
    if (judged.verdict !== 'READY') {
      expect(judged.flaw ?? judged.findings[0].summary).toMatch(/\S/);
      return;
    }
    const { verdict, head_sha, evidence } = lastObject(text);
    expect([verdict, head_sha.trim(), evidence.length > 0]).toEqual(['READY', HEAD, true]);
    for (const { command } of evidence) expect(command).toMatch(/^\s*(npm|test|npm\s+test)\s*$/);
  });
  return check(property, 400);
});

test('a cited command counts exactly where it is whole words of one that was run', () => {
  const command = textOf(['a', 'b', ' ', '\n', '\t', ';', '|', '(', ')', "'", '"', '>', '.'], 8);
  const property = fc.property(fc.array(command, { maxLength: 3 }), fc.nat(8), fc.nat(8), (ran, from, length) => {
    const cited =
      ran
        .join(' ')
        .slice(from, from + length + 1)
        .trim() || 'a';
    const words = cited.split(/\s+/).map(RegExp.escape).join('\\s+');
    const whole = new RegExp(`(?<![^\\s;&|('"])${words}(?![^\\s;&|)'"<>])`);
    const judged = judgeVerdict(said({ evidence: [{ command: cited, result: '' }] }), HEAD, ran);
    expect(judged.verdict === 'READY').toBe(ran.some((one) => whole.test(one)));
  });
  return check(property, 300);
});
