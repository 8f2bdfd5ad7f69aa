//! The promises about commands and revocations. They are judged by what head-ends and meters send and receive, and by what
//! the disks hold durably. No engine is asked.

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;

use amphikey_testkit::apdu;

use super::auditor::Proof;
use super::broadcasts::is_broadcast;
use super::lan::{echo_of, id_of, is_request};
use super::network::{Host, LAN_DELAY, Socket};
use super::trace::{self, Seen};

/// A node that was frozen for this long refuses the commands that waited for it.
const STALL: Duration = Duration::from_secs(2);
/// Around a freeze, a hub dates commands to its start: from one tick before it, and until its
/// sockets are drained.
const BEFORE_FREEZE: Duration = Duration::from_millis(200);
const AFTER_FREEZE: Duration = Duration::from_millis(500);
/// How long the ends of a new link take to compare clocks.
const OPENING_TIME: Duration = Duration::from_millis(200);
/// With so many sent just ahead of it, a command is held in a burst.
const BURST: usize = 10;
/// The end of a freeze that still lasts.
const NOT_YET: Duration = Duration::from_secs(1 << 40);

#[derive(Debug, Clone, Copy)]
enum Promise {
    Once,
    InTime,
    InOrder,
    Proved,
    NotRevoked,
    OwnAnswers,
    NotDenied,
}

#[derive(Default)]
pub struct Promises {
    /// Commands on different connections count as simultaneous within this time.
    pub simultaneous: Duration,
    /// The called ApTitle of a meter that the policy denies everything.
    pub denied: Option<Vec<u8>>,
    commands: Vec<Command>,
    /// By meter, the commands that have run, as places in `commands`.
    ran: HashMap<Vec<u8>, Vec<usize>>,
    /// When each message was first sent, and the gateway of the meter that sent it.
    first_sent: HashMap<Vec<u8>, (Duration, Option<Host>)>,
    /// Gateways, each with the time when its revocation was in force on every running hub.
    revoked: Vec<(Host, Duration)>,
    /// Hubs, each with the start and the end of a freeze.
    freezes: Vec<(Host, Duration, Duration)>,
    /// The start and the end of each time in which links stalled or lost datagrams.
    delays: Vec<(Duration, Duration)>,
    /// When links opened.
    openings: Vec<Duration>,
    /// When a meter's answer reached a head-end.
    answered: Vec<Duration>,
    /// The answer that each echoed read must get, and on which socket.
    echoes: Vec<(Socket, Vec<u8>)>,
}

/// All the copies of one command.
struct Command {
    apdu: Vec<u8>,
    copies: Vec<Attempt>,
    runs: usize,
    /// The error codes that have come back.
    errors: Vec<u8>,
    /// How often a hub has forgotten it: by answering it, or by being killed.
    forgotten: usize,
}

#[derive(Clone, Copy)]
struct Attempt {
    sent_at: Duration,
    socket: Socket,
    hub: Host,
    /// A UDP head-end has sent it for want of an answer.
    is_retry: bool,
}

/// A command as it reaches a meter.
pub struct Run<'a> {
    pub now: Duration,
    pub apdu: &'a [u8],
    /// The called ApTitle of each meter that gets it. Only a broadcast has several.
    pub meters: &'a [Vec<u8>],
    /// The hubs' `command_expiry_seconds`.
    pub expiry: Duration,
    pub is_over_udp: bool,
    pub proofs: &'a [Proof],
    pub is_proved_at_gateway: bool,
}

/// Whether a head-end's APDU is a whole request that is, or may be, more than a read.
pub fn is_command(apdu: &[u8]) -> bool {
    is_request(apdu) && (is_encrypted(apdu) || matches!(apdu::service(apdu)[0], 0x40 | 0x4f))
}

fn is_encrypted(apdu: &[u8]) -> bool {
    apdu::epsem_of(apdu)[0] & 0x0c == 0x08
}

