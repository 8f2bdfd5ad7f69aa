//! The loop that runs the engine: it passes in what happens, and carries out the actions.

mod answers;
mod start;

use std::collections::HashMap;
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use amphikey_engine::{Action, Alarm, EchoId, Engine, Input, Now};
use amphikey_service::watchdog::Watchdog;
use tokio::sync::{mpsc, oneshot};

use crate::clock;
use crate::hub_links::{HubLinks, LinkEvent};
use crate::inbox::{Inbox, Message};
use crate::io::{IoEvent, Sockets, TlsPort};
use crate::jobs::activity::Unstored;
use crate::jobs::brakes::BrakeCounter;
use crate::jobs::enrolments::EnrolmentWriter;
use crate::jobs::evidence_writer::EvidenceJob;
use crate::jobs::key_files::KeyFiles;
use crate::jobs::outbox_writer::OutboxWriter;
use crate::jobs::registrations::RegistrationWriter;
use crate::runner::Runner;
use crate::streams::Streams;
use crate::workers::Workers;

/// How often background jobs and the links to other hubs are checked.
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// On stopping, how long queued bytes may take to go out.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Driver {
    engine: Engine,
    sockets: Sockets,
    /// On a hub in a cluster.
    hub_links: Option<HubLinks>,
    streams: Streams,
    tls_port: TlsPort,
    inbox: Inbox,
    messages: mpsc::Receiver<Message>,
    workers: Workers,
    evidence: Runner<EvidenceJob>,
    outbox: Runner<OutboxWriter>,
    key_files: Runner<KeyFiles>,
    /// On a hub.
    enrolments: Option<Runner<EnrolmentWriter>>,
    /// On a hub.
    registrations: Option<Runner<RegistrationWriter>>,
    brakes: Option<Runner<BrakeCounter>>,
    watchdog: Watchdog,
    echoes: HashMap<EchoId, oneshot::Sender<()>>,
    /// Which source is polled first. It rotates, so that none starves the others.
    first_source: usize,
}

enum Event {
    Io(IoEvent),
    HubLink(LinkEvent),
    Message(Message),
}

impl Driver {
    pub async fn run(mut self) -> Unstored {
        let mut next_check = clock::now(None).instant;
        let mut timer = std::pin::pin!(tokio::time::sleep_until(next_check.into()));
        loop {
            self.perform_actions();
            self.sockets.hurry();
            if self.engine.is_stopped() {
                return self.stop().await;
            }
            let due = self.engine.poll_timeout();
            if timer.is_elapsed() || due < timer.deadline().into_std() {
                timer.as_mut().reset(due.into());
            }

            let idle_since = self.engine.needs_idle_time().then(clock::uptime);
            let event = tokio::select! {
                biased;
                () = &mut timer => None,
                event = self.next_event() => Some(event),
            };
            let now = clock::now(idle_since);
            self.report_written();
            match event {
                Some(event) => self.handle(now, event),
                None => {
                    self.engine.handle_timeout(now);
                    if now.instant >= next_check {
                        next_check = now.instant + CHECK_INTERVAL;
                        self.check_jobs(now);
                    }
                }
            }
        }
    }

