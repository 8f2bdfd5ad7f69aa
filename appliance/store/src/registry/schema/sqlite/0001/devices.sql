CREATE TABLE devices (
    id    INTEGER PRIMARY KEY,
    name  TEXT NOT NULL UNIQUE,
    -- Kept by the triggers in trust.sql.
    trust TEXT NOT NULL DEFAULT 'unverified'
) STRICT;
CREATE INDEX devices_in_order ON devices (name COLLATE NOCASE, name);
CREATE INDEX devices_by_trust ON devices (trust, name COLLATE NOCASE, name);

-- The last change of each device, removed ones too. A running hub reads only what is new here.
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    device   TEXT NOT NULL UNIQUE
) STRICT;
