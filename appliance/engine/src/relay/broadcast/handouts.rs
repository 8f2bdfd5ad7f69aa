//! Writes a gateway's broadcasts to their addresses. Each address gets one APDU at a time, through
//! an ordinary lane, and only so many addresses are served at once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Mode;
use amphikey::evidence::Outcome;
use amphikey_model::broadcast::Plan;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::status::Reason;
use c1222::{ApTitle, Apdu, Oid, ResponseCode, ResponseControl, segment};

use super::gateway::Fanout;
use crate::expiry::Turn;
use crate::hashing::FastMap;
use crate::relay::fault::Fault;
use crate::relay::lanes::LaneId;
use crate::relay::lines::heading::Heading;
use crate::relay::queue::Queued;
use crate::relay::{Context, Exchange, Relay};
use crate::sockets::ConnectionId;

/// How long a line keeps its turn for an answer, and for an error. After that it stays open, but
/// may be closed to make room.
const ANSWER_GRACE: Duration = Duration::from_secs(2);
const ERROR_GRACE: Duration = Duration::from_millis(500);
/// Each address holds its own segments, so they may be only this many times the APDU, and a few more.
const MAX_GROWTH: usize = 4;
const SPARE_SEGMENTS: usize = 64;

/// A broadcast's number, and the index of one of its handouts.
pub type HandoutId = (u64, usize);

/// One copy of a broadcast for one address.
#[derive(Debug)]
pub struct Handout {
    address: Endpoint,
    readdressed_to: Option<ApTitle>,
    /// The titles that it reaches, but for those that lie within another. There is at least one.
    roots: Vec<ApTitle>,
    /// How many meters may answer, unless there is a subtree among them.
    answerers: Option<usize>,
    pub outcome: Option<Outcome>,
}

#[derive(Debug, Default)]
pub struct Handouts {
    sites: FastMap<Endpoint, Site>,
    /// Addresses whose first handout may be ready, and that wait for a turn.
    ready: VecDeque<Endpoint>,
    /// How many addresses have one in a lane.
    active: usize,
    /// What has left a lane, and the line that it was written to.
    left: VecDeque<(HandoutId, Result<ConnectionId, Outcome>)>,
    /// Whether anything may have changed since the last look.
    pub is_due: bool,
    listening: FastMap<ConnectionId, Listening>,
    /// The lines that still keep their turn, and until when.
    graces: BTreeSet<(Instant, ConnectionId)>,
}

#[derive(Debug, Default)]
struct Site {
    /// In the order that they were sent. Those that were given up are skipped later.
    queue: VecDeque<HandoutId>,
    writing: Option<Writing>,
    is_in_ready: bool,
}

struct Writing {
    handout: HandoutId,
    lane: LaneId,
    /// The segments after the one that is in the lane.
    rest: VecDeque<Vec<u8>>,
}

/// Leaves out the segments, which may hold a password.
impl std::fmt::Debug for Writing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Writing({:?})", self.handout)
    }
}

/// A line on which answers to a broadcast may come.
#[derive(Debug)]
struct Listening {
    grace: Instant,
    until: Instant,
    answerers: Option<usize>,
}

impl Handout {
    /// The handouts for the recipients of `plan`, and for each recipient its own. `live` is the same
    /// plan, or one for addresses that the hub does not know yet.
    pub fn of(plan: &Plan<'_>, live: &Plan<'_>) -> (Vec<Self>, Vec<Option<usize>>) {
        let (mut handouts, mut places) = (Vec::<Self>::new(), BTreeMap::new());
        let recipients = plan.recipients().map(|(listed, _)| {
            let planned = live.handout_for(&listed.title)?;
            let at = *places.entry(planned).or_insert_with(|| {
                handouts.push(Self {
                    address: live.handouts[planned].address.clone(),
                    readdressed_to: live.handouts[planned].readdressed_to.cloned(),
                    roots: Vec::new(),
                    answerers: Some(0),
                    outcome: None,
                });
                handouts.len() - 1
            });
            let handout = &mut handouts[at];
            if !(handout.roots.last()).is_some_and(|root| listed.title.is_within(root)) {
                handout.roots.push(listed.title.clone());
            }
            handout.answerers = handout
                .answerers
                .filter(|_| !listed.is_subtree)
                .map(|it| it + 1);
            Some(at)
        });
        let recipients = recipients.collect();
        (handouts, recipients)
    }

