-- What a device last said of itself. The times are the hub's, in Unix milliseconds.
CREATE TABLE device_vitals (
    device    INTEGER PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    heard_at  INTEGER NOT NULL,
    software  TEXT,
    vitals    BLOB,
    vitals_at INTEGER,
    -- What in those vitals needs an operator.
    trouble   TEXT
) STRICT;
CREATE INDEX device_vitals_with_trouble ON device_vitals (vitals_at) WHERE trouble IS NOT NULL;
