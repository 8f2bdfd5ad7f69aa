-- What lies below it are meters of their own, and not branches of one meter.
ALTER TABLE meters ADD COLUMN is_subtree INTEGER NOT NULL DEFAULT 0;
-- It has registered inside a subtree, and goes wherever that does.
ALTER TABLE meters ADD COLUMN is_adopted INTEGER NOT NULL DEFAULT 0;
-- Outside any subtree, the address at which it has registered, if that is another.
ALTER TABLE meters ADD COLUMN registered_at TEXT;
CREATE INDEX meters_that_are_subtrees ON meters (sort_key) WHERE is_subtree;
