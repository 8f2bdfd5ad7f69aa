//! Stores the outbox, or a hub's accounts of it, and raises the alarms about meters' own messages.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_c1222::{Losses, OutboxMessage};
use amphikey_model::name::Name;
use amphikey_model::status::{OutboxStatus, Reason};
use anyhow::{Context, Result, bail};

use super::{Engine, Phase};
use crate::action::Action;
use crate::alarms::{Alarm, EVENT_MEMORY};
use crate::outbox::Loss;
use crate::time::Now;
use crate::wan::Wan;

impl Engine {
    pub(super) fn handle_outbox_word(
        &mut self,
        peer: Fingerprint,
        word: OutboxMessage,
    ) -> Result<()> {
        match (&self.wan, word) {
            (Wan::Field(_), _) => {
                self.with_relay(|relay, cx| relay.handle_hubs_word(peer, word, cx))?
            }
            (_, OutboxMessage::Paused(number)) => {
                self.with_relay(|_, cx| cx.handle_paused(&peer, number))
            }
            (_, OutboxMessage::Losses(report)) => {
                let device = self.directory.device_of_peer(&peer);
                let device = device.context("its device is not trusted")?.name.clone();
                self.count_losses(device, report);
            }
            _ => bail!("only a hub sends {word:?}"),
        }
        Ok(())
    }

    fn count_losses(&mut self, device: Name, report: Losses) {
        let (now, cause) = (self.time.instant, Loss::describe(report.cause));
        let new = self.passing.accounts.count(self.time, &device, report);
        if new > 0 {
            let line = format_args!("device {device:?} has lost {new} message(s): {cause}");
            let refused = amphikey_model::status::Refused::from(Reason::Lost);
            self.stats.refuse(now, refused.device(Some(&device)), line);
            self.raise_loss(now, Some(device.clone()), cause);
        }
        let problem = report.cannot_store.then(|| {
            format!(
                "{device:?} cannot write its outbox, so a restart would lose its meters' messages"
            )
        });
        self.alarms.set(now, Alarm::Outbox(Some(device)), problem);
    }

    /// The message leaves out the count, or it would be logged again with each change.
    fn raise_loss(&mut self, at: Instant, device: Option<Name>, cause: &str) {
        let who = (device.as_ref()).map_or("this gateway".into(), |it| format!("{it:?}"));
        let message = format!("{who} has lost messages from its meters: {cause}");
        self.alarms
            .set(at, Alarm::MessagesLost(device), Some(message));
    }

    /// On a hub that starts, raises the alarms again whose day is not over.
    pub(super) fn recall_loss_alarms(&mut self) {
        let (accounts, now) = (&self.passing.accounts, self.time);
        let losses = accounts
            .devices()
            .filter_map(|it| Some((it.clone(), accounts.losses_of(it)?)));
        for (device, lost) in losses.collect::<Vec<_>>() {
            let age = now.wall.duration_since(lost.at).unsigned_abs();
            if age < EVENT_MEMORY {
                let at = now.instant.checked_sub(age).unwrap_or(now.instant);
                self.raise_loss(at, Some(device), &lost.cause);
            }
        }
    }

    pub(super) fn tick_outbox_alarms(&mut self, now: Instant) {
        if let Some(cause) = self.outbox.take_new_loss() {
            self.raise_loss(now, None, cause);
        }
        let problem = self.passing.head_end.problem().map(Into::into);
        self.alarms.set(now, Alarm::HeadEnd, problem);
    }

    /// Hands the driver the pages that are due. Once the engine has stopped, that is all of them.
    pub(super) fn store_outbox(&mut self) {
        let (now, is_last) = (self.time, matches!(self.phase, Phase::Stopped));
        let pages = match self.wan {
            Wan::Hub(_) => self.passing.accounts.poll_pages(now.instant, is_last),
            Wan::Field(_) => self
                .outbox
                .poll_pages(now, self.relay.is_cut_off(), is_last),
        };
        if !pages.is_empty() {
            self.actions.push_back(Action::Outbox(pages));
        }
    }

    pub(super) fn note_outbox_stored(&mut self, result: Result<(), String>) {
        let (now, problem) = (self.time.instant, result.clone().err());
        let what = match self.wan {
            Wan::Hub(_) => {
                self.passing.accounts.note_stored(now, result);
                "the counts of lost messages"
            }
            Wan::Field(_) => {
                self.outbox.note_stored(now, result);
                "meters' own messages"
            }
        };
        let message = problem.map(|it| format!("{what} are kept only in memory: {it}"));
        self.alarms.set(now, Alarm::Outbox(None), message);
    }

    /// Whether a node that is stopping has nothing more to wait for.
    pub(super) fn is_drained(&self) -> bool {
        self.relay.is_drained() && self.passing.is_idle()
    }

    pub(super) fn outbox_status(&self, now: Now) -> Option<OutboxStatus> {
        matches!(self.wan, Wan::Field(_)).then(|| self.outbox.status(now, &self.config.limits))
    }

    pub(super) fn lost_messages(&self) -> u64 {
        let own = self.outbox.losses();
        (own.before.saturating_add(own.count)).saturating_add(self.passing.accounts.lost)
    }
}