    /// The APDU as this address gets it: whole, or in segments.
    fn pieces(&self, fanout: &Fanout) -> Result<VecDeque<Vec<u8>>, Fault> {
        let whole = match &self.readdressed_to {
            Some(meter) => {
                let apdu = Apdu::parse_with_limit(&fanout.apdu, fanout.apdu.len());
                let mut apdu = apdu.map_err(|error| Fault::malformed(&error))?;
                // A meter may know its title only in the form that its head-end uses.
                let relative = apdu.called_ap_title.filter(|it| it.is_relative());
                let base = relative
                    .and_then(|it| fanout.heading.meter.as_bytes().strip_suffix(it.as_bytes()));
                let rest =
                    base.and_then(|base| Oid::relative(meter.as_bytes().strip_prefix(base)?).ok());
                apdu.called_ap_title = Some(rest.unwrap_or(meter.as_oid()));
                apdu.to_vec()
            }
            None => fanout.apdu.clone(),
        };
        if fanout.segment_len == 0 {
            return Ok([whole].into());
        }
        let segments = segment::split(&whole, fanout.segment_len);
        let segments = segments.map_err(|it| Fault::new(ResponseCode::SGNP, it.to_string()))?;
        let most = MAX_GROWTH * whole.len() / fanout.segment_len + SPARE_SEGMENTS;
        let pieces = VecDeque::from_iter(segments.take(most + 1).map(|it| it.into_owned()));
        let too_small = || Fault::new(ResponseCode::SGNP, "its segments hold almost no data");
        (pieces.len() <= most)
            .then_some(pieces)
            .ok_or_else(too_small)
    }
}

impl Handouts {
    /// One of a handout's APDUs has left its lane: for this line, or unwritten.
    pub fn note_left(&mut self, request: &Queued, outcome: Result<ConnectionId, Option<&Fault>>) {
        if let Some(handout) = request.handout {
            let outcome = outcome.map_err(|fault| fault.map_or(Outcome::Refused, Fault::outcome));
            self.left.push_back((handout, outcome));
            self.is_due = true;
        }
    }

    /// Whether the line must not be closed even to make room.
    pub fn holds(&self, line: ConnectionId) -> bool {
        (self.listening.get(&line)).is_some_and(|it| self.graces.contains(&(it.grace, line)))
    }

    /// Whether the line should stay open, although nothing comes on it.
    pub fn listens_on(&self, line: ConnectionId) -> bool {
        self.listening.contains_key(&line)
    }

    pub fn note_answer(&mut self, line: ConnectionId) {
        let Some(listening) = self.listening.get_mut(&line) else {
            return;
        };
        listening.answerers = listening.answerers.map(|it| it.saturating_sub(1));
        if listening.answerers == Some(0) {
            self.graces.remove(&(listening.grace, line));
            self.listening.remove(&line);
            self.is_due = true;
        }
    }

    pub fn tick(&mut self, now: Instant) {
        while self.graces.first().is_some_and(|(until, _)| now >= *until) {
            self.graces.pop_first();
        }
        self.listening.retain(|_, it| now < it.until);
        self.is_due |= !self.ready.is_empty();
    }

    fn listen(&mut self, line: ConnectionId, mut new: Listening) {
        if let Some(old) = self.listening.remove(&line) {
            self.graces.remove(&(old.grace, line));
            new.until = new.until.max(old.until);
            new.answerers = new.answerers.zip(old.answerers).map(|(a, b)| a + b);
        }
        self.graces.insert((new.grace, line));
        self.listening.insert(line, new);
    }

    fn wake(&mut self, address: &Endpoint) {
        let site = self
            .sites
            .get_mut(address)
            .filter(|it| it.writing.is_none());
        if site.is_some_and(|site| !std::mem::replace(&mut site.is_in_ready, true)) {
            self.ready.push_back(address.clone());
            self.is_due = true;
        }
    }
}

impl Relay {
    /// Gives a new broadcast its place at each of its addresses, and among each meter's commands.
    pub fn queue_handouts(&mut self, id: u64) {
        let (open, handouts) = (&self.fanouts.open, &mut self.handouts);
        let Some(fanout) = open.get(&id) else { return };
        // Another hub's may have come first, and have been sent later.
        let is_newer = |it: &&HandoutId| {
            open.get(&it.0)
                .is_some_and(|it| it.timing.sent > fanout.timing.sent)
        };
        for (at, handout) in fanout.handouts.iter().enumerate() {
            let queue = &mut handouts
                .sites
                .entry(handout.address.clone())
                .or_default()
                .queue;
            let newer = queue.iter().rev().take_while(is_newer).count();
            queue.insert(queue.len() - newer, (id, at));
            if let Some(place) = fanout.place {
                self.order.enter_below(&handout.roots, place);
            }
        }
        self.release_handouts(id);
    }

