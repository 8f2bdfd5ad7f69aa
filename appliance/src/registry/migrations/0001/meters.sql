CREATE TABLE meters (
    ap_title TEXT PRIMARY KEY,
    device   INTEGER NOT NULL REFERENCES devices,
    address  TEXT NOT NULL,
    serial   TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX meters_by_device ON meters (device);
