CREATE TABLE audit (
    sequence BIGINT PRIMARY KEY,
    at       BIGINT NOT NULL,
    actor    TEXT COLLATE "C" NOT NULL,
    origin   TEXT COLLATE "C" NOT NULL,
    action   TEXT COLLATE "C" NOT NULL,
    subject  TEXT COLLATE "C" NOT NULL,
    detail   TEXT COLLATE "C" NOT NULL,
    refused  BOOLEAN NOT NULL,
    link     BIGINT NOT NULL,
    previous BYTEA NOT NULL,
    hash     BYTEA NOT NULL
);
CREATE UNIQUE INDEX audit_chains ON audit (refused, link);
CREATE INDEX audit_by_outcome ON audit (refused, sequence);
CREATE INDEX audit_by_actor ON audit (actor, sequence);
CREATE INDEX refusals_by_actor ON audit (actor, sequence) WHERE refused;
CREATE INDEX audit_by_action ON audit (action, sequence);
CREATE INDEX audit_by_subject ON audit (subject, sequence);

-- The highest sequence number that was ever given out. It has no gaps, as a SEQUENCE would.
CREATE TABLE audit_sequence (seq BIGINT NOT NULL);
INSERT INTO audit_sequence VALUES (0);

CREATE FUNCTION count_audit() RETURNS trigger LANGUAGE plpgsql SET search_path = amphikey AS $$
BEGIN
    UPDATE audit_sequence SET seq = greatest(seq, (SELECT max(sequence) FROM added));
    RETURN NULL;
END $$;
CREATE TRIGGER count_audit AFTER INSERT ON audit REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION count_audit();
