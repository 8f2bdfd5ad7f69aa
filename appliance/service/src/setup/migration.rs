//! Moving a lone hub's data into PostgreSQL.

use amphikey_model::config;
use amphikey_model::config::Config;
use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_store::files::read_text;

use crate::evidence::copy_all;
use crate::node::audit_chain;
use crate::node::audit_chain::AuditVerdict;
use crate::prelude::*;

#[derive(Debug)]
pub struct Migration {
    /// Copied, read back and compared.
    pub rows: u64,
    /// The same in both databases.
    pub audit: AuditVerdict,
}

/// The configuration is switched last, so after any failure the hub is as it was, and this can
/// be repeated. Nothing is written to the SQLite file.
pub fn migrate(node: &mut Node, url: DatabaseUrl, password: Option<Password>) -> Result<Migration> {
    node.require(UserRole::Admin, "database.migrate", "")?;
    if let Some(present) = &node.hub()?.database {
        bail!(
            Refusal::conflict(format!("this hub's registry is in {present} already"))
                .hint("to move it, use pg_dump, and change `database` in amphikey.toml")
        );
    }
    let folder = node.folder.clone();
    let _stopped = folder.prevent_start()?;
    folder.unlock()?;
    let text = config::with_database(&read_text(&folder.config())?, Some(&url))?;
    let switched = Config::parse(&text)?;

    let mut target = folder.create_registry_in(&url, password.clone())?;
    // Hold the write lock, so that nothing changes between the copy and the switch.
    let migration = node.write(|source| {
        let migration = target.write(|target| copy(source, target))?;
        let age = switched.limits.retention().age;
        copy_all(&folder.evidence(), age, &mut target).context("cannot copy the evidence")?;
        // The mark of an earlier migration would look like a change that this database has lost.
        folder.destroy(&folder.database_mark())?;
        folder.write_config(&text, password.as_ref())?;
        Ok(migration)
    })?;

    (node.config, node.registry) = (switched, Some(target));
    let audited = AuditedAction::admin("database.migrate", url).with_detail(format!(
        "{} rows, up to the head {}",
        migration.rows, migration.audit.head
    ));
    node.change(audited, |_, _| Ok(migration))
        .context("the hub now uses the database, but that is missing from the audit log")
}

fn copy(source: &Tables<'_>, target: &Tables<'_>) -> Result<Migration> {
    ensure!(
        is_expendable(target, source)?,
        Refusal::conflict("that database holds a hub's data, which this would overwrite")
            .hint("name an empty database")
    );
    target.fill_from(source)?;
    let rows = target.require_same_as(source)?;
    let audit = audit_chain::verify(target, None)?;
    ensure!(
        audit == audit_chain::verify(source, None)?,
        "the copy of the audit log differs"
    );
    Ok(Migration { rows, audit })
}

/// Whether it is empty, or holds only what an earlier attempt copied from this hub.
fn is_expendable(target: &Tables<'_>, source: &Tables<'_>) -> Result<bool> {
    let Some(head) = target.audit_head(false)? else {
        return Ok(target.node_keys()?.is_empty());
    };
    let ours = source.audit_rows_after(head.sequence.saturating_sub(1), 1)?;
    Ok(ours.first().is_some_and(|row| row.hash == head.hash))
}