    /// Has the addresses of a broadcast looked at.
    pub fn release_handouts(&mut self, id: u64) {
        let fanout = self.fanouts.open.get(&id).filter(|it| !it.awaits_proof);
        for handout in fanout.into_iter().flat_map(|it| &it.handouts) {
            self.handouts.wake(&handout.address);
        }
    }

    /// Whether a handout may be written among the other commands. Only its last segment runs it.
    pub fn turn_of_handout(&self, (id, at): HandoutId) -> Option<Turn> {
        let fanout = self.fanouts.open.get(&id)?;
        let handout = fanout.handouts.get(at)?;
        let writing = self
            .handouts
            .sites
            .get(&handout.address)?
            .writing
            .as_ref()?;
        let place = fanout.place.filter(|_| writing.rest.is_empty())?;
        Some(self.order.turn_below(&handout.roots, place))
    }

    /// Follows up on what has left its lane, and begins at further addresses while there is room.
    pub fn advance_handouts(&mut self, cx: &mut Context<'_>) {
        if !std::mem::take(&mut self.handouts.is_due) {
            return;
        }
        self.follow_handouts(cx);
        // Half of the connections stay for everything else.
        let turns = cx.config.limits.lan_connections().div_ceil(2);
        while self.handouts.active + self.handouts.graces.len() < turns
            && let Some(address) = self.handouts.ready.pop_front()
        {
            if !self.begin_at(&address, cx) {
                return self.handouts.ready.push_front(address);
            }
        }
    }

    /// Puts the first handout of an address into a lane. Returns false if it must try again later.
    fn begin_at(&mut self, address: &Endpoint, cx: &mut Context<'_>) -> bool {
        while let Some(site) = self.handouts.sites.get_mut(address) {
            site.is_in_ready = false;
            let Some(&(id, at)) = site.queue.front().filter(|_| site.writing.is_none()) else {
                if site.writing.is_none() {
                    self.handouts.sites.remove(address);
                }
                break;
            };
            let fanout = self.fanouts.open.get(&id);
            let found = fanout.and_then(|it| Some((it, it.handouts.get(at)?)));
            let Some((fanout, handout)) = found.filter(|(_, it)| it.outcome.is_none()) else {
                site.queue.pop_front();
                continue;
            };
            if fanout.awaits_proof {
                break;
            }
            let (exchange, meter) = (fanout.exchange, handout.roots[0].clone());
            let begun = handout.pieces(fanout).and_then(|mut rest| {
                let lane = self.lane_for(exchange, &meter, address, cx)?;
                let queued = self.enqueue_piece((id, at), lane, rest.pop_front(), cx);
                queued.inspect_err(|_| self.retire_lane(lane, cx))?;
                let handout = (id, at);
                Ok(Writing {
                    handout,
                    lane,
                    rest,
                })
            });
            let Some(site) = self.handouts.sites.get_mut(address) else {
                break;
            };
            match begun {
                Ok(writing) => {
                    site.queue.pop_front();
                    site.writing = Some(writing);
                    self.handouts.active += 1;
                }
                Err(fault) if fault.reason == Reason::Busy => {
                    site.is_in_ready = true;
                    return false;
                }
                Err(fault) => {
                    let line = format_args!("a broadcast to {address} failed with {fault}");
                    cx.refuse(fault.reason.into(), Some(&meter), line);
                    self.settle_handout((id, at), fault.outcome(), cx);
                }
            }
        }
        true
    }

    fn enqueue_piece(
        &mut self,
        (id, at): HandoutId,
        lane: LaneId,
        piece: Option<Vec<u8>>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let (Some(fanout), Some(piece)) = (self.fanouts.open.get(&id), piece) else {
            return Err(Fault::of(Reason::LinkLost, "the link went down"));
        };
        let heading = Heading {
            meter: fanout.handouts[at].roots[0].clone(),
            ..fanout.heading.clone()
        };
        // The report tells the hub, so the lane must not.
        let exchange = Exchange {
            mode: Mode::Deniable,
            ..fanout.exchange
        };
        let request = Queued {
            command: Some(fanout.timing),
            handout: Some((id, at)),
            ..Queued::plain(piece, exchange, heading, cx.now)
        };
        self.enqueue(lane, request, cx)
    }

