//! Making the schema, and refusing one that this release cannot use.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::types::{Value, ValueRef};

use super::connection::{Connection, STATEMENT_TIMEOUT};
use super::{BEGIN_WRITE, take_lock};

/// Applied in order. `amphikey_format` counts those that a database has had.
const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("../schema/postgres/0001/basics.sql"),
        include_str!("../schema/postgres/0001/audit.sql"),
        include_str!("../schema/postgres/0001/devices.sql"),
        include_str!("../schema/postgres/0001/evidence.sql"),
        include_str!("../schema/postgres/0001/hubs.sql"),
        include_str!("../schema/postgres/0001/keys.sql"),
        include_str!("../schema/postgres/0001/meters.sql"),
        include_str!("../schema/postgres/0001/users.sql"),
    ),
    concat!(
        include_str!("../schema/postgres/0002/backup_tokens.sql"),
        include_str!("../schema/postgres/0002/brakes.sql"),
        include_str!("../schema/postgres/0002/broadcasts.sql"),
        include_str!("../schema/postgres/0002/evidence.sql"),
        include_str!("../schema/postgres/0002/observations.sql"),
        include_str!("../schema/postgres/0002/policy.sql"),
        include_str!("../schema/postgres/0002/recoveries.sql"),
        include_str!("../schema/postgres/0002/release_key.sql"),
        include_str!("../schema/postgres/0002/removed_keys.sql"),
        include_str!("../schema/postgres/0002/rollouts.sql"),
        include_str!("../schema/postgres/0002/subtrees.sql"),
        include_str!("../schema/postgres/0002/tunnels.sql"),
        include_str!("../schema/postgres/0002/usage.sql"),
        include_str!("../schema/postgres/0002/vitals.sql"),
    ),
];

const SURVEY: &str = "
    SELECT current_setting('server_encoding'), count(DISTINCT n.oid), count(c.oid),
           count(*) FILTER (WHERE relname = 'amphikey_format')
    FROM pg_namespace AS n LEFT JOIN pg_class AS c ON relnamespace = n.oid WHERE nspname = 'amphikey'";

/// Brings the schema up to date.
pub(super) fn prepare(connection: &Connection, may_be_new: bool) -> Result<()> {
    match version(connection)? {
        Some(version) if version >= MIGRATIONS.len() => return Ok(()),
        // Treating a database that has lost its tables as new would hide the loss.
        None | Some(0) if !may_be_new => {
            bail!("it holds no registry; check its name, or restore it from a backup")
        }
        _ => {}
    }
    connection.run(BEGIN_WRITE, STATEMENT_TIMEOUT)?;
    take_lock(connection)?;
    // Another hub may have got here first.
    let done = version(connection)?;
    if done.is_none() {
        connection
            .run("CREATE SCHEMA amphikey", STATEMENT_TIMEOUT)
            .context("the user must own the database, or a schema named amphikey in it")?;
    }
    for migration in MIGRATIONS.iter().skip(done.unwrap_or(0)) {
        connection.run(migration, STATEMENT_TIMEOUT)?;
    }
    let latest = ValueRef::Integer(MIGRATIONS.len() as i64);
    connection.execute(
        "UPDATE amphikey_format SET version = greatest(version, ?)",
        &[latest],
    )?;
    connection.run("COMMIT", STATEMENT_TIMEOUT)
}

/// `None` if there is not even an empty schema.
fn version(connection: &Connection) -> Result<Option<usize>> {
    use Value::{Integer, Text};
    let survey = connection.query(SURVEY, &[])?.concat();
    let [
        Text(encoding),
        Integer(schemas),
        Integer(tables),
        Integer(ours),
    ] = &survey[..]
    else {
        bail!("its catalogue is not PostgreSQL's");
    };
    ensure!(
        encoding == "UTF8",
        "its encoding is {encoding}; make one with `createdb --encoding UTF8 --template template0`"
    );
    if *tables == 0 {
        return Ok((*schemas > 0).then_some(0));
    }
    ensure!(
        *ours > 0,
        "its schema amphikey holds another program's tables"
    );
    let found = connection.query("SELECT version, oldest_usable FROM amphikey_format", &[])?;
    let [Integer(version @ 1..), Integer(oldest_usable)] = found.concat()[..] else {
        bail!("its format version is missing; if it is being restored, wait for that to finish");
    };
    ensure!(
        oldest_usable <= MIGRATIONS.len() as i64,
        "its format version {version} needs a later release of amphikey"
    );
    Ok(Some(version as usize))
}
