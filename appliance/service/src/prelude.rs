//! The names that nearly every operation uses.

pub(crate) use amphikey_model::name::Name;
pub(crate) use amphikey_model::refusal::{Refusal, RefusalKind};
pub(crate) use amphikey_model::role::UserRole;
pub(crate) use amphikey_store::registry::Tables;
pub(crate) use anyhow::{Context, Result, bail, ensure};

pub(crate) use crate::node::{AuditedAction, Node};
pub(crate) use crate::paging::{Page, Paging};
