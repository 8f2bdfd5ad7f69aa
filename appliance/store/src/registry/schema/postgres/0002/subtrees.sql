ALTER TABLE meters
    ADD COLUMN is_subtree    BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN is_adopted    BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN registered_at TEXT COLLATE "C";
CREATE INDEX meters_that_are_subtrees ON meters (sort_key) WHERE is_subtree;
