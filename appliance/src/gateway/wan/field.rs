//! A field gateway's end: dialling the hub, and taking its assignment.

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{
    Client, DownReason, Envelope, Event, Finished, Job, KeyMessage, SendError, Transport,
};
use anyhow::{bail, ensure};

use super::{Around, KeyNews, Keyring, Wan, hang_up};
use crate::assignment::{self, Assignment, Digest};
use crate::endpoint::{Endpoint, Scheme};
use crate::gateway::directory::Directory;
use crate::gateway::io::{ConnectionId, Happening, Side, Sockets, Trouble};
use crate::gateway::keeper::Keeper;
use crate::gateway::reason::Reason;
use crate::gateway::status;

#[derive(Debug)]
pub struct FieldEnd {
    pub client: Client,
    keyring: Keyring,
    hub: Fingerprint,
    url: Endpoint,
    keeper: Keeper,
    connection: Option<ConnectionId>,
    is_up: bool,
    /// What the socket last reported, which says more than "disconnected".
    trouble: Option<Trouble>,
    /// Why the link is down. It is logged when it changes.
    problem: Option<String>,
    holds: Option<Digest>,
    /// The assignment that is arriving.
    arriving: Vec<u8>,
}

impl FieldEnd {
    pub fn new(
        client: Client,
        keyring: Keyring,
        hub: Fingerprint,
        url: Endpoint,
        holds: Option<Digest>,
        keeper: Keeper,
    ) -> Self {
        Self {
            client,
            keyring,
            hub,
            url,
            keeper,
            connection: None,
            is_up: false,
            trouble: None,
            problem: None,
            holds,
            arriving: Vec::new(),
        }
    }

    pub fn set_url(&mut self, now: Instant, url: &Endpoint) {
        if self.url != *url {
            self.url = url.clone();
            self.client.close(now);
        }
    }

    pub fn status(&self) -> status::Hub {
        status::Hub {
            url: self.url.to_string(),
            connected: self.is_up,
            problem: self.problem.clone(),
        }
    }

    fn report_assignment(&mut self, now: Instant) {
        let (hub, digest) = (self.hub, self.holds.unwrap_or_default());
        if let Some(mode) = self.any_mode(&hub) {
            // On a link too congested for this, the hub's next request prompts it again.
            let _ = self.send(now, &hub, mode, &Envelope::Holds { digest });
        }
    }

    fn adopt_assignment(&mut self, directory: &mut Directory) -> anyhow::Result<()> {
        let encoded = std::mem::take(&mut self.arriving);
        let assignment = Assignment::parse(&encoded)?;
        tracing::info!(
            "the hub calls this gateway {:?}, and has sent {} meter(s) and {} rule(s)",
            assignment.device,
            assignment.meters.len(),
            assignment.rules.len()
        );
        *directory = Directory::of_field(self.hub, Some(assignment));
        self.holds = Some(assignment::digest(&encoded));
        self.keeper.store_assignment(encoded);
        Ok(())
    }

    fn go_down(&mut self, reason: DownReason, sockets: &mut Sockets) {
        if let Some(id) = self.connection.take() {
            hang_up(sockets, id, reason);
        }
        let problem = self
            .trouble
            .take()
            .map_or(reason.to_string(), |trouble| trouble.to_string());
        if reason == DownReason::Shutdown {
            tracing::info!("the link to the hub at {} is closed: {problem}", self.url);
        } else if self.problem.as_ref() != Some(&problem) {
            tracing::warn!(
                "no link to the hub at {}, and trying again: {problem}",
                self.url
            );
        }
        (self.is_up, self.problem, self.arriving) = (false, Some(problem), Vec::new());
    }

    fn lose_socket(&mut self, now: Instant, trouble: Option<Trouble>) {
        self.trouble = trouble;
        self.client.handle_disconnected(now);
    }
}

impl Wan for FieldEnd {
    fn send(
        &mut self,
        now: Instant,
        _: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
    ) -> Result<(), SendError> {
        self.client.send(now, mode, &envelope.to_bytes())
    }

    fn has_session(&self, _: &Fingerprint, mode: Mode) -> bool {
        self.client.has_session(mode)
    }

    fn request_session(&mut self, now: Instant, _: &Fingerprint, mode: Mode) {
        if self.is_up {
            self.client.request_session(now, mode);
        }
    }

    fn renew_session(&mut self, now: Instant, _: &Fingerprint, mode: Mode) {
        self.client.renew_session(now, mode);
    }

    fn disconnect(&mut self, now: Instant, _: &Fingerprint) {
        self.client.close(now);
    }

