import { expect, test } from 'vitest';
import { editOf, subjectOf } from '../../renderer/run/tool-call.ts';
import { plainText } from '../../renderer/ui/plain-text.ts';

test('an edit counts only the lines that differ', () => {
  const edit = editOf({ name: 'Edit', input: { old_string: 'a\nb\nc', new_string: 'a\nB\n++b\nc' } });
  expect(edit).toMatchObject({ added: 2, removed: 1 });
  expect(edit.patch).toContain(' a\n-b\n+B\n+++b\n c');
});

test('a write adds all of its lines', () => {
  expect(editOf({ name: 'Write', input: { content: 'a\nb\n' } })).toMatchObject({ added: 2, removed: 0 });
});

test('a call with unexpected input is no edit', () => {
  expect(editOf({ name: 'Edit', input: { old_string: 3 } })).toBeNull();
  expect(editOf({ name: 'Bash', input: { content: 'a' } })).toBeNull();
});

test('a subject is one line, with paths from the worktree', () => {
  expect(subjectOf({ input: { command: 'cat /w/a.ts\n  /w/b.ts' } }, '/w')).toBe('cat a.ts b.ts');
});

test('terminal colours are dropped', () => {
  expect(plainText('\u001B[1;31mFAIL\u001B[0m a[0m')).toBe('FAIL a[0m');
});
