export const HOLDS = `
  -- Set for a run that did real work at a known cost: the kind of run that it is a sample of.
  ALTER TABLE runs ADD COLUMN sample_of TEXT GENERATED ALWAYS AS (iif(
    NOT unmetered AND data ->> '$.progress.steps' > 0 AND (outcome IN ('completed', 'no_changes', 'rescued')
      OR data ->> 'reason' IN ('budget', 'cost_anomaly', 'step_cap', 'timeout', 'agent_failed', 'unusable_worktree')),
    json_array(data ->> 'purpose', coalesce(data ->> '$.route.model', data ->> '$.route.runner'), data ->> 'complexity', harness),
    NULL
  )) VIRTUAL;
  CREATE INDEX runs_by_sample ON runs (sample_of, id) WHERE sample_of IS NOT NULL;
`;
