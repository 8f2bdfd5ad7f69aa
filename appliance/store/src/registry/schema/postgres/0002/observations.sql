CREATE TABLE observed_findings (
    revision BIGINT NOT NULL,
    cause    TEXT COLLATE "C" NOT NULL,
    messages BIGINT NOT NULL,
    meters   BYTEA NOT NULL,
    examples TEXT NOT NULL,
    PRIMARY KEY (revision, cause)
);

CREATE TABLE observed_links (
    revision BIGINT NOT NULL,
    device   BIGINT NOT NULL REFERENCES devices ON DELETE CASCADE,
    first_at BIGINT NOT NULL,
    messages BIGINT NOT NULL,
    today    BIGINT NOT NULL,
    enforced BIGINT NOT NULL,
    PRIMARY KEY (revision, device)
);
CREATE INDEX observed_links_by_device ON observed_links (device);
