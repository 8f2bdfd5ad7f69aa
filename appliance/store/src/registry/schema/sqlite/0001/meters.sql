CREATE TABLE meters (
    -- The ApTitle, spelled so that it sorts by the values of its arcs.
    sort_key TEXT PRIMARY KEY,
    ap_title TEXT NOT NULL,
    device   INTEGER NOT NULL REFERENCES devices,
    address  TEXT NOT NULL,
    serial   TEXT COLLATE NOCASE,
    -- Seconds since 1970, or 0 for never.
    heard_at INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX meters_by_device ON meters (device);
CREATE INDEX meters_by_serial ON meters (serial) WHERE serial IS NOT NULL;
CREATE INDEX meters_by_silence ON meters (heard_at);

-- Counts that cost no scan. The triggers keep them.
CREATE TABLE meter_counts (
    device INTEGER PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    meters INTEGER NOT NULL
) STRICT;
CREATE TABLE meter_total (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    meters INTEGER NOT NULL
) STRICT;
INSERT INTO meter_total VALUES (1, 0);

CREATE TRIGGER count_added_meter AFTER INSERT ON meters BEGIN
    INSERT INTO meter_counts VALUES (new.device, 1) ON CONFLICT DO UPDATE SET meters = meters + 1;
    UPDATE meter_total SET meters = meters + 1 WHERE id = 1;
END;
CREATE TRIGGER count_removed_meter AFTER DELETE ON meters BEGIN
    UPDATE meter_counts SET meters = meters - 1 WHERE device = old.device;
    UPDATE meter_total SET meters = meters - 1 WHERE id = 1;
END;
CREATE TRIGGER count_moved_meter AFTER UPDATE OF device ON meters WHEN old.device != new.device BEGIN
    UPDATE meter_counts SET meters = meters - 1 WHERE device = old.device;
    INSERT INTO meter_counts VALUES (new.device, 1) ON CONFLICT DO UPDATE SET meters = meters + 1;
END;

-- Meters that spoke to a device which they are not behind, or were asked for on a listener.
CREATE TABLE strangers (
    sort_key  TEXT NOT NULL,
    ap_title  TEXT NOT NULL,
    is_device INTEGER NOT NULL,
    witness   TEXT NOT NULL,
    origin    TEXT,
    first_at  INTEGER NOT NULL,
    last_at   INTEGER NOT NULL,
    PRIMARY KEY (sort_key, is_device, witness)
) STRICT, WITHOUT ROWID;
CREATE INDEX strangers_by_witness ON strangers (is_device, witness, last_at);
