-- On a field gateway: its meters, a row for each, so that an edit writes little. The assignment's
-- body then has none. One that the first release stored has them all, until the next change.
CREATE TABLE assigned_meters (
    sort_key TEXT PRIMARY KEY,
    body     BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- The digest of an assignment that its hub sent whole.
ALTER TABLE assignment ADD COLUMN whole_digest BLOB;
