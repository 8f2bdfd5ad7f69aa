//! A hub's checks on a request for a title that has no entry of its own.

use amphikey::Fingerprint;
use amphikey_c1222::Features;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::classify::Classified;
use super::fault::Fault;
use super::recent::RecentSet;
use super::{Context, Relay};

/// Meters' messages to a title in a subtree, which passed since that may be the head-end's.
/// If it is a meter's, a head-end that relays sends the message back, as a command.
#[derive(Debug, Default)]
pub struct LoopGuard(RecentSet);

impl LoopGuard {
    pub fn note_passed(&mut self, message: &Inspected<'_>, cx: &Context<'_>) {
        if cx.entering == Direction::FromMeter {
            return;
        }
        let is_in_subtree = |(called, _): &(ApTitle, u32)| {
            (cx.directory.entry_of(called)).is_some_and(|it| it.is_subtree_above(called))
        };
        if let Some(name) = name_of(message, cx).filter(is_in_subtree) {
            self.0.insert(cx.now, name);
        }
    }

    fn has_passed(&self, message: &Inspected<'_>, cx: &Context<'_>) -> bool {
        !self.0.is_empty(cx.now)
            && name_of(message, cx).is_some_and(|it| self.0.contains(cx.now, it))
    }
}

/// It leaves out the calling ApTitle, which a proxy relay may fill in.
fn name_of(message: &Inspected<'_>, cx: &Context<'_>) -> Option<(ApTitle, u32)> {
    let called = cx.directory.absolute(message.apdu.called_ap_title?);
    Some((called, message.apdu.calling_invocation_id.value()))
}

impl Relay {
    pub fn check_route_below(
        &self,
        message: &Inspected<'_>,
        classified: &Classified<'_>,
        cx: &Context<'_>,
    ) -> Result<(), Fault> {
        if cx.entering == Direction::FromMeter {
            return Ok(());
        }
        let (title, root) = (&classified.title, &classified.entry.ap_title);
        if self.loops.has_passed(message, cx) {
            let cause =
                format!("it is a meter's own message to {title}, which the head-end has relayed");
            return Err(Fault::of(Reason::ForeignMeter, cause));
        }
        // A device's features are known once it has reported its assignment.
        let lacks_subtrees = |peer: Fingerprint| {
            !cx.wan.features(&peer).contains(Features::SUBTREES)
                && cx.wan.policy_version(&peer).is_some()
        };
        if title != root && classified.device.peer.is_some_and(lacks_subtrees) {
            let name = &classified.device.name;
            let cause = format!("gateway {name:?} needs an upgrade to reach {title} below {root}");
            return Err(Fault::new(ResponseCode::UAT, cause));
        }
        Ok(())
    }
}
