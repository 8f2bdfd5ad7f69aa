//! What a driver tells the engine.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use amphikey::Fingerprint;
use amphikey_c1222::Finished;
use amphikey_model::brake::Verdict;
use amphikey_model::changes::Changes;
use amphikey_model::endpoint::Ends;
use amphikey_model::evidence::Usage;
use amphikey_model::name::Name;
use amphikey_model::vitals::Machine;

use crate::alarms::{Alarm, OverBudget};
use crate::cluster::{ClusterEvent, Membership};
use crate::ports::PortId;
use crate::receipts::EvidenceReport;
use crate::sockets::{ConnectionId, SocketEvent};
use crate::wan::{EnrolmentReply, KeyUpdate};

/// One thing that has happened. An input that does not apply to the node's role is ignored.
#[derive(Debug)]
pub enum Input {
    /// Something has happened on a connection. It is ignored if the engine has closed that.
    Socket(ConnectionId, SocketEvent),
    /// A datagram has arrived at a port.
    Datagram {
        /// The port that received it.
        port: PortId,
        /// Its sender, and the address that it was sent to.
        ends: Ends,
        /// A unicast address at which its sender can reach that port. It answers a Resolve.
        local: SocketAddr,
        /// Its content.
        apdu: Vec<u8>,
    },
    /// Something has happened on a link to another hub.
    Cluster(ClusterEvent),
    /// The result of an [`Action::Compute`](crate::Action::Compute).
    Computed(Finished),
    /// A report from the [`EvidenceWriter`](crate::EvidenceWriter). Reports must keep their order.
    Evidence(EvidenceReport),
    /// A measurement of the evidence store. Until the first, its space counts as unlimited.
    EvidenceUsage(Box<Usage>),
    /// The result of an [`Action::Outbox`](crate::Action::Outbox), with the cause of a failure.
    OutboxStored(Result<(), String>),
    /// The hub's registry has changed.
    Changes(Changes),
    /// The verdicts on some claims of [`Action::Brakes`](crate::Action::Brakes), each with its id.
    Verdicts(Vec<(u64, Verdict)>),
    /// The list of the cluster's hubs, at the start and after each change.
    Membership(Membership),
    /// The key files have changed, often as the result of an [`Action::Keys`](crate::Action::Keys).
    Keys(Box<KeyUpdate>),
    /// The answer to a [`RegistryTask::Enrolment`](crate::RegistryTask::Enrolment).
    Enrolment(EnrolmentReply),
    /// Treat these keys as revoked from now on, whatever the registry says.
    Revoke(Vec<Fingerprint>),
    /// Raise an alarm with this message or, with `None`, end it.
    Alarm(Alarm, Option<String>),
    /// These are now the only devices over their data budget.
    OverBudget(Vec<OverBudget>),
    /// These are now the only devices whose vitals need an operator, each with its alarm's message.
    Troubled(BTreeMap<Name, String>),
    /// A reading of a field gateway's machine. Until the first, it sends no vitals.
    Machine(Machine),
    /// The ids of the tunnels whose port a field gateway cannot open.
    ClosedTunnels(Vec<String>),
    /// Move this hub's devices and head-ends to the other hubs of its cluster.
    Drain,
    /// Undo a drain. Call [`Engine::check_resume`](crate::Engine::check_resume) first, and accept
    /// TCP on every port again.
    Resume,
    /// Refuse new requests, wait briefly for answers and final receipts, and close every link.
    Stop,
}

/// A TCP connection that has reached a port.
#[derive(Debug, Clone, Copy)]
pub struct Incoming {
    /// The port that it has reached.
    pub port: PortId,
    /// The client's end.
    pub from: SocketAddr,
    /// Our end, if that is known.
    pub local: Option<SocketAddr>,
}

/// The engine has taken an [`Incoming`] connection.
#[derive(Debug, Clone, Copy)]
pub struct Accepted {
    /// Its name in inputs and actions.
    pub id: ConnectionId,
    /// A longer APDU is [`SocketError::Garbage`](crate::SocketError::Garbage).
    pub max_apdu_len: usize,
    /// For its [`StreamFramer`](crate::StreamFramer). So does each LAN connection that is dialled.
    pub skips_noise: bool,
}
