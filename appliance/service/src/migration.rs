//! Moving a lone hub's data into PostgreSQL.

use amphikey_model::config;
use amphikey_model::config::Config;
use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_store::files::read_text;
use amphikey_store::registry::Tables;
use anyhow::{Context, Result, bail, ensure};

use super::{AuditVerdict, AuditedAction, Folder, Node, Urgency, audit, evidence};

#[derive(Debug)]
pub struct Migration {
    /// Copied, read back and compared.
    pub rows: u64,
    /// The same in both databases.
    pub audit: AuditVerdict,
}

impl Node {
    /// The configuration is switched last, so after any failure the hub is as it was, and this can
    /// be repeated. Nothing is written to the SQLite file.
    pub fn migrate(&mut self, url: DatabaseUrl, password: Option<Password>) -> Result<Migration> {
        self.require(UserRole::Admin, "database.migrate", "")?;
        if let Some(present) = &self.hub()?.database {
            bail!(
                Refusal::conflict(format!("this hub's registry is in {present} already"))
                    .hint("to move it, use pg_dump, and change `database` in amphikey.toml")
            );
        }
        let folder = self.folder.clone();
        let _stopped = folder.keep_stopped()?;
        folder.unlock()?;
        let text = config::with_database(&read_text(&folder.config())?, Some(&url))?;
        let switched = Config::parse(&text)?;

        let mut target = folder.create_registry_in(&url, password.clone())?;
        // As a writer, so that no command changes the file between the copy and the switch.
        let migration = self.registry()?.write(|source| {
            let migration = target.write(|target| copy(source, target))?;
            let age = switched.limits.retention().age;
            evidence::copy_all(&folder.evidence(), age, &mut target)
                .context("cannot copy the evidence")?;
            // That of an earlier migration would look like a change that this database has lost.
            folder.destroy(&folder.database_mark())?;
            folder.write_config(&text, password.as_ref())?;
            Ok(migration)
        })?;

        (self.config, self.registry) = (switched, Some(target));
        let mut audited = AuditedAction::new(UserRole::Admin, "database.migrate", url);
        audited.detail = format!(
            "{} rows, up to the head {}",
            migration.rows, migration.audit.head
        );
        self.change(audited, |_, _| Ok(migration))
            .context("the hub now uses the database, but that is missing from the audit log")
    }

    /// A command that began before a migration may get its turn at the SQLite file after it, when
    /// nothing will read that again.
    pub(super) fn write_unless_migrated<T>(
        &mut self,
        urgency: Urgency,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let (folder, may_have_moved) = (self.folder.clone(), self.is_lone_hub());
        let checked = |tables: &Tables<'_>| {
            ensure!(
                !(may_have_moved && folder.config_with_database().is_some()),
                Refusal::unavailable(
                    "nothing was changed, since amphikey.toml now names a database; try again"
                )
            );
            change(tables)
        };
        match urgency {
            Urgency::Usual => self.registry()?.write(checked),
            Urgency::Revocation => self.write_revocation(checked),
            Urgency::Prompt => self.registry()?.write_promptly(checked),
        }
    }

    /// For a process that may run through a migration, after which the SQLite file never changes.
    pub(super) fn follow_migration(&mut self) {
        if self.is_lone_hub()
            && let Some(config) = self.folder.config_with_database()
        {
            tracing::info!("the registry has moved to PostgreSQL, and is followed there");
            (self.config, self.registry) = (config, None);
        }
    }

    fn is_lone_hub(&self) -> bool {
        self.hub().is_ok_and(|hub| hub.database.is_none())
    }
}

impl Folder {
    fn config_with_database(&self) -> Option<Config> {
        let config = self.load_config().ok();
        config.filter(|config| config.role.database().is_some())
    }
}

fn copy(source: &Tables<'_>, target: &Tables<'_>) -> Result<Migration> {
    ensure!(
        is_expendable(target, source)?,
        Refusal::conflict("that database holds a hub's data, which this would overwrite")
            .hint("name an empty database")
    );
    target.fill_from(source)?;
    let rows = target.require_same_as(source)?;
    let audit = audit::verify(target, None)?;
    ensure!(
        audit == audit::verify(source, None)?,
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
