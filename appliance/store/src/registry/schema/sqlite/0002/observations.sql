-- What observe mode has found under a revision of the policy. `cause` is a rule's number and its
-- effect, or the reason of a real refusal. `meters` has hashes of ApTitles, and `examples` is JSON.
CREATE TABLE observed_findings (
    revision INTEGER NOT NULL,
    cause    TEXT NOT NULL,
    messages INTEGER NOT NULL,
    meters   BLOB NOT NULL,
    examples TEXT NOT NULL,
    PRIMARY KEY (revision, cause)
) STRICT;

-- The estimated bytes of a device's links under that revision: as it ran, and if it were enforced.
CREATE TABLE observed_links (
    revision INTEGER NOT NULL,
    device   INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
    first_at INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    today    INTEGER NOT NULL,
    enforced INTEGER NOT NULL,
    PRIMARY KEY (revision, device)
) STRICT, WITHOUT ROWID;
CREATE INDEX observed_links_by_device ON observed_links (device);
