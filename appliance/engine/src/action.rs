//! What the engine asks of its driver.

use amphikey::Fingerprint;
use amphikey_c1222::Job;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::management::DialOrder;
use amphikey_model::name::Name;
use amphikey_model::registration::Registration;

use crate::cluster::ClusterAction;
use crate::outbox::OutboxPage;
use crate::receipts::EvidenceTask;
use crate::relay::BrakeTask;
use crate::sockets::{SocketAction, Write};
use crate::wan::{KeyTask, RegistryTask};

/// One thing that the driver must do. Only [`Action::Write`] needs an answer at once.
#[derive(Debug)]
pub enum Action {
    /// Open, write to or close a connection.
    Socket(SocketAction),
    /// Try the write, and pass the result to
    /// [`Engine::handle_write_outcome`](crate::Engine::handle_write_outcome) before any other call.
    /// Until then the engine cannot know whether the command has run.
    Write(Write),
    /// Open, write to or close a link to another hub.
    Cluster(ClusterAction),
    /// Run a handshake's public-key work, and return its result as
    /// [`Input::Computed`](crate::Input::Computed). Jobs may finish in any order.
    Compute(Job),
    /// Give this to the [`EvidenceWriter`](crate::EvidenceWriter), in order, and drop none. Its
    /// reports return as [`Input::Evidence`](crate::Input::Evidence).
    Evidence(EvidenceTask),
    /// Write these pages durably, in order, and report
    /// [`Input::OutboxStored`](crate::Input::OutboxStored) once.
    Outbox(Vec<OutboxPage>),
    /// On a hub, write to the registry. The result returns as
    /// [`Input::Changes`](crate::Input::Changes). A task may be dropped: the device repeats it.
    Registry(Box<RegistryTask>),
    /// On a hub, adopt a meter or follow its address. The result returns as
    /// [`Input::Changes`](crate::Input::Changes). A later one for the same meter replaces it.
    Registration(Box<Registration>),
    /// On a hub whose policy has a brake, count in the registry.
    Brakes(BrakeTask),
    /// On a field gateway, write to the key files. A task may replace an unfinished one of its kind.
    Keys(Box<KeyTask>),
    /// The peer has answered an [echo](crate::Engine::send_echo).
    EchoReply(EchoId),
    /// The peer wants a connection for streams.
    Dial(Box<Dial>),
}

/// A peer's [order](crate::Engine::send_dial) to open a connection for streams.
#[derive(Debug)]
pub enum Dial {
    /// On a hub: this device asks to be told to dial.
    Asked(Name, DialOrder),
    /// On a field gateway: the hub at this address tells it to.
    Told(Endpoint, DialOrder),
}

/// Matches an echo with its reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EchoId {
    pub(crate) peer: Fingerprint,
    pub(crate) token: u64,
}
