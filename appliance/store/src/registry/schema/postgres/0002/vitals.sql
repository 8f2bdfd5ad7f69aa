CREATE TABLE device_vitals (
    device    BIGINT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    heard_at  BIGINT NOT NULL,
    software  TEXT COLLATE "C",
    vitals    BYTEA,
    vitals_at BIGINT,
    trouble   TEXT COLLATE "C"
);
CREATE INDEX device_vitals_with_trouble ON device_vitals (vitals_at) WHERE trouble IS NOT NULL;
