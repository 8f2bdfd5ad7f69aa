-- On a hub: the public key that packages must be signed with.
CREATE TABLE release_key (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    spki BLOB NOT NULL
) STRICT;
