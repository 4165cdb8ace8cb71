/** The UTC day on which a run ended, counted from 1970. A live run comes after every day. */
export const END_DAY = 'ifnull(ended_at / 86400000, 1000000000)';

// The indexes hold all that the report reads, so that it parses no run's document. The first leads with an expression
// that only the report uses, which keeps the planner from choosing it for admission's queries.
export const SPEND = `
  CREATE INDEX runs_for_spend ON runs (
    ${END_DAY}, harness, tracker, item, outcome, cost, unmetered,
    data ->> 'purpose', data ->> 'pull', data ->> 'billing', data ->> 'complexity',
    data ->> '$.route.runner', data ->> '$.route.model'
  );
  CREATE INDEX pulls_for_spend ON pulls (tracker, id, state);
`;
