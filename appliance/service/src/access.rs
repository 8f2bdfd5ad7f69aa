//! Who is acting, what they may do, and the audit entry that each change leaves.

use std::fmt::Display;
use std::net::IpAddr;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_store::registry::{REVOCATION_WAIT, Tables};
use anyhow::{Result, anyhow, bail};

use super::{Node, audit};
use crate::control::Question;

#[derive(Debug, Clone)]
pub struct Actor {
    /// As the audit log has it: `user:NAME`, `token:NAME`, `local:ACCOUNT`, `node` or `stranger`.
    pub name: String,
    /// `None` until credentials have been checked.
    pub role: Option<UserRole>,
    /// An address, or the part of this machine that acts.
    pub origin: String,
}

/// An operation, as the audit log will have it. No field may hold a secret.
#[derive(Debug, Clone)]
pub(super) struct AuditedAction {
    pub needs: UserRole,
    pub action: &'static str,
    pub subject: String,
    pub detail: String,
    pub urgency: Urgency,
}

/// How long a change waits for its turn at the registry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    Usual,
    /// It takes trust away, and so must not fail for want of a turn while an import has one.
    Revocation,
    /// It is in force already, and can be stored later.
    Prompt,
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

    pub fn revoking(self) -> Self {
        Self {
            urgency: Urgency::Revocation,
            ..self
        }
    }

    /// Whether it may stop traffic that a running hub lets through until it knows.
    fn restricts_traffic(&self) -> bool {
        match self.action.split_once('.') {
            Some(("policy", _) | ("device", "trust") | ("meter", "update" | "remove")) => true,
            Some(("device" | "key", _)) => self.urgency == Urgency::Revocation,
            _ => false,
        }
    }
}

impl Actor {
    /// Whoever runs this process. The name is what the environment claims.
    pub fn local() -> Self {
        let account = ["SUDO_USER", "USER", "LOGNAME"]
            .into_iter()
            .find_map(|variable| std::env::var(variable).ok().filter(|name| !name.is_empty()))
            .unwrap_or_else(|| rustix::process::getuid().as_raw().to_string());
        Self {
            name: format!("local:{account}"),
            role: Some(UserRole::Admin),
            origin: "command line".into(),
        }
    }

    /// The running node, when it completes what a person has started.
    pub fn node() -> Self {
        Self {
            name: "node".into(),
            role: Some(UserRole::Admin),
            origin: "this node".into(),
        }
    }

    /// Whoever has proved an enrolment token. It has no role, so its refusals are rationed.
    pub fn enrolling(origin: String) -> Self {
        Self {
            name: audit::STRANGER.into(),
            role: None,
            origin,
        }
    }

    pub fn stranger(address: IpAddr) -> Self {
        Self {
            name: audit::STRANGER.into(),
            role: None,
            origin: address.to_canonical().to_string(),
        }
    }

    pub(super) fn is_local(&self) -> bool {
        self.name.starts_with("local:")
    }

    pub fn may(&self, needed: UserRole) -> bool {
        match needed {
            UserRole::Backup => matches!(self.role, Some(UserRole::Backup | UserRole::Admin)),
            _ => self.role >= Some(needed),
        }
    }
}

impl Node {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn act_for(&mut self, actor: Actor) {
        self.actor = actor;
    }

    /// Fails, with an audit entry, unless the actor has that role or a higher one.
    pub fn require(&mut self, needs: UserRole, action: &'static str, subject: &str) -> Result<()> {
        let audited = AuditedAction::new(needs, action, subject);
        let result = self.authorise(&audited);
        self.audit_if_refused(&audited, result)
    }

    /// Reads the registry for an actor with that role.
    pub(super) fn view<T>(
        &mut self,
        needs: UserRole,
        action: &'static str,
        work: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        self.require(needs, action, "")?;
        self.registry()?.read(work)
    }

    /// Changes the registry and appends to the audit log, both or neither.
    pub(super) fn change<T>(
        &mut self,
        audited: AuditedAction,
        work: impl FnOnce(&Tables<'_>, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let outcome = self.store(audited.clone(), work)?;
        self.announce(&audited).map(|()| outcome)
    }

    /// Nobody may be told that traffic is stopped while it still flows.
    fn announce(&mut self, audited: &AuditedAction) -> Result<()> {
        let is_of_keys = audited.action.starts_with("key.");
        match (audited.restricts_traffic(), is_of_keys) {
            (true, true) => self.require_in_force(Question::CatchUp),
            (true, false) => self.require_in_force(Question::FollowRegistry),
            (false, _) => {
                self.has_changed = true;
                self.has_changed_keys |= is_of_keys;
                Ok(())
            }
        }
    }

    /// As [`change`](Self::change), but a running node is left to find out.
    pub(super) fn store<T>(
        &mut self,
        mut audited: AuditedAction,
        work: impl FnOnce(&Tables<'_>, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let actor = self.actor.clone();
        let result = self.authorise(&audited).and_then(|()| {
            self.write_unless_migrated(audited.urgency, |tables| {
                let outcome = work(tables, &mut audited)?;
                // Even what no hub keeps a copy of, such as a revoked token, must not be lost unseen.
                tables.announce();
                audit::append(tables, &actor, &audited, None)?;
                Ok(outcome)
            })
        });
        if result.is_ok() && (audited.urgency != Urgency::Usual || audited.restricts_traffic()) {
            // A running hub does this too, and has an alarm for a disk that fails.
            let _ = self.keep_mark();
        }
        self.audit_if_refused(&audited, result)
    }

    /// Does work that is not one transaction, and audits it afterwards. If that fails, so does this,
    /// and the node's log gets the entry.
    pub(super) fn perform<T>(
        &mut self,
        mut audited: AuditedAction,
        work: impl FnOnce(&mut Self, &mut AuditedAction) -> Result<T>,
    ) -> Result<T> {
        let result = self.authorise(&audited).and_then(|()| {
            // Nothing is begun while it is known that it could not be audited.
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
                anyhow!("that was done, but is missing from the audit log: {error:#}")
            })?;
        self.announce(&audited).map(|()| outcome)
    }

    /// Writes once it is this node's turn, even if that takes minutes.
    pub(super) fn write_revocation<T>(
        &mut self,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let (tell, minutes) = (self.tell, REVOCATION_WAIT.as_secs() / 60);
        let on_delay = || {
            tell(&format!(
                "a revocation is waiting for another change, such as an import, for up to {minutes} minutes; take it as not in force yet"
            ));
        };
        self.registry()?.write_patiently(on_delay, change)
    }

    fn authorise(&self, audited: &AuditedAction) -> Result<()> {
        match self.actor.role {
            Some(_) if self.actor.may(audited.needs) => Ok(()),
            Some(role) => bail!(Refusal::new(
                RefusalKind::Forbidden,
                format!("that takes the {} role, and yours is {role}", audited.needs),
            )),
            None => bail!(Refusal::new(RefusalKind::Unauthenticated, "log in first")),
        }
    }

    pub(super) fn audit_if_refused<T>(
        &mut self,
        audited: &AuditedAction,
        result: Result<T>,
    ) -> Result<T> {
        // A locked registry could not take the entry either.
        if let Err(error) = &result
            && Refusal::within(error)
                .is_some_and(|refusal| refusal.kind != RefusalKind::Unavailable)
        {
            self.audit_refusal(&self.actor.clone(), audited, &format!("{error:#}"));
        }
        result
    }
}