    fn follow_handouts(&mut self, cx: &mut Context<'_>) {
        while let Some((id, outcome)) = self.handouts.left.pop_front() {
            self.follow_handout(id, outcome, cx);
        }
    }

    fn follow_handout(
        &mut self,
        id: HandoutId,
        mut outcome: Result<ConnectionId, Outcome>,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        let fanout = self.fanouts.open.get(&id.0)?;
        let (handout, until) = (fanout.handouts.get(id.1)?, fanout.answers_until);
        let (address, answerers) = (handout.address.clone(), handout.answerers);
        let grace = match fanout.control {
            ResponseControl::Always => ANSWER_GRACE,
            _ => ERROR_GRACE,
        };
        let writing = self.handouts.sites.get_mut(&address)?.writing.as_mut()?;
        let (lane, next) = (writing.lane, writing.rest.pop_front());
        if outcome.is_ok() && next.is_some() {
            outcome = Err(self.enqueue_piece(id, lane, next, cx).err()?.outcome());
        }
        self.retire_lane(lane, cx);
        self.handouts.sites.get_mut(&address)?.writing = None;
        self.handouts.active -= 1;
        if let (Ok(line), Some(until)) = (outcome, until) {
            let grace = until.min(cx.now + grace);
            self.handouts.listen(
                line,
                Listening {
                    grace,
                    until,
                    answerers,
                },
            );
        }
        self.settle_handout(id, outcome.err().unwrap_or(Outcome::Delivered), cx);
        // An address keeps its turn, and so its connection, while it has more to get.
        if outcome.is_err() || !self.begin_at(&address, cx) {
            self.handouts.sites.get_mut(&address)?.is_in_ready = false;
            self.handouts.wake(&address);
        }
        Some(())
    }

    fn settle_handout(&mut self, (id, at): HandoutId, outcome: Outcome, cx: &mut Context<'_>) {
        let Some(fanout) = self.fanouts.open.get_mut(&id) else {
            return;
        };
        let Some(handout) = fanout
            .handouts
            .get_mut(at)
            .filter(|it| it.outcome.is_none())
        else {
            return;
        };
        handout.outcome = Some(outcome);
        if let Some(place) = fanout.place {
            self.order
                .leave_below(&handout.roots, place, outcome == Outcome::Delivered);
            let has_lane = |root: &&ApTitle| self.lanes.of_meter(root).next().is_some();
            self.writes
                .wake_meters(handout.roots.iter().filter(has_lane));
        }
        fanout.unsettled -= 1;
        if fanout.unsettled == 0 {
            self.report_fanout(id, cx);
        }
    }

    /// Fails all of a broadcast that is not written yet.
    pub fn give_up_handouts(&mut self, id: u64, fault: &Fault, cx: &mut Context<'_>) {
        let Some(fanout) = self.fanouts.open.get_mut(&id) else {
            return;
        };
        // So that no further handout of it begins below.
        fanout.awaits_proof = true;
        let (exchange, title) = (fanout.exchange, fanout.heading.meter.clone());
        self.follow_handouts(cx);
        for lane in self.lanes.of_flow(&exchange.peer, exchange.ticket.flow) {
            self.fail_queued(
                lane,
                |it| it.handout.is_some_and(|it| it.0 == id),
                Some(fault),
                cx,
            );
        }
        self.follow_handouts(cx);

        let handouts = self
            .fanouts
            .open
            .get(&id)
            .into_iter()
            .flat_map(|it| &it.handouts);
        let open = handouts.enumerate().filter(|(_, it)| it.outcome.is_none());
        let open = Vec::from_iter(open.map(|(at, it)| (at, it.address.clone())));
        if !open.is_empty() {
            let line = format_args!(
                "a broadcast to {title} failed for {} address(es) with {fault}",
                open.len()
            );
            cx.refuse(fault.reason.into(), Some(&title), line);
        }
        if let (Reason::Expired, Some(hub)) = (fault.reason, cx.wan.profile_mut(&exchange.peer)) {
            hub.doubt_clock();
        }
        for (at, address) in open {
            self.settle_handout((id, at), fault.outcome(), cx);
            self.handouts.wake(&address);
        }
    }
}
