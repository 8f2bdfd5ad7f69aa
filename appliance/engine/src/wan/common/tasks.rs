//! The disk writes that links ask for, and their results.

use amphikey::{Algorithm, Epoch, Fingerprint, PublicKey};
use amphikey_model::assignment::Replica;
use amphikey_model::enrolment::Notice;
use amphikey_model::keys::{Keys, Observation, Proved, Successor};
use amphikey_model::name::Name;

/// What a hub must write to its registry, because a device has proved it.
#[derive(Debug)]
pub enum RegistryTask {
    /// Record which keys a device uses.
    Observed(Observation),
    /// Accept the key that a rotating device will change to.
    Successor {
        /// The device.
        device: Name,
        /// Its new key.
        key: PublicKey,
        /// Its proof that it holds that key, which is not verified yet.
        claim: Vec<u8>,
        /// Its address, for the audit log.
        origin: String,
    },
    /// Note for review that an unknown key claims to have replaced a registered one.
    Notice {
        /// The claim, which is not verified yet.
        notice: Notice,
        /// Its sender's address, for the audit log.
        origin: String,
    },
    /// Redeem a token, and answer with [`Input::Enrolment`](crate::Input::Enrolment).
    Enrolment {
        /// The token that the device has proved.
        token: Epoch,
        /// The key to register.
        key: PublicKey,
        /// The device's address, for the audit log.
        origin: String,
    },
}

/// A hub's answer to an enrolling device.
#[derive(Debug)]
pub struct EnrolmentReply {
    /// As in the [`RegistryTask::Enrolment`].
    pub token: Epoch,
    /// The fingerprint of that task's key.
    pub key: Fingerprint,
    /// An encoded `Enrolled` or `Declined` message.
    pub payload: Vec<u8>,
}

/// What a field gateway must write to its disk.
#[derive(Debug, Clone)]
pub enum KeyTask {
    /// Put these keys in place of the old ones, and report [`KeyUpdate::InPlace`].
    Adopt(Proved),
    /// Make and store a new key of its own, and report [`KeyUpdate::Successor`].
    PrepareSuccessor(Algorithm),
    /// Store the key that the hub will change to, and report [`KeyUpdate::NextHubKey`].
    StoreHubKey(PublicKey),
    /// Store this assignment for the next start. It needs no report.
    StoreAssignment(Replica),
}

/// What is now in the key files.
#[derive(Debug)]
pub enum KeyUpdate {
    /// The keys that a restart would load. Hubs get this too.
    InPlace(Keys),
    /// The gateway's next key.
    Successor(Successor),
    /// The hub's next key.
    NextHubKey(PublicKey),
}
