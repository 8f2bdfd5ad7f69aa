-- The state of each brake that the policy has or had, in JSON.
CREATE TABLE brakes (name TEXT NOT NULL PRIMARY KEY, state TEXT NOT NULL) STRICT;

-- The meters in each brake's count: when each was last commanded, by the brake's own clock, and by whom.
CREATE TABLE brake_counts (
    brake  TEXT NOT NULL,
    meter  TEXT NOT NULL,
    at     INTEGER NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (brake, meter)
) STRICT, WITHOUT ROWID;
CREATE INDEX brake_counts_by_age ON brake_counts (brake, at);
