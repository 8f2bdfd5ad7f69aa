//! This hub's TLS links to the other hubs of its cluster.

mod inquiry;
mod link;

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_engine::{ClusterAction, ClusterEvent, LinkId, Member, Membership};
use amphikey_model::config::Role;
use amphikey_net::socket::listen_tcp;
use amphikey_rustls::MemoryPeerStore;
use amphikey_service::cluster::membership;
use amphikey_service::node::Node;
use anyhow::{Context as _, Result};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use zeroize::Zeroizing;

pub use self::inquiry::{Inquiry, ask_hub};
pub use self::link::LinkEvent;
use self::link::{Link, Linker, PROTOCOL};
use crate::inbox::HubQuestion;
use crate::io::{TlsPort, WrittenLog};

pub const NO_CLUSTER: &str = "this hub is in no cluster; restart it if it has been migrated";

/// The links stop reading while this many of their events are queued.
const QUEUE: usize = 256;

type Answer = oneshot::Sender<Zeroizing<Vec<u8>>>;

#[derive(Debug)]
pub struct HubLinks {
    own_key: Fingerprint,
    trusted: Arc<MemoryPeerStore>,
    linker: Linker,
    events: mpsc::Receiver<LinkEvent>,
    links: HashMap<LinkId, Link>,
    /// By member key. Each task ends when its set is dropped.
    diallers: HashMap<Fingerprint, JoinSet<()>>,
    _listener: JoinSet<()>,
    questions: mpsc::Sender<HubQuestion>,
    awaited: HashMap<(LinkId, u32), Answer>,
    last_question: u32,
}

impl HubLinks {
    /// Opens the cluster port, if this node is in a cluster. Also returns its own row in the list of
    /// hubs, and that list.
    pub fn join(
        node: &mut Node,
        questions: mpsc::Sender<HubQuestion>,
        tls_port: TlsPort,
    ) -> Result<Option<(Self, membership::Member, membership::Membership)>> {
        let (true, Role::Hub(hub)) = (node.is_in_cluster(), &node.config.role) else {
            return Ok(None);
        };
        let bind = |address| {
            listen_tcp(address).and_then(TcpListener::from_std).with_context(|| {
                format!("cannot listen at {address}; free that address, or change it in amphikey.toml")
            })
        };
        let listener = hub.cluster.map(bind).transpose()?;
        let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
        if let Some(address) = address {
            tracing::info!("other hubs dial in at {address}");
        }
        let key = node.member_key()?;
        let membership =
            membership::load(node, &node.link_secret()?, &membership::remembered(node)?)?;
        let own = membership::as_member(node, key.public_key(), address, &membership)?;

        let (trusted, (sender, events)) = (Arc::new(MemoryPeerStore::new()), mpsc::channel(QUEUE));
        let linker = Linker {
            tls: amphikey_rustls::Endpoint::new(key, trusted.clone()).with_alpn([PROTOCOL]),
            events: sender,
            written: WrittenLog::default(),
            tls_port,
        };
        let links = Self {
            own_key: own.key.fingerprint(),
            _listener: listener
                .into_iter()
                .map(|it| linker.clone().listen(it))
                .collect(),
            links: HashMap::new(),
            diallers: HashMap::new(),
            awaited: HashMap::new(),
            last_question: 0,
            trusted,
            linker,
            events,
            questions,
        };
        Ok(Some((links, own, membership)))
    }

    /// Lets the members of `membership` link with this hub, and returns it as the engine takes it.
    pub fn trust(&self, membership: membership::Membership) -> Membership {
        let is_removed = membership.removed.contains(&self.own_key);
        for member in &membership.members {
            if !is_removed && member.key.fingerprint() != self.own_key {
                self.trusted.insert(member.key.clone(), []);
            }
        }
        for key in &membership.removed {
            self.trusted.revoke(*key);
        }
        Membership {
            public_urls: membership.public_urls(),
            members: membership.members.into_iter().map(member_of).collect(),
            is_removed,
        }
    }

    pub fn written(&self) -> &WrittenLog {
        &self.linker.written
    }

    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Option<LinkEvent>> {
        self.events.poll_recv(cx)
    }

    /// Keeps a new link, and returns what the engine must be told.
    pub fn take(&mut self, event: LinkEvent) -> ClusterEvent {
        if let Some((id, link)) = event.opened {
            self.links.insert(id, link);
        }
        event.event
    }

    /// The links whose task has ended without a report, because their hub is now dialled elsewhere.
    pub fn abandoned(&self) -> impl Iterator<Item = ClusterEvent> {
        let ended = self.links.iter().filter(|(_, link)| link.is_abandoned());
        ended.map(|(id, _)| ClusterEvent::Down(*id, "it has moved".into()))
    }

    /// Numbers a question, and returns the event that sends it.
    pub fn ask(&mut self, link: LinkId, question: Vec<u8>, answer: Answer) -> ClusterEvent {
        self.last_question = self.last_question.wrapping_add(1);
        self.awaited.retain(|_, answer| !answer.is_closed());
        self.awaited.insert((link, self.last_question), answer);
        ClusterEvent::Ask(link, self.last_question, question)
    }

    pub fn perform(&mut self, action: ClusterAction) {
        match action {
            ClusterAction::Dial(key, address) => {
                let dial = address.map(|address| self.linker.clone().dial(key, address));
                self.diallers.insert(key, dial.into_iter().collect());
            }
            ClusterAction::Send(id, bytes) => {
                if let Some(link) = self.links.get(&id) {
                    link.send(bytes);
                }
            }
            ClusterAction::Close(id) => {
                self.links.remove(&id);
                self.awaited.retain(|(link, _), _| *link != id);
            }
            // If the queue is full, the asker times out.
            ClusterAction::Question(link, id, json) => {
                drop(self.questions.try_send(HubQuestion { link, id, json }))
            }
            ClusterAction::Reply(link, id, json) => {
                if let Some(answer) = self.awaited.remove(&(link, id)) {
                    let _ = answer.send(json);
                }
            }
        }
    }

    /// Waits up to `timeout` for what is queued to go out.
    pub async fn close(mut self, timeout: Duration) {
        self.events.close();
        let flushed = async {
            while self.links.values().any(Link::is_writing) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(timeout, flushed).await;
    }
}

pub fn member_of(member: membership::Member) -> Member {
    Member {
        name: member.name,
        key: member.key.fingerprint(),
        address: member.address,
        urls: member.urls,
    }
}