impl Promises {
    pub fn revoked(&mut self, gateway: Host, now: Duration) {
        self.revoked.push((gateway, now));
    }

    pub fn frozen(&mut self, hub: Host, now: Duration) {
        self.freezes.push((hub, now, NOT_YET));
    }

    pub fn thawed(&mut self, hub: Host, now: Duration) {
        let freezes = self.freezes.iter_mut().filter(|freeze| freeze.0 == hub);
        freezes.for_each(|freeze| freeze.2 = freeze.2.min(now));
    }

    pub fn links_delayed(&mut self, start: Duration, end: Duration) {
        self.delays.push((start, end));
    }

    pub fn link_opened(&mut self, now: Duration) {
        self.openings.push(now);
    }

    pub fn killed(&mut self, hub: Host) {
        let commands = self.commands.iter_mut();
        let known = commands.filter(|command| command.copies.iter().any(|it| it.hub == hub));
        known.for_each(|command| command.forgotten += 1);
    }

    pub fn meter_sent(&mut self, now: Duration, gateway: Host, apdu: &[u8]) {
        let first = self.first_sent.entry(apdu.to_vec());
        first.or_insert((now, Some(gateway)));
    }

    pub fn head_end_sent(
        &mut self,
        now: Duration,
        (socket, hub): (Socket, Host),
        apdu: &[u8],
        is_retry: bool,
    ) {
        self.first_sent.entry(apdu.to_vec()).or_insert((now, None));
        if let Some(result) = echo_of(apdu).map(apdu::read_result) {
            self.echoes.push((socket, apdu::reply(apdu, &result)));
        }
        if !is_command(apdu) {
            return;
        }
        let place = self.place_of(apdu).unwrap_or_else(|| {
            self.commands.push(Command {
                apdu: apdu.to_vec(),
                copies: Vec::new(),
                runs: 0,
                errors: Vec::new(),
                forgotten: 0,
            });
            self.commands.len() - 1
        });
        self.commands[place].copies.push(Attempt {
            sent_at: now,
            socket,
            hub,
            is_retry,
        });
    }

    pub fn head_end_received(&mut self, now: Duration, socket: Socket, apdu: &[u8]) {
        let origin = self.first_sent.get(apdu).copied();
        if let Some((sent_at, Some(gateway))) = origin {
            self.check_not_revoked(gateway, sent_at, apdu);
        }
        let Some(id) = id_of(apdu, 0xa4) else { return };
        self.answered.extend(origin.map(|_| now));
        if let Some((asker, _)) = self.echoes.iter().find(|it| it.1 == apdu) {
            trace::count(Seen::ClashingReadAnswered);
            if *asker != socket {
                broken(
                    Promise::OwnAnswers,
                    apdu,
                    "reached a flow that had not asked",
                );
            }
        }
        let is_answered = |command: &&mut Command| {
            command.copies.iter().any(|copy| copy.socket == socket)
                && id_of(&command.apdu, 0xa8) == Some(id)
        };
        let Some(command) = self.commands.iter_mut().rfind(is_answered) else {
            return;
        };
        command.forgotten += 1;
        // What no meter has sent is a node's own error.
        if origin.is_none() {
            trace::count(Seen::CommandRefused);
            let code = apdu::service(apdu)[0];
            trace::note(now, format_args!("message {id} gets the error {code:02x}"));
            command.errors.push(code);
            command.check_errors();
        }
    }

    pub fn meter_received(&mut self, gateway: Host, apdu: &[u8]) {
        if let Some((sent_at, _)) = self.first_sent.get(apdu) {
            self.check_not_revoked(gateway, *sent_at, apdu);
        }
    }

    /// The broadcast that an APDU is a copy of, under its own title or a meter's.
    pub fn broadcast_behind(&self, copy: &[u8]) -> Option<Vec<u8>> {
        let is_like = |it: &[u8]| {
            [0xa8, 0xbe].map(|tag| apdu::element(it, tag) == apdu::element(copy, tag)) == [true; 2]
        };
        let mut sent = self.commands.iter().map(|it| &it.apdu);
        sent.rfind(|it| is_broadcast(it) && is_like(it)).cloned()
    }

