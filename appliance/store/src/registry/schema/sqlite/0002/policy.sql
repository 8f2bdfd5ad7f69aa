-- In format 1 a deny rule stopped only what it plainly named. Such a text is migrated as it is read.
ALTER TABLE policies ADD COLUMN format INTEGER NOT NULL DEFAULT 1;

-- A user's draft, and the revision that it began from.
CREATE TABLE policy_drafts (
    author TEXT NOT NULL PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    base   INTEGER NOT NULL,
    toml   TEXT NOT NULL
) STRICT;

-- Where a meter was when it was last removed. Adding it elsewhere counts as a move.
CREATE TABLE removed_meters (
    sort_key TEXT NOT NULL PRIMARY KEY,
    ap_title TEXT NOT NULL,
    device   INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE
) STRICT;
