CREATE TABLE release_key (
    id   BIGINT PRIMARY KEY CHECK (id = 1),
    spki BYTEA NOT NULL
);
