//! The ways to read and change a node. Each checks the role, and each change is audited.

use std::fmt::Display;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_store::registry::{REVOCATION_TIMEOUT, Tables};
use anyhow::{Result, anyhow, bail, ensure};

use super::{Node, audit_chain};

/// An operation's required role and its audit entry. No field may hold a secret.
#[derive(Debug, Clone)]
pub(crate) struct AuditedAction {
    pub needs: UserRole,
    pub action: &'static str,
    pub subject: String,
    pub detail: String,
    pub urgency: Urgency,
}

/// How long a change waits for the registry's write lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    Usual,
    /// A revocation must not time out just because an import holds the lock.
    Revocation,
    /// Gives up quickly: the change is in force already, and can be stored later.
    NoWait,
}

impl AuditedAction {
    pub fn new(needs: UserRole, action: &'static str, subject: impl Display) -> Self {
        Self {
            needs,
            action,
            subject: subject.to_string(),
            detail: String::new(),
            urgency: Urgency::Usual,
        }
    }

    pub fn viewer(action: &'static str, subject: impl Display) -> Self {
        Self::new(UserRole::Viewer, action, subject)
    }

    pub fn operator(action: &'static str, subject: impl Display) -> Self {
        Self::new(UserRole::Operator, action, subject)
    }

    pub fn admin(action: &'static str, subject: impl Display) -> Self {
        Self::new(UserRole::Admin, action, subject)
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }

    pub fn revoking(self) -> Self {
        Self {
            urgency: Urgency::Revocation,
            ..self
        }
    }

    /// Whether the change may deny traffic that a running hub still forwards, or opens a port.
    fn restricts_traffic(&self) -> bool {
        match self.action.split_once('.') {
            Some(
                ("policy" | "tunnel", _) | ("device", "trust") | ("meter", "update" | "remove"),
            ) => true,
            Some(("device" | "key", _)) => self.urgency == Urgency::Revocation,
            _ => false,
        }
    }
}

impl Node {
    /// Fails, with an audit entry, unless the actor has that role or a higher one.
    pub fn require(&mut self, needs: UserRole, action: &'static str, subject: &str) -> Result<()> {
        self.authorise(&AuditedAction::new(needs, action, subject))
    }

    /// As [`require`](Self::require), ahead of the slow part of a change.
    pub(crate) fn authorise(&mut self, audited: &AuditedAction) -> Result<()> {
        let result = self.check_role(audited);
        self.audit_if_refused(audited, result)
    }

    /// Reads the registry with no check of the role.
    pub(crate) fn read<T>(&mut self, work: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        self.registry()?.read(work)
    }

    /// Writes to the registry with no check of the role, and no audit entry.
    pub(crate) fn write<T>(&mut self, work: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        self.registry()?.write(work)
    }

    /// Audits what has been done outside the registry.
    pub(crate) fn record(&mut self, audited: AuditedAction) -> Result<()> {
        self.change(audited, |_, _| Ok(()))
    }

    /// Reads the registry for an actor with that role.
    pub(crate) fn view<T>(
        &mut self,
        needs: UserRole,
        action: &'static str,
        work: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        self.require(needs, action, "")?;
        self.read(work)
    }

    /// Changes the registry and appends to the audit log, both or neither.
    pub(crate) fn change<T>(
        &mut self,
        audited: AuditedAction,
        work: impl FnOnce(&Tables<'_>, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let outcome = self.store(audited.clone(), work)?;
        self.announce(&audited).map(|()| outcome)
    }

    /// Waits for the running node if the change restricts traffic, so that success means it is in
    /// force.
    pub(crate) fn announce(&mut self, audited: &AuditedAction) -> Result<()> {
        let is_of_keys = audited.action.starts_with("key.");
        if audited.restricts_traffic() {
            return self.require_in_force(is_of_keys);
        }
        self.has_changed = true;
        self.has_changed_keys |= is_of_keys;
        Ok(())
    }

    /// As [`change`](Self::change), but does not notify the running node.
    pub(super) fn store<T>(
        &mut self,
        mut audited: AuditedAction,
        work: impl FnOnce(&Tables<'_>, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let actor = self.actor.clone();
        let result = self.check_role(&audited).and_then(|()| {
            self.write_unless_migrated(audited.urgency, |tables| {
                let outcome = work(tables, &mut audited)?;
                // Leave a mark even for changes that no hub caches, so that a rewind is noticed.
                tables.announce();
                audit_chain::append(tables, &actor, &audited)?;
                Ok(outcome)
            })
        });
        if result.is_ok() && (audited.urgency != Urgency::Usual || audited.restricts_traffic()) {
            // A running hub saves the mark too, and raises an alarm if the disk fails.
            let _ = self.save_mark();
        }
        self.audit_if_refused(&audited, result)
    }

    /// Does work outside a transaction, then audits it. If the audit entry cannot be stored, it
    /// goes to the node's log and this fails.
    pub(crate) fn perform<T>(
        &mut self,
        mut audited: AuditedAction,
        work: impl FnOnce(&mut Self, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let result = self.check_role(&audited).and_then(|()| {
            // Do not start if the audit log cannot be written.
            self.write_unless_migrated(audited.urgency, |_| Ok(()))?;
            work(self, &mut audited)
        });
        let outcome = self.audit_if_refused(&audited, result)?;
        let entry = format!(
            "{} {:?} by {:?}",
            audited.action, audited.subject, self.actor.name
        );
        self.store(audited.clone(), |_, _| Ok(()))
            .map_err(|error| {
                tracing::error!("{entry} is missing from the audit log");
                anyhow!("the change was made, but is missing from the audit log: {error:#}")
            })?;
        self.announce(&audited).map(|()| outcome)
    }

    /// Waits for the write lock, even if that takes minutes.
    pub(crate) fn write_revocation<T>(
        &mut self,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let (notify, minutes) = (self.notify, REVOCATION_TIMEOUT.as_secs() / 60);
        let on_delay = || {
            notify(&format!(
                "a revocation is waiting for another change, such as an import, for up to {minutes} minutes; it is not in force yet"
            ));
        };
        self.registry()?.write_with_retries(on_delay, change)
    }

    fn check_role(&self, audited: &AuditedAction) -> Result<()> {
        match self.actor.role {
            Some(_) if self.actor.may(audited.needs) => Ok(()),
            Some(role) => bail!(Refusal::new(
                RefusalKind::Forbidden,
                format!("that takes the {} role, and yours is {role}", audited.needs),
            )),
            None => bail!(Refusal::new(RefusalKind::Unauthenticated, "log in first")),
        }
    }

    pub(crate) fn audit_if_refused<T>(
        &mut self,
        audited: &AuditedAction,
        result: Result<T>,
    ) -> Result<T> {
        // If the registry is unavailable, the audit entry would fail too.
        if let Err(error) = &result
            && Refusal::within(error)
                .is_some_and(|refusal| refusal.kind != RefusalKind::Unavailable)
        {
            self.audit_refusal(audited, &format!("{error:#}"));
        }
        result
    }

    /// Refuses to write to the SQLite file if a migration finished while this waited for the lock.
    pub(crate) fn write_unless_migrated<T>(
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
            Urgency::Usual => self.write(checked),
            Urgency::Revocation => self.write_revocation(checked),
            Urgency::NoWait => self.registry()?.write_promptly(checked),
        }
    }
}
