-- Recent broadcasts, and what became of each for every meter. `at` is in microseconds since 1970.
CREATE TABLE broadcasts (
    id       TEXT PRIMARY KEY,
    at       INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    summary  TEXT NOT NULL,
    findings TEXT NOT NULL
) STRICT;
