import * as fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { parseConfigFile } from '../../main/config/file.ts';
import { scanReport, withoutSuspects } from '../../main/dispatch/secret-scan.ts';
import { parseDependencies } from '../../main/model/dependencies.ts';
import { revealHidden } from '../../main/model/hidden.ts';
import { commandIn } from '../../main/model/holds.ts';
import { formatId, parseReference } from '../../main/model/ids.ts';
import { mentions } from '../../main/model/mention.ts';
import { Refusal } from '../../main/model/problem.ts';
import { suspectsIn } from '../../main/model/secret-shapes.ts';
import { clip, codeBlock, defuse, printable, tail, withoutEscapes } from '../../main/model/text.ts';
import { changesInPatch } from '../../main/runners/edits.ts';
import { forOperator } from '../../main/server/runs/scrub.ts';
import { PARSERS, PROJECT } from './parsers.ts';
import { check, damaged, damageWith, textOf } from './support.ts';

const anyOf = (name, maxLength) => textOf(PARSERS[name].pieces, maxLength).map((text) => text.replaceAll('№', '7'));

/** The text that a CommonMark parser finds outside nodes of these types. */
function wordsOutside(types, node) {
  if (types.includes(node.type)) return ' ';
  return node.value ?? node.children?.map((child) => wordsOutside(types, child)).join(' ') ?? ' ';
}

test('dependency lines count exactly where CommonMark shows them outside code', () => {
  const FENCES = ['```', '````', '~~~', '```js', '~~~ `a`'];
  const code = fc.constantFrom('§', '', ...FENCES, '> ```', '- ```', '    ```', '1. ~~~', '``` a');
  const fenced = fc
    .tuple(fc.constantFrom(...FENCES), fc.array(code, { maxLength: 3 }), fc.boolean())
    .map(([mark, lines, isClosed]) => {
      const bare = /^[`~]+/.exec(mark)[0];
      const inside = lines.filter((line) => !(/^[`~]+$/.test(line) && line.startsWith(bare)));
      return [mark, ...inside, ...(isClosed ? [bare, '§'] : [])];
    });
  const block = fc.oneof(fenced, fc.constantFrom(['§'], ['`§`'], ['``a ` §``'], ['`a` §'], ['Text.']));
  const contained = fc
    .tuple(
      block,
      fc.constantFrom(['', ''], ['> ', '> '], ['- ', '  '], ['12. ', '    '], ['> - ', '>   '], ['- > ', '  > ']),
      fc.boolean(),
    )
    .map(([lines, [first, rest], hasLead]) =>
      [...(hasLead ? ['Text.', ''] : []), ...lines].map((line, at) => (at === 0 ? first : rest) + line).join('\n'),
    );
  const property = fc.property(fc.array(contained, { maxLength: 4 }), (blocks) => {
    let id = 0;
    const body = blocks.join('\n\n').replaceAll('§', () => `Depends on #${(id += 1)}.`);
    const shown = wordsOutside(['code', 'inlineCode'], fromMarkdown(body)).match(/(?<=#)\d+/g) ?? [];
    expect(parseDependencies(body, null), body).toEqual(shown);
  });
  return check(property, 200);
});

test('any body gives ids that it holds, each once, and none once it is fenced', () => {
  const property = fc.property(anyOf('dependency lines'), anyOf('dependency lines'), (before, after) => {
    const body = `${before}Depends on ${after}`;
    const ids = parseDependencies(body, 'acme/shop');
    expect(ids).toEqual([...new Set(ids)]);
    for (const id of ids) {
      expect(parseReference(formatId(id)), id).not.toBeNull();
      expect(body.normalize('NFKC').replaceAll('\u001B[1m', '')).toContain(/[1-9]\d*$|$/.exec(id)[0]);
    }
    expect(parseDependencies(codeBlock(body), null)).toEqual([]);
  });
  return check(property, 300);
});

test('a mention is one that CommonMark shows outside quotes, code and links', () => {
  const property = fc.property(anyOf('mentions', 6), anyOf('mentions', 6), (before, after) => {
    const body = `${before}@box${after}`;
    const words = wordsOutside(['blockquote', 'code', 'inlineCode', 'link', 'image', 'definition'], fromMarkdown(body));
    if (mentions(body, 'box')) expect(words).toContain('@box');
    expect(mentions(`@box\n\n${body}`, 'box')).toBe(true);
    expect(mentions(defuse(body), 'box')).toBe(false);
  });
  return check(property, 150);
});

test('a comment approves only if its first word says so', () => {
  const comment = textOf(['/approve', '/APPROVE', '/deny', 'd', '.', '!', '?', ' ', '\n', '> ', '`', '/', '\u200B'], 4);
  const MEANINGS = new Map(
    ['approve', 'deny'].flatMap((word) => ['', '.', '!'].map((end) => [`/${word}${end}`, word])),
  );
  const property = fc.property(comment, (text) => {
    expect(commandIn(text)).toBe(MEANINGS.get(text.trim().split(/\s/)[0].toLowerCase()) ?? null);
  });
  return check(property, 300);
});

