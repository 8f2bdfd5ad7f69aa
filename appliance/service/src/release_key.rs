//! The public key that a hub's packages must be signed with. Its tokens pass it on to new gateways.

use amphikey::Fingerprint;
use amphikey_model::management::release::public_key_from_pem;
use serde::Serialize;

use crate::prelude::*;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ReleaseKeyInfo {
    /// Its SHA-256, which `amphikey release keygen` printed.
    #[serde(serialize_with = "amphikey_model::as_text::serialize")]
    #[schema(value_type = String)]
    pub fingerprint: Fingerprint,
}

pub fn get(node: &mut Node) -> Result<Option<ReleaseKeyInfo>> {
    node.hub()?;
    let fingerprint = node.view(UserRole::Viewer, "release.key", registered)?;
    Ok(fingerprint.map(|fingerprint| ReleaseKeyInfo { fingerprint }))
}

/// Gateways that are enrolled keep the key that they have pinned.
pub fn set(node: &mut Node, pem: &str) -> Result<ReleaseKeyInfo> {
    node.hub()?;
    let audited = AuditedAction::admin("release.set-key", "");
    node.change(audited, |tables, audited| {
        let key = public_key_from_pem(pem).map_err(|_| {
            Refusal::invalid(
                "that is not the public half of a release key, whose file ends in .pub",
            )
            .at("public_key")
        })?;
        let fingerprint = key.fingerprint();
        audited.subject = fingerprint.to_string();
        if let Some(former) = registered(tables)? {
            audited.detail = format!("in place of {former}");
        }
        tables.set_release_key(&key)?;
        Ok(ReleaseKeyInfo { fingerprint })
    })
}

pub(crate) fn registered(tables: &Tables<'_>) -> Result<Option<Fingerprint>> {
    Ok(tables.release_key()?.map(|key| key.fingerprint()))
}

/// The key to pass to `PackageSignature::verify`. It refuses if the hub has none.
pub fn require(tables: &Tables<'_>) -> Result<Fingerprint> {
    registered(tables)?.ok_or_else(|| {
        let refusal = Refusal::conflict("this hub has no release key to check a package with");
        (refusal.hint("run `amphikey release set-key FILE.pub`")).into()
    })
}
