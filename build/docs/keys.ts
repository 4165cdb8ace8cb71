import { LEAVES, valueAt, variableName } from '../../main/config/keys.ts';
import { defaultConfig } from '../../main/config/layers.ts';
import { KEY_MEANINGS } from '../../main/model/key-meanings.ts';
import { code, page, prose, table } from './markdown.ts';

/** The reference of config keys. Throws where a key has no meaning, or a meaning has no key. */
export function keysPage(path: string): Promise<string> {
  const described = Object.values(KEY_MEANINGS).flatMap((keys) => Object.keys(keys));
  const unmatched = new Set(described).symmetricDifference(new Set(LEAVES.keys()));
  if (unmatched.size > 0)
    throw new Error(`The schema and main/model/key-meanings.ts differ in ${[...unmatched].join(', ')}.`);

  const defaults = defaultConfig();
  const sections = Object.entries(KEY_MEANINGS).flatMap(([heading, keys]) => {
    const rows = Object.entries(keys).map(([key, [meaning, unset = 'None']]) => {
      const value = valueAt(defaults, key);
      const shown = value === undefined ? unset : code(JSON.stringify(value).replaceAll('","', '", "'));
      return [code(key), typeOf(key), shown, meaning, code(variableName(key))];
    });
    return [`## ${heading}`, table(['Key', 'Type', 'Default', 'Meaning', 'Variable'], rows)];
  });
  return page(path, 'main/config/schema.ts and main/model/key-meanings.ts', [
    '# Config keys',
    "[Configuration](configuration.md) says where a key is set, and which layer wins. A relative path starts at the repository's root.\nA [`kew.toml`](kew.md) has some other defaults.",
    ...sections,
  ]);
}

/** What an error would say was expected, less its advice on how to type it. */
function typeOf(key: string): string {
  const expected = (LEAVES.get(key)?.expected ?? '').replace(/ in quotes|, such as .*/g, '');
  return expected.startsWith('true')
    ? '`true` or `false`'
    : prose(expected).replace(/\{.*\}|"[^"]*"/g, (literal) => code(literal.replaceAll('\\', '')));
}
