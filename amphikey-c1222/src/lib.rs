#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod broadcast;
mod channel;
mod client;
mod envelope;
mod error;
mod event;
mod features;
mod fields;
mod job;
mod keys;
mod limits;
mod link;
mod path;
mod server;
mod stamp;
mod wire;

pub use broadcast::{Audience, Members, Run};
pub use client::{Client, ClientConfig, EnrolConfig};
pub use envelope::{
    Envelope, Losses, MalformedEnvelope, Move, OutboxMessage, Profile, Standing, Ticket,
};
pub use error::{Refusal, SendError};
pub use event::{DownReason, Event, HandshakeReport};
pub use features::Features;
pub use job::{Finished, Job};
pub use keys::{KeyMessage, SessionKeys};
pub use limits::Limits;
pub use path::{Path, Transmit, Transport, default_ap_title};
pub use server::{Server, ServerConfig, Traffic};
pub use stamp::{Secrets, Stamp};
