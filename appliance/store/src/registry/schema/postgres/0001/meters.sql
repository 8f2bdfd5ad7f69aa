CREATE TABLE meters (
    sort_key TEXT COLLATE "C" PRIMARY KEY,
    ap_title TEXT COLLATE "C" NOT NULL,
    device   BIGINT NOT NULL REFERENCES devices,
    address  TEXT COLLATE "C" NOT NULL,
    serial   TEXT COLLATE "C",
    heard_at BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX meters_by_device ON meters (device, sort_key);
CREATE INDEX meters_by_serial ON meters (lower(serial), sort_key) WHERE serial IS NOT NULL;
CREATE INDEX meters_by_silence ON meters (heard_at, sort_key);

CREATE TABLE meter_counts (
    device BIGINT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    meters BIGINT NOT NULL
);
CREATE VIEW meter_total AS SELECT coalesce(sum(meters), 0)::BIGINT AS meters FROM meter_counts;

CREATE FUNCTION count_meters() RETURNS trigger LANGUAGE plpgsql SET search_path = amphikey AS $$
DECLARE
    gains BIGINT[];
    losses BIGINT[];
BEGIN
    IF TG_OP != 'DELETE' THEN gains := ARRAY(SELECT device FROM added); END IF;
    IF TG_OP != 'INSERT' THEN losses := ARRAY(SELECT device FROM removed); END IF;
    INSERT INTO meter_counts
    SELECT device, sum(step)
    FROM (SELECT unnest(gains), 1 UNION ALL SELECT unnest(losses), -1) AS steps (device, step)
    GROUP BY device HAVING sum(step) != 0
    ON CONFLICT (device) DO UPDATE SET meters = meter_counts.meters + excluded.meters;
    RETURN NULL;
END $$;
CREATE TRIGGER count_added_meters AFTER INSERT ON meters REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION count_meters();
CREATE TRIGGER count_removed_meters AFTER DELETE ON meters REFERENCING OLD TABLE AS removed
    EXECUTE FUNCTION count_meters();
CREATE TRIGGER count_moved_meters AFTER UPDATE ON meters REFERENCING OLD TABLE AS removed NEW TABLE AS added
    EXECUTE FUNCTION count_meters();

CREATE TABLE strangers (
    sort_key  TEXT COLLATE "C" NOT NULL,
    ap_title  TEXT COLLATE "C" NOT NULL,
    is_device BOOLEAN NOT NULL,
    witness   TEXT COLLATE "C" NOT NULL,
    origin    TEXT COLLATE "C",
    first_at  BIGINT NOT NULL,
    last_at   BIGINT NOT NULL,
    PRIMARY KEY (sort_key, is_device, witness)
);
CREATE INDEX strangers_by_witness ON strangers (is_device, witness, last_at);