test('every spelling of an id gives that id, and a damaged one an id or nothing', () => {
  const FORMS = ['§', ' #00§ ', 'gh-§', 'acme/shop#§', 'https://a.test/x/acme/shop/pull/§/files?a=1#b', '＃§'];
  const edits = damageWith(PARSERS['ids and commands'].pieces);
  const property = fc.property(fc.bigInt(1n, 10n ** 25n), fc.constantFrom(...FORMS), edits, (id, form, damage) => {
    const typed = form.replace('§', id);
    expect(parseReference(typed).id).toBe(String(id));
    expect(parseReference(damaged(typed, damage))?.id ?? '0').toMatch(/^(0|[1-9]\d*|[A-Z][A-Z\d]*-\d+)$/);
  });
  return check(property, 300);
});

test('cleaned text drives no terminal, is whole where it is cut, and hides nothing unmarked', () => {
  const odd = textOf(
    [...PARSERS['hidden text'].pieces, '\u001B[', '\u001B]', '\u009B', '\u0007', '\u202E', '😀', 'm'],
    20,
  );
  const property = fc.property(odd, fc.nat(20), (text, limit) => {
    for (const shown of [printable(text), forOperator(PROJECT)(text)])
      expect(shown.replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202E]/u);
    expect(clip(text, limit).isWellFormed() && tail(text, limit + 1).isWellFormed()).toBe(true);
    expect(fromMarkdown(codeBlock(text)).children).toMatchObject([{ type: 'code' }]);
    const parts = revealHidden(text);
    const visible = (whole) => whole.replace(/⟦[^]*?⟧|(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]/gu, '');
    expect(visible(parts.map((part) => part.text).join(''))).toBe(visible(text));
    expect(parts.filter(({ hidden, text: part }) => !hidden && /<!--|[\u200B\u202E]/.test(part))).toEqual([]);
  });
  return check(property, 200);
});

test('no part of a secret is left in a blanked text or an excerpt, whatever stands next to it', () => {
  const body = (length) => fc.string({ unit: fc.constantFrom('Q', 'Z'), minLength: length, maxLength: length + 9 });
  const secret = fc.oneof(
    body(36).map((rest) => `ghp_${rest}`),
    body(24).map((rest) => `sk-ant-${rest}`),
    fc.nat(9).map((more) => `glpat-${'Q'.repeat(20 + more)}`),
    fc.constant('known-Secret-1'),
  );
  const gap = fc.constantFrom(' ', '"', '=', ', ', ' and then ', '\0 ', '\n');
  const property = fc.property(fc.array(fc.tuple(secret, gap), { minLength: 1 }), (parts) => {
    const report = parts.flat().join('');
    const findings = scanReport(PROJECT, { progress: { report }, detail: '' });
    expect(new Set(findings.map(({ fingerprint }) => fingerprint)).size).toBe(new Set(parts.map(([one]) => one)).size);
    for (const shown of [withoutSuspects(PROJECT, report), ...findings.map(({ excerpt }) => excerpt)]) {
      expect(shown).toContain('[redacted]');
      expect(shown).not.toMatch(/[QZ]|Secret/);
      expect(suspectsIn(shown, [])).toEqual([]);
    }
  });
  return check(property, 100);
});

test("a patch gives each file's text back", () => {
  const line = textOf(['*** Add File: b', '*** Move to: c', '@@', '+', '-', ' ', 'a', '\r', '\u2028'], 3);
  const file = fc.array(
    line.filter((text) => !text.includes('\n')),
    { minLength: 1, maxLength: 3 },
  );
  const property = fc.property(fc.array(file, { maxLength: 3 }), (files) => {
    const patch = files.flatMap((lines, at) => [`*** Add File: f${at}`, ...lines.map((text) => `+${text}`)]);
    expect(changesInPatch(['*** Begin Patch', ...patch, '*** End Patch'].join('\n'))).toEqual(
      files.map((lines, at) => ({ name: 'write', input: { file_path: `f${at}`, content: lines.join('\n') } })),
    );
  });
  return check(property, 200);
});

test("a header after a carriage return is a file's text", () =>
  expect(changesInPatch('*** Add File: a\n+\r*** Delete File: b')).toEqual([
    { name: 'write', input: { file_path: 'a', content: '\r*** Delete File: b' } },
  ]));

test('colours, links and cursor moves are taken out, and their text stays', () =>
  expect(
    withoutEscapes('\u001B[1;38:5:9ma\u001B(B\u001B]8;;https://a.test\u001B\\b\u001B]8;;\u0007\u009B2K\u001B7c'),
  ).toBe('abc'));

test('a damaged config is read, or refused with its line', () => {
  const CONFIG = `[agent]\nrunner = "command"\ncommand = { argv = ["a"] }\ntimeout_minutes = 5\n[sandbox]\nmax_memory = "512m"
[security]\nblocked_patterns = ["rm * -f", 'regex:^a(b|c)']\nblocked_prefix_patterns = ["make"]\n[commands]\nci = """\nnpm test"""\n`;
  expect(parseConfigFile('a.toml', CONFIG).size).toBe(7);
  const edits = damageWith([
    ...PARSERS.configs.pieces,
    '__proto__',
    'inf',
    'nan',
    '1e999',
    '1979-05-27',
    '9'.repeat(20),
  ]);
  const property = fc.property(edits, (damage) => {
    try {
      parseConfigFile('a.toml', damaged(CONFIG, damage));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      expect(error.message).toMatch(/^a\.toml:\d+: /);
    }
  });
  return check(property, 200);
});
