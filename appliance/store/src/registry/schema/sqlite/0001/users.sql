CREATE TABLE users (
    name          TEXT NOT NULL PRIMARY KEY,
    role          TEXT NOT NULL CHECK (role IN ('viewer', 'operator', 'admin')),
    password_hash TEXT NOT NULL,
    -- The TOTP secret is derived from this and a key file, so the registry alone gives no codes.
    totp_salt     BLOB,
    -- The time step of the last code that was taken. No code is taken twice.
    totp_step     INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    last_login_at INTEGER
) STRICT;

-- Here and below, a secret is stored as its SHA-256.
CREATE TABLE logins (
    digest     BLOB NOT NULL PRIMARY KEY,
    user       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX logins_by_user ON logins (user);

-- A one-time link that logs a user in or, with none, creates the first admin.
CREATE TABLE login_links (
    digest     BLOB NOT NULL PRIMARY KEY,
    user       TEXT REFERENCES users ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE api_tokens (
    name       TEXT NOT NULL PRIMARY KEY,
    digest     BLOB NOT NULL UNIQUE,
    role       TEXT NOT NULL CHECK (role IN ('viewer', 'operator', 'admin')),
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