    fn backlog(&self, _: &Fingerprint, sockets: &Sockets) -> usize {
        self.client.backlog() + self.connection.map_or(0, |id| sockets.backlog(id))
    }

    fn policy_version(&self, _: &Fingerprint) -> Option<u32> {
        self.holds.as_ref().map(assignment::policy_version)
    }

    /// The hub sends an assignment before any request that depends on it, so one was lost.
    fn note_other_policy(&mut self, now: Instant, _: &Fingerprint) {
        self.report_assignment(now);
    }

    fn address_of(&self, _: &Fingerprint) -> String {
        self.url.to_string()
    }

    fn handle_socket(&mut self, id: ConnectionId, happening: Happening, around: &mut Around<'_>) {
        if self.connection != Some(id) {
            return;
        }
        match happening {
            Happening::Connected { local } => {
                let transport = match self.url.scheme {
                    Scheme::Tcp => Transport::Tcp,
                    Scheme::Udp if local.is_ipv4() => Transport::UdpV4,
                    Scheme::Udp => Transport::UdpV6,
                };
                self.client.handle_connected(around.now, transport);
            }
            Happening::Apdu(apdu) => self.client.handle_apdu(around.now, &apdu),
            // Anyone can forge a bounce, and a real one may be over in a moment.
            Happening::Failed(Trouble::Unreachable(_)) if self.is_up => {}
            Happening::Failed(trouble) => self.lose_socket(around.now, Some(trouble)),
            Happening::EndOfInput => self.lose_socket(around.now, None),
        }
    }

    fn handle_setting(
        &mut self,
        _: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        around: &mut Around<'_>,
    ) -> anyhow::Result<()> {
        let &Envelope::Assignment {
            offset,
            total,
            bytes,
        } = envelope
        else {
            bail!("only a device reports its assignment");
        };
        let (offset, total) = (offset as usize, total as usize);
        ensure!(
            mode == Mode::Authenticated,
            "an assignment came in a Deniable session"
        );
        ensure!(
            total <= assignment::MAX_LEN,
            "an assignment of {total} bytes is past the limit"
        );
        if offset == 0 {
            self.arriving.clear();
        }
        ensure!(
            offset == self.arriving.len() && offset + bytes.len() <= total,
            "a piece of the assignment is missing"
        );

        self.arriving.extend(bytes);
        if self.arriving.len() == total {
            self.adopt_assignment(around.directory)?;
        }
        Ok(())
    }

    fn handle_key_message(
        &mut self,
        now: Instant,
        _: &Fingerprint,
        mode: Mode,
        message: KeyMessage<'_>,
    ) -> anyhow::Result<()> {
        self.keyring
            .handle_message(now, mode, message, &mut self.client)
    }

    fn handle_key_news(&mut self, now: Instant, news: KeyNews) {
        self.keyring.handle_news(now, news, &mut self.client);
    }

    fn handle_finished(&mut self, now: Instant, finished: Finished) {
        self.client.handle_finished(now, finished);
    }

    fn handle_timeout(&mut self, now: Instant) {
        self.client.handle_timeout(now);
    }

    fn close(&mut self, now: Instant) {
        self.client.close(now);
    }

    fn poll_event(&mut self, around: &mut Around<'_>) -> Option<Event> {
        while let Some(apdu) = self.client.poll_transmit() {
            if let Some(Err(trouble)) = self.connection.map(|id| around.sockets.send(id, apdu)) {
                self.lose_socket(around.now, Some(trouble));
            }
        }

        let event = self.client.poll_event()?;
        self.keyring
            .handle_event(around.now, &event, &mut self.client);
        match &event {
            Event::Dial => {
                self.connection = Some(around.sockets.dial(
                    Side::Wan,
                    self.url.clone(),
                    c1222::DEFAULT_MAX_APDU_LEN,
                ));
            }
            Event::Up { .. } => {
                tracing::info!("the link to the hub at {} is up", self.url);
                (self.is_up, self.problem) = (true, None);
                self.report_assignment(around.now);
            }
            Event::Down { reason, .. } => self.go_down(*reason, around.sockets),
            Event::Refused { reason, .. } => {
                around.journal.refuse(
                    around.now,
                    Reason::Link,
                    format_args!("refused the hub at {}: {reason}", self.url),
                );
            }
            _ => {}
        }
        Some(event)
    }

    fn poll_job(&mut self) -> Option<Job> {
        self.client.poll_job()
    }

    fn poll_timeout(&self) -> Option<Instant> {
        self.client.poll_timeout()
    }
}
