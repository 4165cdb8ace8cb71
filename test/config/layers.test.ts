import { symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LEAVES, variableName } from '../../main/config/keys.ts';
import { ConfigSource, defaultConfig } from '../../main/config/layers.ts';
import { folderWith } from './folder.ts';

function sourceOf(content, { env = {}, overrides = {} } = {}) {
  const source = new ConfigSource(folderWith({}), env, () => overrides);
  if (content !== null) writeFileSync(source.path, content);
  return source;
}

test('a variable beats an override, which beats the file, which beats the default', () => {
  const { config, layers } = sourceOf('[budget]\nper_issue_usd = 1\ndaily_usd = 1\nweekly_usd = 1', {
    overrides: { 'budget.daily_usd': 2, 'budget.weekly_usd': 2 },
    env: { SIGNALBOX_BUDGET_WEEKLY_USD: '3', SIGNALBOX_BUDGET_DAILY_USD: '' },
  }).layered();
  expect(config).toEqual({ ...defaultConfig(), budget: { per_issue_usd: 1, daily_usd: 2, weekly_usd: 3 } });
  expect([...layers.values()]).toEqual(['file', 'override', 'environment']);
});

test('with no file, the defaults apply', () => {
  expect(sourceOf(null).get()).toMatchObject({
    agent: { runner: 'claude-code', max_budget_usd: 10, timeout_minutes: 120, on_no_changes: 'close' },
    parallel: { max_workers: 2 },
    budget: { per_issue_usd: 30, daily_usd: 50, weekly_usd: 200 },
    branches: { prefix: 'agent/issue-' },
  });
});

test('a bad variable is refused by its name', () => {
  const source = sourceOf('', { env: { SIGNALBOX_PARALLEL_MAX_WORKERS: 'many' } });
  expect(() => source.get()).toThrow('SIGNALBOX_PARALLEL_MAX_WORKERS is "many"; expected a whole number above 0.');
});

test('no two keys share a variable', () => {
  expect(new Set([...LEAVES.keys()].map(variableName)).size).toBe(LEAVES.size);
});

test('a byte-order mark and CRLF change nothing', () => {
  const text = '[project]\nname = "店"\n[prompt]\nappend = """\none\ntwo"""\n';
  const config = sourceOf(`\uFEFF${text.replaceAll('\n', '\r\n')}`).get();
  expect(config).toMatchObject({ project: { name: '店' }, prompt: { append: 'one\ntwo' } });
});

test.each([
  ['UTF-16', Buffer.from('\uFEFF[agent]', 'utf16le')],
  ['Latin-1', Buffer.from('# Café', 'latin1')],
  ['UTF-8 with UTF-16 added by PowerShell', Buffer.concat([Buffer.from('# '), Buffer.from('[agent]', 'utf16le')])],
])('a file in %s is refused', (_, bytes) => {
  expect(() => sourceOf(bytes).get()).toThrow('is not UTF-8 text');
});

test('the limit is 1 MB', () => {
  expect(sourceOf('#'.repeat(2 ** 20)).get()).toEqual(defaultConfig());
  expect(() => sourceOf('#'.repeat(2 ** 20 + 1)).get()).toThrow('over the limit of 1 MB for the config');
});

test.each([
  ['/dev/zero', 'over the limit of 1 MB'],
  ['moved.toml', 'there is no such file'],
])('a link to %s is refused', (target, message) => {
  const source = sourceOf(null);
  symlinkSync(target, source.path);
  expect(() => source.get()).toThrow(message);
});

test('an edit applies at once, and a broken one keeps the last good values until it is mended', () => {
  const source = sourceOf('parallel.max_workers = 3');
  const after = (text) => {
    writeFileSync(source.path, text);
    return [source.get().parallel.max_workers, source.peek().problem?.message];
  };
  expect(after('parallel.max_workers = 4')).toEqual([4, undefined]);
  expect(after('parallel.max_workers =')).toEqual([4, expect.stringContaining(':1: not valid TOML')]);
  expect(after('parallel.max_workers = 5\nx = 1')).toEqual([4, expect.stringContaining(':2: unknown key x')]);
  expect(after('parallel.max_workers = 5')).toEqual([5, undefined]);
});

test('a file that is caught empty while it is saved keeps its values, and one that stays empty does not', async () => {
  const source = sourceOf('sandbox.enabled = true');
  source.get();
  writeFileSync(source.path, '');
  expect(source.get().sandbox.enabled).toBe(true);
  await expect.poll(() => source.get().sandbox.enabled).toBe(false);
});

test('a config that was never good has no values', () => {
  expect(sourceOf('[').peek()).toMatchObject({ config: null, problem: { fix: expect.any(String) } });
});

test('a config for another tracker may name any forge', () => {
  expect(sourceOf('tracker.forge = "gitlab"').get().tracker.forge).toBe('gitlab');
});
