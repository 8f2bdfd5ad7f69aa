-- The tunnels that are managed at the hub. `port` is that of `listen`, and `allow` has networks
-- with spaces between them.
CREATE TABLE tunnels (
    name      TEXT PRIMARY KEY,
    device    INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
    direction TEXT NOT NULL,
    listen    TEXT NOT NULL,
    port      INTEGER NOT NULL,
    target    TEXT NOT NULL,
    mode      TEXT NOT NULL,
    allow     TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tunnels_by_device ON tunnels (device, name);
CREATE INDEX tunnels_by_port ON tunnels (direction, port);

-- Each connection through a tunnel. It outlasts its tunnel and its device, so it has their names.
-- Times are in microseconds since 1970.
CREATE TABLE tunnel_connections (
    id             INTEGER PRIMARY KEY,
    tunnel         TEXT NOT NULL,
    device         TEXT NOT NULL,
    source         TEXT NOT NULL,
    started_at     INTEGER NOT NULL,
    counted_at     INTEGER NOT NULL,
    is_open        INTEGER NOT NULL,
    client_bytes   INTEGER NOT NULL,
    target_bytes   INTEGER NOT NULL,
    late_datagrams INTEGER NOT NULL,
    failure        TEXT
) STRICT;
CREATE INDEX tunnel_connections_in_order ON tunnel_connections (started_at);
CREATE INDEX tunnel_connections_by_tunnel ON tunnel_connections (tunnel, started_at);