    async fn next_event(&mut self) -> Event {
        const SOURCES: usize = 4;
        self.first_source = (self.first_source + 1) % SOURCES;
        poll_fn(|cx| {
            let mut sources = (0..SOURCES).map(|n| (self.first_source + n) % SOURCES);
            let event = sources.find_map(|source| match source {
                0 => ready(self.sockets.poll_streams(cx)).map(Event::Io),
                1 => ready(self.sockets.poll_tasks(cx))?.map(Event::Io),
                2 => ready(self.hub_links.as_mut()?.poll_event(cx))?.map(Event::HubLink),
                _ => ready(self.messages.poll_recv(cx))?.map(Event::Message),
            });
            event.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn report_written(&mut self) {
        let engine = &mut self.engine;
        self.sockets
            .written
            .drain(|id, len| engine.note_written(id, len));
        if let Some(links) = &self.hub_links {
            links
                .written()
                .drain(|id, len| engine.note_written_to_hub(id, len));
        }
    }

    fn handle(&mut self, now: Now, event: Event) {
        let input = match event {
            Event::Io(IoEvent::Input(input)) | Event::Message(Message::Input(input)) => Some(input),
            Event::Io(IoEvent::Accepted(incoming, stream)) => {
                if let Some(accepted) = self.engine.accept(now, incoming) {
                    let is_wan = self.sockets.listeners.is_wan(incoming.port);
                    let tls_port = is_wan.then(|| self.tls_port.clone());
                    self.sockets.adopt(accepted, stream, tls_port);
                }
                None
            }
            Event::HubLink(event) => self
                .hub_links
                .as_mut()
                .map(|links| Input::Cluster(links.take(event))),
            Event::Message(Message::Membership(membership)) => self
                .hub_links
                .as_ref()
                .map(|links| Input::Membership(links.trust(membership))),
            Event::Message(Message::Query(query)) => return self.answer(now, *query),
        };
        if let Some(input) = input {
            self.engine.handle(now, input);
        }
    }

    fn check_jobs(&mut self, now: Now) {
        let stalled = self.watchdog.tick(CHECK_INTERVAL);
        self.engine
            .handle(now, Input::Alarm(Alarm::Stalled, stalled));
        for lost in self.hub_links.iter().flat_map(HubLinks::abandoned) {
            self.engine.handle(now, Input::Cluster(lost));
        }
    }

    fn perform_actions(&mut self) {
        while let Some(action) = self.engine.poll_action() {
            match action {
                Action::Socket(action) => self.sockets.perform(action),
                Action::Write(write) => {
                    let outcome = self.sockets.write_now(write);
                    self.engine.handle_write_outcome(outcome);
                }
                Action::Cluster(action) => {
                    if let Some(links) = &mut self.hub_links {
                        links.perform(action);
                    }
                }
                Action::Compute(job) => {
                    let inbox = self.inbox.clone();
                    self.workers.run_job(job, move |finished| {
                        inbox.blocking_send(Input::Computed(finished))
                    });
                }
                Action::Evidence(task) => self.evidence.post(|tasks| tasks.push(task)),
                Action::Outbox(pages) => self.outbox.post(|all| all.extend(pages)),
                Action::Registry(task) => {
                    if let Some(enrolments) = &self.enrolments {
                        enrolments.assign(*task);
                    }
                }
                Action::Registration(registration) => {
                    if let Some(registrations) = &self.registrations {
                        registrations.assign(*registration);
                    }
                }
                Action::Brakes(task) => {
                    if let Some(brakes) = &self.brakes {
                        brakes.assign(task);
                    }
                }
                Action::Keys(task) => self.key_files.post(|writes| writes.add(*task)),
                Action::Dial(dial) => self.streams.take_dial(*dial),
                Action::EchoReply(echo) => {
                    if let Some(reply) = self.echoes.remove(&echo) {
                        let _ = reply.send(());
                    }
                }
            }
        }
    }

    async fn stop(mut self) -> Unstored {
        let unstored = (
            self.engine.take_traffic(),
            self.engine.take_sightings(),
            self.engine.take_observations(),
        );
        drop(self.messages);
        let close_hub_links = async {
            if let Some(links) = self.hub_links {
                links.close(FLUSH_TIMEOUT).await;
            }
        };
        tokio::join!(
            self.sockets.finish_all(FLUSH_TIMEOUT),
            close_hub_links,
            self.outbox.stop(),
            self.evidence.stop()
        );
        if let Some(enrolments) = self.enrolments {
            enrolments.stop().await;
        }
        if let Some(registrations) = self.registrations {
            registrations.stop().await;
        }
        if let Some(brakes) = self.brakes {
            brakes.stop().await;
        }
        tracing::info!("stopped");
        unstored
    }
}

fn ready<T>(poll: Poll<T>) -> Option<T> {
    match poll {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}
