import { NO_PROGRESS } from '../../main/model/run.ts';

/** A whole run as the store holds it, which has ended unless `outcome` is null. */
export function pastRun(id, fields = {}) {
  const { tracker = 'local', item = '1', cost = 1_000_000, unmetered = false, undercounted = false, ...rest } = fields;
  const { runner = 'claude-code', model = 'claude-sonnet-4-6', outcome = 'completed', progress, ...others } = rest;
  const endedAt = outcome === null ? null : (others.endedAt ?? Date.now());
  const branch = `agent/issue-${item}`;
  return {
    harness: 'live',
    route: { runner, model },
    caps: { budgetMicros: 10_000_000, steps: 60, timeoutMs: 7_200_000 },
    complexity: 'medium',
    choices: {},
    continues: null,
    id,
    tracker,
    item,
    title: `Item ${item}`,
    purpose: 'issue',
    billing: 'api',
    folder: `/nonexistent/shop/.git/signalbox/runs/${id}`,
    phase: outcome === null ? 'running' : 'ended',
    cancellation: null,
    ending: null,
    outcome,
    reason: null,
    detail: null,
    publishFailure: null,
    pull: null,
    createdAt: (endedAt ?? Date.now()) - 600_000,
    pruneAt: null,
    progress: { ...NO_PROGRESS, costMicros: cost, unmetered, undercounted, ...progress },
    workspace: {
      path: `/nonexistent/worktrees/shop/issue-${item}-${id}`,
      branch,
      localBranch: branch,
      base: 'main',
      baseSha: 'a'.repeat(40),
      baselineTree: 'b'.repeat(40),
      leaseSha: null,
      resultSha: 'c'.repeat(40),
      kept: false,
      savedRefs: [],
    },
    ...others,
    endedAt,
  };
}

export function pastPull(id, item, state, body = '') {
  const branch = `agent/issue-${item}`;
  return {
    id,
    item,
    state,
    branch,
    headSha: 'c'.repeat(40),
    title: `Item ${item}`,
    body,
    draft: false,
    labels: [],
    url: null,
  };
}

/** Stores runs. One with a `state` gets a pull request in that state, by default with its item's id. */
export function addHistory(store, runs) {
  store.transaction(() => {
    for (const { state, ...fields } of runs) {
      const pull = state ? (fields.pull ?? fields.item ?? '1') : null;
      const { tracker, item } = store.runs.insert((id) => pastRun(id, { ...fields, pull }));
      if (state) store.pulls.put(tracker, pastPull(pull, item, state));
    }
  });
}
