//! Explains why the hub has refused a device, and what an operator can do about it.

use amphikey::Fingerprint;
use amphikey_c1222::Refusal;
use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use amphikey_model::status::Reason;

/// `owner` is what the registry says of the `claimed` key.
pub(super) fn explain(
    from: &str,
    claimed: Option<Fingerprint>,
    owner: Option<&(Name, KeyState)>,
    refusal: &Refusal,
    is_held: bool,
) -> (Reason, String) {
    // The server does not look up who sent a wrong tag, so that key may be unknown too.
    let is_unproved = matches!(refusal, Refusal::UntrustedKey | Refusal::WrongLinkKey);
    let Some((name, state)) = owner else {
        return match claimed.filter(|_| is_unproved) {
            Some(key) => (
                Reason::UnknownKey,
                format!("refused {from}: unknown key {key}; `amphikey device add` lets it in"),
            ),
            None => (Reason::Stranger, format!("refused {from}: {refusal}")),
        };
    };
    let (reason, cause) = match state {
        KeyState::Pending if is_unproved => (
            Reason::UnverifiedKey,
            "its key is unverified; confirm it with `amphikey device trust`".into(),
        ),
        KeyState::Revoked if is_unproved => (Reason::RevokedKey, "its key is revoked".into()),
        KeyState::Retired if is_unproved => (
            Reason::RevokedKey,
            "a rotation has retired that key, so this is an old copy of the gateway".into(),
        ),
        _ if is_unproved && is_held => (
            Reason::Link,
            "this hub has gone back to an earlier state; see `amphikey recovery review`".into(),
        ),
        _ => (Reason::Link, refusal.to_string()),
    };
    (reason, format!("refused {name:?} at {from}: {cause}"))
}
