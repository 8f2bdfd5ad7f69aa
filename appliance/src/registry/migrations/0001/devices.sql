CREATE TABLE devices (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- The last change of each device, removed ones too. A running hub reads only what is new here.
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    device   TEXT NOT NULL UNIQUE
) STRICT;
