//! What passes between a driver and the engine about the other hubs.

use std::net::SocketAddr;

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use zeroize::Zeroizing;

/// Names a link to another hub. The driver chooses it, and never reuses one.
pub type LinkId = u64;

/// One hub of a cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    /// Its name in the cluster.
    pub name: Name,
    /// Its member key, which no other hub has.
    pub key: Fingerprint,
    /// Where other hubs dial it.
    pub address: Option<Endpoint>,
    /// Where devices dial it.
    pub urls: Vec<Endpoint>,
}

/// The hubs of a cluster, as its database lists them.
#[derive(Debug, Clone, Default)]
pub struct Membership {
    /// All hubs, with this one.
    pub members: Vec<Member>,
    /// The addresses that devices are told of.
    pub public_urls: Vec<Endpoint>,
    /// This hub has been removed, and must let go of its devices.
    pub is_removed: bool,
}

/// What the driver must do with its links to other hubs. A link is an authenticated byte stream.
#[derive(Debug)]
pub enum ClusterAction {
    /// Keep one link to the hub with this member key, and redial whenever it ends. This replaces an
    /// earlier `Dial` for that key, whose link must be reported down. With no address, stop dialling.
    Dial(Fingerprint, Option<Endpoint>),
    /// Queue these bytes, and report them to
    /// [`Engine::note_written_to_hub`](crate::Engine::note_written_to_hub) once they are written.
    Send(LinkId, Vec<u8>),
    /// Close the link once its queue is written.
    Close(LinkId),
    /// Another hub asks this numbered question. Reply with [`ClusterEvent::Answer`], or not at all.
    Question(LinkId, u32, Vec<u8>),
    /// Another hub has answered the [`ClusterEvent::Ask`] with this number.
    Reply(LinkId, u32, Zeroizing<Vec<u8>>),
}

/// What has happened on a link to another hub, or is to be said on it.
#[derive(Debug)]
pub enum ClusterEvent {
    /// A link is open, and its peer has proved its member key.
    Up {
        /// The name of the new link.
        link: LinkId,
        /// That member key.
        peer: Fingerprint,
        /// This hub has dialled it. Requests go from the dialling hub to the other.
        is_dialled: bool,
    },
    /// Whole frames have arrived, each with its length. See [`split_frame`](crate::split_frame).
    Frames(LinkId, Zeroizing<Vec<u8>>),
    /// A link has ended for this reason, and nothing that is queued on it will be delivered. Hubs
    /// send a heartbeat every 400 ms, so a driver must end a link that is silent for 3 s.
    Down(LinkId, String),
    /// An attempt to dial this member has failed for this reason.
    CannotDial(Fingerprint, String),
    /// The driver has refused a connection to the cluster port for this reason.
    Refused(SocketAddr, String),
    /// Send a numbered question on a link from [`Engine::link_to_hub`](crate::Engine::link_to_hub).
    Ask(LinkId, u32, Vec<u8>),
    /// Send the answer to a [`ClusterAction::Question`].
    Answer(LinkId, u32, Zeroizing<Vec<u8>>),
}
