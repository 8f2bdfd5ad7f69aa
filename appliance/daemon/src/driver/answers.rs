//! Answers each [`Query`] from the engine.

use amphikey_engine::{Input, Now};
use amphikey_model::config::Config;
use amphikey_model::name::Name;
use amphikey_model::status::{DrainProgress, MAX_ALARMS};
use anyhow::{Context, Result};
use tokio::sync::oneshot;
use zeroize::Zeroizing;

use super::Driver;
use crate::hub_links::NO_CLUSTER;
use crate::inbox::Query;

impl Driver {
    pub(super) fn answer(&mut self, now: Now, query: Query) {
        let engine = &mut self.engine;
        match query {
            Query::Ping(reply) => send(reply, ()),
            Query::Status(reply) => send(reply, engine.status(now)),
            Query::CanForward(reply) => send(reply, engine.can_forward()),
            Query::Overview(reply) => send(reply, engine.overview(now)),
            Query::Alarms(reply) => send(reply, engine.raised_alarms(now, MAX_ALARMS)),
            Query::Refusals(reply) => send(reply, engine.recent_refusals(now)),
            Query::Links(names, reply) => {
                let links = names.iter().map(|name| engine.device_link(now, name));
                send(reply, links.collect());
            }
            Query::DevicesIn(page, reply) => send(
                reply,
                engine.devices_in_state(
                    page.state,
                    page.prefix.as_ref(),
                    page.after.as_ref(),
                    page.limit,
                ),
            ),
            Query::KeysToRevoke(names, reply) => send(reply, engine.keys_to_revoke(&names)),
            Query::Reload(config, reply) => send(reply, self.reload(now, *config)),
            Query::Relink(reply) => {
                engine.relink(now);
                send(reply, ());
            }
            Query::NewLink(reply) => send(reply, engine.new_link()),

            Query::TakeTraffic(reply) => send(reply, engine.take_traffic()),
            Query::TakeSightings(reply) => send(reply, engine.take_sightings()),
            Query::TakeObservations(reply) => send(reply, engine.take_observations()),
            Query::TakeVitals(reply) => send(reply, engine.take_vitals()),
            Query::TakeBroadcasts { is_last, reply } => {
                send(reply, engine.take_broadcasts(is_last))
            }
            Query::TakeRefusals { is_last, reply } => {
                send(reply, engine.take_refusals(now, is_last))
            }

            Query::BaseOid(reply) => send(reply, engine.base_oid().clone()),
            Query::OpenProbe {
                pipe,
                listener,
                trace,
                reply,
            } => {
                let id = engine.open_probe(now, listener, &trace.borrow());
                self.sockets.adopt_probe(id, pipe, trace);
                send(reply, ());
            }
            Query::Echo { meter, hub, reply } => {
                if let Some(echo) = engine.send_echo(now, meter.as_ref(), hub.as_deref()) {
                    self.echoes.retain(|_, reply| !reply.is_closed());
                    self.echoes.insert(echo, reply);
                }
            }

            Query::Dial(device, order, reply) => {
                send(reply, engine.send_dial(now, device.as_ref(), &order))
            }

            Query::Cluster(reply) => send(reply, engine.cluster_status(now)),
            Query::HubName(reply) => send(reply, engine.hub_name().cloned()),
            Query::OtherHubs(reply) => send(reply, engine.other_hubs()),
            Query::OtherHubFor(meter, reply) => send(reply, engine.other_hub_for(&meter)),
            Query::Drain(order, reply) => send(reply, self.drain(now, order)),
            Query::AskHub(hub, question, reply) => send(reply, self.ask_hub(now, &hub, question)),
        }
    }

    fn reload(&mut self, now: Now, config: Config) -> Result<()> {
        self.engine.check_reload(&config)?;
        let ports = self.sockets.listeners.apply(&config)?;
        self.sockets.proxy = config.role.proxy().cloned();
        Ok(self.engine.reload(now, config, ports)?)
    }

    fn drain(&mut self, now: Now, order: Option<bool>) -> Result<DrainProgress> {
        match order {
            Some(true) => self.engine.handle(now, Input::Drain),
            Some(false) => {
                self.engine.check_resume()?;
                self.sockets.listeners.accept_again()?;
                self.engine.handle(now, Input::Resume);
            }
            None => {}
        }
        let progress = self.engine.drain_progress(now);
        // The caller may rely on the ports being closed.
        self.perform_actions();
        Ok(progress)
    }

    fn ask_hub(
        &mut self,
        now: Now,
        hub: &Name,
        question: Vec<u8>,
    ) -> Result<oneshot::Receiver<Zeroizing<Vec<u8>>>> {
        let links = self.hub_links.as_mut().context(NO_CLUSTER)?;
        let (reply, answer) = oneshot::channel();
        if let Some(link) = self.engine.link_to_hub(hub)? {
            self.engine
                .handle(now, Input::Cluster(links.ask(link, question, reply)));
        }
        Ok(answer)
    }
}

/// The asker may have given up.
fn send<T>(reply: oneshot::Sender<T>, answer: T) {
    let _ = reply.send(answer);
}
