export const GATE = `
  CREATE TABLE pull_decisions (
    tracker TEXT NOT NULL,
    pull TEXT NOT NULL,
    data TEXT NOT NULL,
    ordered_at INTEGER GENERATED ALWAYS AS (data ->> '$.order.at') STORED,
    PRIMARY KEY (tracker, pull)
  ) STRICT;
  CREATE INDEX pull_orders ON pull_decisions (tracker, ordered_at) WHERE ordered_at IS NOT NULL;
`;