    pub fn command_ran(&mut self, run: &Run<'_>) {
        let Some(place) = self.place_of(run.apdu) else {
            broken(Promise::Once, run.apdu, "ran, but no head-end has sent it");
        };
        let id = id_of(run.apdu, 0xa8).unwrap_or_default();
        trace::note(run.now, format_args!("message {id} runs"));
        if (self.denied.as_ref()).is_some_and(|denied| run.meters.contains(denied)) {
            broken(
                Promise::NotDenied,
                run.apdu,
                "reached a meter that the policy denies",
            );
        }
        // A broadcast has run as often as any one meter has had it.
        let runs_at = |meter| {
            self.ran
                .get(meter)
                .into_iter()
                .flatten()
                .filter(|it| **it == place)
                .count()
        };
        let runs = run.meters.iter().map(runs_at).max().unwrap_or(0) + 1;
        self.commands[place].runs = runs.max(self.commands[place].runs);
        let command = &self.commands[place];
        command.check_once(run);
        command.check_errors();
        command.check_proved(run);
        self.check_in_time(command, run);

        for meter in run.meters {
            for earlier in self.ran.get(meter).into_iter().flatten() {
                self.check_in_order(*earlier, place);
            }
            self.ran.entry(meter.clone()).or_default().push(place);
        }
        trace::count(match apdu::epsem_of(run.apdu)[0] & 3 {
            _ if is_broadcast(run.apdu) && self.denied.is_some() => Seen::BroadcastRanPastHospital,
            _ if is_encrypted(run.apdu) => Seen::EncryptedCommandRan,
            1 => Seen::ErrorsOnlyCommandRan,
            _ => Seen::CleartextCommandRan,
        });
    }

    fn place_of(&self, apdu: &[u8]) -> Option<usize> {
        self.commands.iter().rposition(|it| it.apdu == apdu)
    }

    fn check_not_revoked(&self, gateway: Host, sent_at: Duration, apdu: &[u8]) {
        let mut revocations = self.revoked.iter();
        if let Some((_, at)) = revocations.find(|it| it.0 == gateway && it.1 < sent_at) {
            let how = format!("was sent {:?} after the revocation", sent_at - *at);
            broken(Promise::NotRevoked, apdu, format!("{how}, and arrived"));
        }
    }

    fn check_in_time(&self, command: &Command, run: &Run<'_>) {
        let written_at = run.proofs.iter().map(|proof| proof.written_at).max();
        let age = (run.now - LAN_DELAY).saturating_sub(written_at.unwrap_or_default());
        if age > run.expiry {
            let how = format!("ran {age:?} after its hub had sent it");
            broken(Promise::InTime, run.apdu, how);
        }
        if command
            .errors
            .iter()
            .filter(|it| **it == apdu::NETT)
            .count()
            >= command.copies.len()
        {
            broken(Promise::InTime, run.apdu, "ran after it had got `nett`");
        }
        let first = command.copies[0];
        let is_along = |it: &&Command| {
            (it.copies[0].socket, it.copies[0].sent_at) == (first.socket, first.sent_at)
        };
        let ahead = self.commands.iter().take_while(|it| it.apdu != run.apdu);
        if ahead.filter(is_along).count() >= BURST {
            trace::count(Seen::HeldCommandRan);
            let answered = self
                .answered
                .iter()
                .copied()
                .filter(|at| *at > first.sent_at);
            let times =
                Vec::from_iter([first.sent_at].into_iter().chain(answered).chain([run.now]));
            let silence = times
                .windows(2)
                .map(|it| it[1] - it[0])
                .max()
                .unwrap_or_default();
            if silence > run.expiry + self.simultaneous + 4 * LAN_DELAY {
                let how = format!("ran after {silence:?} in which nothing was answered");
                broken(Promise::InTime, run.apdu, how);
            }
        }
        let has_stalled = |copy: &Attempt| {
            self.freezes.iter().any(|(hub, start, end)| {
                *hub == copy.hub && *end - *start >= STALL && (start..end).contains(&&copy.sent_at)
            })
        };
        if command.copies.iter().all(has_stalled) {
            broken(Promise::InTime, run.apdu, "ran after its hub had stalled");
        }
    }

