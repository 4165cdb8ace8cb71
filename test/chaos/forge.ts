import { pullsOf } from './work.ts';

/** The forge's CI and Ana, who approves. Each call has them catch up with what has happened. */
export function forgeFolk({ github, diary }, work) {
  const done = new Set();
  const once = (key, act) => done.has(key) || (done.add(key), act());
  const approve = ({ number, headSha }, key) =>
    once(`${headSha} approval ${key}`, () => {
      diary.note('approved', { head: headSha });
      github.review(number, 'ana');
    });

  return () => {
    const open = github.pulls().filter(({ state, draft }) => state === 'open' && !draft);
    for (const { item, kind } of work.items) {
      for (const pull of pullsOf(open, item)) {
        const { number, headSha: head } = pull;
        once(`${head} checks`, () => {
          github.setStatus(number, 'lint');
          github.setStatus(number, 'ci', kind === 'red' ? 'failure' : 'success');
          diary.note('checked', { head, passed: kind !== 'red' });
        });
        // What must not merge lacks one thing alone.
        if (kind === 'rejected') approve(pull, github.statuses(head).length);
        else if (kind === 'unapproved') {
          if (!diary.read().some((entry) => entry.purpose === 'review' && entry.head === head)) approve(pull, 'early');
        } else if (github.statuses(head).at(-1)?.state === 'success') approve(pull, github.statuses(head).length);
      }
    }
  };
}
