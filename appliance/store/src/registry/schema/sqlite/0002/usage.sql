-- The bytes that a device's links have carried in a month, such as '2026-01', in UTC.
CREATE TABLE device_usage (
    device      INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
    month       TEXT NOT NULL,
    from_device INTEGER NOT NULL,
    to_device   INTEGER NOT NULL,
    PRIMARY KEY (device, month)
) STRICT, WITHOUT ROWID;
CREATE INDEX device_usage_by_month ON device_usage (month);

-- A device's own monthly budget, in place of the hub's. 0 is no limit.
CREATE TABLE device_budgets (
    device    INTEGER PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    megabytes INTEGER NOT NULL
) STRICT;