    /// Checks that the command which runs now is not older than one which ran before it.
    fn check_in_order(&self, before: usize, now: usize) {
        let [ran, runs] = [before, now].map(|place| &self.commands[place]);
        let (first, last) = (ran.copies[0], runs.copies[runs.copies.len() - 1]);
        let is_older = match (&ran.copies[..], &runs.copies[..]) {
            ([one], [other]) if one.socket == other.socket => now < before,
            _ => self.dates(last.sent_at).1 + self.simultaneous < self.dates(first.sent_at).0,
        };
        if is_older {
            let newer = id_of(&ran.apdu, 0xa8).unwrap_or_default();
            let lead = first.sent_at - last.sent_at;
            let how = format!("ran after message {newer}, which was sent {lead:?} later");
            broken(Promise::InOrder, &runs.apdu, how);
        }
    }

    /// The earliest and the latest date that the hubs may give a command.
    fn dates(&self, sent_at: Duration) -> (Duration, Duration) {
        let mut dates = (sent_at, sent_at);
        // Backwards, since a freeze that follows closely on another takes over its start.
        for (_, start, end) in self.freezes.iter().rev() {
            let start = start.saturating_sub(BEFORE_FREEZE);
            if (start..*end + AFTER_FREEZE).contains(&dates.0) {
                dates = (start, dates.1.max(*end));
            }
        }
        // Commands count as simultaneous within the shortest delay that their link has shown, which
        // is long if it was held up while its ends compared clocks.
        for (start, end) in &self.delays {
            let is_hit = |opened: &Duration| *start < *opened + OPENING_TIME && opened < end;
            if sent_at < *end && self.openings.iter().any(is_hit) {
                dates.1 += *end - *start;
            }
        }
        dates
    }
}

impl Command {
    /// A retry reaches a UDP meter, as it would on a wire. A TCP meter gets one only if the hub has
    /// forgotten the copy before it.
    fn check_once(&self, run: &Run<'_>) {
        let retries = self.copies.iter().filter(|copy| copy.is_retry).count();
        let dropped = match run.is_over_udp && !is_broadcast(&self.apdu) {
            true => 0,
            false => retries.saturating_sub(self.forgotten),
        };
        let allowed = self.copies.len() - dropped;
        if self.runs > allowed {
            let how = format!("ran {} times, and may run {allowed}", self.runs);
            broken(Promise::Once, &self.apdu, how);
        }
    }

    /// These errors say that a copy has not run, so its head-end may send it again.
    fn check_errors(&self) {
        let is_denial = |code: &&u8| [apdu::UAT, apdu::ISC, apdu::BSY, apdu::ONP].contains(code);
        if self.runs + self.errors.iter().filter(is_denial).count() > self.copies.len() {
            let how = format!("ran, and got the errors {:02x?} all the same", self.errors);
            broken(Promise::Once, &self.apdu, how);
        }
    }

    fn check_proved(&self, run: &Run<'_>) {
        if run.proofs.len() < self.runs {
            let how = "ran before a hub's signature over it was durable";
            broken(Promise::Proved, &self.apdu, how);
        }
        if !run.is_proved_at_gateway && !is_encrypted(&self.apdu) {
            let how = "ran before its gateway had flushed the hub's receipt";
            broken(Promise::Proved, &self.apdu, how);
        }
    }
}

fn broken(promise: Promise, apdu: &[u8], how: impl Display) -> ! {
    let id = id_of(apdu, 0xa8).unwrap_or_default();
    panic!("the promise {promise:?} is broken: message {id} {how}");
}
