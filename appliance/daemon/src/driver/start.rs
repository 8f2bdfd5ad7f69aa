//! Opens a node's ports, and makes its engine.

use std::collections::HashMap;

use amphikey_engine::{Engine, Input, RoleSetup, Setup};
use amphikey_model::random;
use amphikey_service::node::Node;
use amphikey_store::evidence::Store;
use amphikey_store::outbox::OutboxFolder;
use anyhow::Result;
use tokio::sync::mpsc;

use super::Driver;
use crate::clock;
use crate::hub_links::{HubLinks, member_of};
use crate::inbox::{HubQuestion, Message};
use crate::io::Sockets;
use crate::jobs::brakes::BrakeCounter;
use crate::jobs::enrolments::EnrolmentWriter;
use crate::jobs::evidence_writer::EvidenceJob;
use crate::jobs::membership::MembershipFollower;
use crate::jobs::outbox_writer::OutboxWriter;
use crate::jobs::registrations::RegistrationWriter;
use crate::jobs::state::{Followers, State};
use crate::workers::Workers;

/// One Raccoon key signs this many messages at a time, so more threads would only queue for it.
const MAX_WORKERS: usize = 8;

impl Driver {
    /// Also starts the jobs that the engine gives work to, or is kept up to date by.
    pub fn new(
        node: &mut Node,
        mut state: State,
        store: Store,
        messages: mpsc::Receiver<Message>,
        hub_questions: mpsc::Sender<HubQuestion>,
    ) -> Result<(Self, Followers)> {
        let (cx, watchdog) = (&state.context, node.folder.watchdog().clone());
        tracing::info!(
            "starting as {} {}, with the key {:?}",
            node.config.role.name(),
            node.config.ap_title,
            state.keys.identity.public_key()
        );
        let mut sockets = Sockets::new();
        sockets.proxy = node.config.role.proxy().cloned();
        let ports = sockets.listeners.apply(&node.config)?;
        let joined = HubLinks::join(node, hub_questions, cx.streams.port(false))?;
        let workers = match &mut state.role {
            RoleSetup::Hub { member, .. } => {
                *member = joined.as_ref().map(|(_, own, _)| member_of(own.clone()));
                Workers::for_hub(MAX_WORKERS, &watchdog)?
            }
            RoleSetup::Field { .. } => Workers::start(1, &watchdog)?,
        };
        let folder = OutboxFolder(node.folder.outbox());
        let (outbox_writer, outbox) = OutboxWriter::open(folder, cx.inbox.clone());
        let setup = Setup {
            config: node.config.clone(),
            keys: state.keys,
            role: state.role,
            ports,
            outbox,
            rng: Box::new(random::system()),
        };
        let (mut engine, mut hub_links) = (Engine::new(clock::now(None), setup)?, None);
        if let Some((links, own, membership)) = joined {
            engine.handle(
                clock::now(None),
                Input::Membership(links.trust(membership.clone())),
            );
            cx.start(MembershipFollower::new(cx, own, membership)?)?;
            hub_links = Some(links);
        }

        let followers = Followers::start(cx, state.position)?;
        let start_enrolments = |follower| cx.start(EnrolmentWriter::new(cx, follower));
        let start_registrations = |follower| cx.start(RegistrationWriter::new(cx, follower));
        let start_brakes = |follower| cx.start(BrakeCounter::new(cx, follower));
        let driver = Self {
            evidence: cx.start(EvidenceJob::new(store, cx.inbox.clone()))?,
            outbox: cx.start(outbox_writer)?,
            enrolments: (followers.registry.clone().map(start_enrolments)).transpose()?,
            registrations: (followers.registry.clone().map(start_registrations)).transpose()?,
            brakes: (followers.registry.clone().map(start_brakes)).transpose()?,
            key_files: followers.key_files.clone(),
            streams: cx.streams.clone(),
            tls_port: cx.streams.port(true),
            inbox: cx.inbox.clone(),
            echoes: HashMap::new(),
            first_source: 0,
            engine,
            sockets,
            hub_links,
            messages,
            workers,
            watchdog,
        };
        Ok((driver, followers))
    }
}
