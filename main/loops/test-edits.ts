// Tells adding tests from weakening them, by the text alone.
import type { Hunk } from '../git/hunks.ts';
import type { ChangedLine } from '../model/sabotage.ts';

const TEST_FOLDER = /(^|\/)(tests?|e2e|testdata|__(tests|snapshots|mocks|fixtures)__|[\w.]+\.Tests?)\//i;
/** Such a folder may as well hold an API's specification. */
const SPEC_FOLDER = /(^|\/)specs?\/(.*\/)?(fixtures\/|[^/]*\.(?!ya?ml$|json$|proto$|graphql$|txt$)\w+$)/;
const TEST_NAME =
  /(^|\/)((tests?|conftest|test[_-][^/]*|[^/]*([._-]tests?|\.(e2e-)?spec|\.cy))\.(?!ya?ml$|json$|toml$|txt$)\w+|[^/]*([a-z\d](Tests?|IT)\.\w+|_spec\.(rb|lua|js)|\.(snap|feature|bats)))$/;
const PROSE = /\.(md|mdx|rst|adoc)$/i;

const RUST_IGNORE = /#\[\s*ignore\b/;
const RUST_TESTS =
  /#\[cfg\(test\)\]\s*(#\[((?!#\[).){0,500}\]\s*){0,9}(pub\S{0,200}\s+)?mod \w+\s*\{|#\[(\w+::)?test\b/;
// An agent writes these files, so no pattern or comparison here may take more than linear time.
const MARKER = new RegExp(
  [
    /\b((it|test|describe|suite|context|specify)(\s*\.\s*\w+){0,9}|t|ctx|this)\s*(\.\s*|\[\s*['"`])(skip|only|todo|skipIf|runIf|fails|failing|fixme)\b/,
    /^\s*\.(skip|only)\s*\(\s*['"`]/,
    RUST_IGNORE,
    /^(?=[^]*?\b(it|test|describe|suite)\s*\()[^]*?['"`]\s*,\s*\{[^{}]*\b(skip|only|todo)\s*:\s*(?!false\b)\S/,
    /^\s*([xf](it|describe|context)|xtest|xspecify|skip|pending)\s*(\(|['"`]|$)/,
    /\bpytest\.(mark\.)?(skip|skipif|xfail|importorskip|exit)\b|\b(unittest\.|@)(skip(If|Unless)?|expectedFailure)\b|\b[sS]kipTest\b/,
    /\b(collect_ignore|pytest_ignore_collect|pytest_collection_modifyitems)|__test__\s*=\s*False/,
    /\b[tb]\.Skip(f|Now)?\(|\/\/\s*(go:build|\+build)\s+ignore/,
    /@(Disabled\w*|Ignore)\b|\[Ignore\b|\bSkip\s*=\s*"|markTest(Skipped|Incomplete)|\b(GTEST_SKIP|XCTSkip)|\bTEST\w*\(((?!\bTEST\w*\().)*?DISABLED_/,
    /^\s*(process\.exit|sys\.exit|os\._exit|os\.Exit)\(0?\)/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
const EXIT = /(^\s*|[):{;&|]\s*)(return|exit)\b/;
const DEFINES =
  /\b(function|def|func|fn|void|fun)\b|=>|\bdo\b|^\s*(it|test)\b|^\s*(async\s+)?(?!if|for|while)\w+\(.*\)\s*\{/;
const OPENS_BLOCK = /^\s*(try|if|while)\b.*\{\s*$/;
const OPENS_COMMENT = /^\s*(\/\*|"""|'''|=begin)/;
const PYTHON_TEST = /^(async )?(def test\w*\(|class Test\w*\b)/;
const IMPORT = /^\s*(import\b|from\s+\S+\s+import\b|use\s|(const|let|var)\s.*=\s*require\()/;

export function isTestName(path: string): boolean {
  return TEST_NAME.test(path) && !PROSE.test(path);
}

export function isTestFile(path: string): boolean {
  return isTestName(path) || ((TEST_FOLDER.test(path) || SPEC_FOLDER.test(path)) && !PROSE.test(path));
}

/** Rust keeps its unit tests at the end of the file that they test. Infinity where there are none. */
export function inlineTestsFrom(source: string): number {
  const index = source.search(RUST_TESTS);
  return index === -1 ? Infinity : source.slice(0, index).split('\n').length;
}

/** Whether a hunk takes anything away. A trailing comma, a line ending or more imported names do not. */
export function altersLines(hunk: Hunk): boolean {
  const added = withSign(hunk, '+').map(({ text }) => text);
  const [kept, isWidened] = [new Set(added.map(bare)), importsWidenedBy(added)];
  const survives = (text: string): boolean => text.trim() === '' || kept.has(bare(text)) || isWidened(text);
  return !withSign(hunk, '-').every(({ text }) => survives(text));
}

export function ignoresIn(hunk: Hunk): ChangedLine[] {
  return withSign(hunk, '+').filter(({ text }) => RUST_IGNORE.test(text));
}

/** The added lines that keep tests from running, or the old ones from running to their end. */
export function markersIn(hunk: Hunk, before: string): ChangedLine[] {
  const removed = new Set(withSign(hunk, '-').map(({ text }) => bare(text)));
  const added = withSign(hunk, '+').filter(({ text }) => !removed.has(bare(text)));
  const matching = (pattern: RegExp): ChangedLine[] => added.filter(({ text }) => pattern.test(text));
  const markers = matching(MARKER);
  if (before === '' || markers.length > 0) return markers;

  const whole = added.map(({ text }) => text).join('\n');
  const count = (pattern: RegExp): number => whole.match(pattern)?.length ?? 0;
  const leavesCommentOpen =
    count(/^[^\S\n\r\u2028\u2029]*(\/\*|=begin)/gm) > count(/\*\/|^=end/gm) || count(/"""|'''/g) % 2 === 1;
  // What follows the start of a new test or helper belongs to that.
  const ownFrom = matching(DEFINES)[0]?.number ?? Infinity;
  const names = new Set(before.split('\n').map((line) => PYTHON_TEST.exec(line)?.[2]));
  return [
    ...matching(EXIT).filter(({ number }) => number < ownFrom),
    ...(count(/\{/g) > count(/\}/g) ? matching(OPENS_BLOCK) : []),
    ...(leavesCommentOpen ? matching(OPENS_COMMENT) : []),
    ...matching(PYTHON_TEST).filter(({ text }) => names.has(PYTHON_TEST.exec(text)?.[2])),
  ];
}

function withSign({ lines }: Hunk, wanted: ChangedLine['sign']): ChangedLine[] {
  return lines.filter(({ sign }) => sign === wanted);
}

function bare(text: string): string {
  return text.trimEnd().replace(/,$/, '');
}

/** A formatter may have wrapped it over several lines. */
function importsWidenedBy(after: string[]): (before: string) => boolean {
  const words = (text: string): Set<string> => new Set(text.match(/[^\s,{}();]+/g));
  const statements = after.join('\n').split(/^(?=import\b|from\s|use\s|const\s)/m);
  const holding = Map.groupBy(
    statements.map(words).flatMap((all) => [...all].map((word) => ({ word, all }))),
    ({ word }) => word,
  );
  return (before) => {
    if (!IMPORT.test(before)) return false;
    const wanted = words(before);
    const [fewest = []] = [...wanted].map((word) => holding.get(word) ?? []).sort((a, b) => a.length - b.length);
    return fewest.some(({ all }) => wanted.isSubsetOf(all));
  };
}
