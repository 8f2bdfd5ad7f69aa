-- A device's trust follows from its keys. It is stored, with its totals, so that a list can be
-- filtered and counted without a look at every device.
CREATE VIEW trust_by_keys AS
SELECT id, (
    SELECT CASE
        WHEN max(state = 'verified') AND max(state = 'pending') THEN 'key-changed'
        WHEN max(state = 'verified') THEN 'verified'
        WHEN max(state = 'pending') OR count(*) = 0 THEN 'unverified'
        ELSE 'revoked'
    END FROM device_keys WHERE device = devices.id
) AS trust FROM devices;

CREATE TRIGGER trust_follows_new_key AFTER INSERT ON device_keys BEGIN
    UPDATE devices SET trust = (SELECT trust FROM trust_by_keys WHERE id = new.device)
    WHERE id = new.device;
END;
CREATE TRIGGER trust_follows_changed_key AFTER UPDATE OF state, device ON device_keys BEGIN
    UPDATE devices SET trust = (SELECT trust FROM trust_by_keys AS t WHERE t.id = devices.id)
    WHERE id IN (old.device, new.device);
END;
CREATE TRIGGER trust_follows_deleted_key AFTER DELETE ON device_keys BEGIN
    UPDATE devices SET trust = (SELECT trust FROM trust_by_keys WHERE id = old.device)
    WHERE id = old.device;
END;

CREATE TABLE trust_totals (
    trust   TEXT PRIMARY KEY,
    devices INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
INSERT INTO trust_totals (trust) VALUES ('unverified'), ('verified'), ('key-changed'), ('revoked');

CREATE TRIGGER totals_follow_new_device AFTER INSERT ON devices BEGIN
    UPDATE trust_totals SET devices = devices + 1 WHERE trust = new.trust;
END;
CREATE TRIGGER totals_follow_trust AFTER UPDATE OF trust ON devices BEGIN
    UPDATE trust_totals SET devices = devices - 1 WHERE trust = old.trust;
    UPDATE trust_totals SET devices = devices + 1 WHERE trust = new.trust;
END;
CREATE TRIGGER totals_follow_deleted_device AFTER DELETE ON devices BEGIN
    UPDATE trust_totals SET devices = devices - 1 WHERE trust = old.trust;
END;
