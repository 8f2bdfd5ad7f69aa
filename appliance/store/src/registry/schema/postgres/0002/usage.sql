CREATE TABLE device_usage (
    device      BIGINT NOT NULL REFERENCES devices ON DELETE CASCADE,
    month       TEXT COLLATE "C" NOT NULL,
    from_device BIGINT NOT NULL,
    to_device   BIGINT NOT NULL,
    PRIMARY KEY (device, month)
);
CREATE INDEX device_usage_by_month ON device_usage (month);

CREATE TABLE device_budgets (
    device    BIGINT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    megabytes BIGINT NOT NULL
);
