-- A token can have the role 'backup'. SQLite changes a check only by making the table anew.
ALTER TABLE api_tokens RENAME TO former_api_tokens;
CREATE TABLE api_tokens (
    name       TEXT NOT NULL PRIMARY KEY,
    digest     BLOB NOT NULL UNIQUE,
    role       TEXT NOT NULL CHECK (role IN ('backup', 'viewer', 'operator', 'admin')),
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
INSERT INTO api_tokens SELECT * FROM former_api_tokens;
DROP TABLE former_api_tokens;
