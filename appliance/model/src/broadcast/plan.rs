//! Which of a device's meters get a broadcast, and by what copies. The hub and the device both work
//! this out, from the assignment alone.

use std::collections::HashMap;
use std::rc::Rc;

use amphikey::Mode;
use c1222::{ApTitle, SecurityMode};

use super::title::{Scope, below, entry_of, root_of};
use super::{Finding, Listed, Reach, Roster};
use crate::assignment::{Meter, Meters};
use crate::endpoint::Endpoint;
use crate::name::Name;
use crate::policy::{Decision, Inspected, Policy, RuleKeys, Signing, Subject};

/// A broadcast at one device.
#[derive(Debug)]
pub struct Plan<'a> {
    /// Sorted.
    pub meters: Vec<(Listed, Fate)>,
    pub handouts: Vec<Handout<'a>>,
    /// The strictest that the policy asks for any meter that may get it. `None` if none does.
    pub terms: Option<(Mode, Signing)>,
    /// A meter for which the policy asks that.
    pub strictest: Option<ApTitle>,
}

/// What is to become of a broadcast for one meter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    /// It gets the handout with this index.
    Sent(usize),
    /// Why not.
    LeftOut(Rc<str>),
}

/// One write of a broadcast to one address.
#[derive(Debug, PartialEq)]
pub struct Handout<'a> {
    pub address: &'a Endpoint,
    /// If it goes to one meter under that meter's own title.
    pub readdressed_to: Option<&'a ApTitle>,
}

/// A title for which the address or the verdict may differ from that of the one above it.
struct Node<'a, 't> {
    title: &'t ApTitle,
    entry: &'a Meter,
    verdict: Rc<Decision<'t>>,
    is_addressed: bool,
    /// It is neither registered nor a member, and only a rule names it.
    is_only_named: bool,
}

enum Point<'a> {
    Entry(&'a Meter),
    Root,
    Rule,
}

/// A MAC covers the called ApTitle, and so may a mechanism that we do not know.
pub fn may_readdress(message: &Inspected<'_>) -> bool {
    let apdu = &message.apdu;
    let mode = apdu.epsem().map(|it| it.control().security_mode());
    mode == Some(SecurityMode::Cleartext)
        && apdu.authentication.is_none()
        && apdu.mechanism.is_none()
}

impl<'a> Plan<'a> {
    /// `subject` is the broadcast's. Its device and meter are not looked at.
    pub fn new(
        (device, meters): (&Name, &'a Meters),
        scope: &Scope,
        (policy, subject): (&Policy, &Subject<'_>),
        may_readdress: bool,
    ) -> Self {
        let nodes = nodes(meters, scope, policy.named_meters_of(device), |meter| {
            let device = Some(device);
            policy.decide(
                &Subject {
                    device,
                    meter,
                    ..*subject
                },
                RuleKeys::All,
            )
        });
        // For each address, whether it is addressed at all, a denied title there, and its handout.
        let mut sites = HashMap::<_, (bool, Option<Rc<str>>, Option<usize>)>::new();
        for node in &nodes {
            let (is_addressed, obstacle, _) = sites.entry(node.entry.address.site()).or_default();
            *is_addressed |= node.is_addressed;
            if node.verdict.mode.is_none() {
                obstacle.get_or_insert_with(|| node.as_obstacle(may_readdress));
            }
        }

        let mut plan = Self {
            meters: Vec::new(),
            handouts: Vec::new(),
            terms: None,
            strictest: None,
        };
        for node in &nodes {
            let (entry, address) = (node.entry, &node.entry.address);
            let Some((true, obstacle, shared)) = sites.get_mut(&address.site()) else {
                continue;
            };
            let is_meter = !entry.subtree && entry.ap_title == *node.title;
            let is_single = is_meter && may_readdress && root_of(node.title).is_none();
            let is_sent = node.verdict.mode.is_some()
                && (obstacle.is_none() || (is_single && node.is_addressed));
            if is_sent {
                plan.note_terms(node);
            }
            if !node.is_addressed || (node.is_only_named && node.verdict.mode.is_some()) {
                continue;
            }
            let mut hand_out = |readdressed_to| {
                plan.handouts.push(Handout {
                    address,
                    readdressed_to,
                });
                plan.handouts.len() - 1
            };
            let fate = match obstacle {
                None => Fate::Sent(*shared.get_or_insert_with(|| hand_out(None))),
                Some(_) if is_sent => Fate::Sent(hand_out(Some(&entry.ap_title))),
                Some(obstacle) if node.verdict.mode.is_some() => Fate::LeftOut(obstacle.clone()),
                Some(_) => {
                    let reason = &node.verdict.reason;
                    Fate::LeftOut(format!("the policy denies it ({reason:?})").into())
                }
            };
            let listed = Listed {
                title: node.title.clone(),
                is_subtree: entry.subtree && !node.is_only_named,
                is_left_out: !is_sent,
                is_readdressed: is_sent && obstacle.is_some(),
            };
            plan.meters.push((listed, fate));
        }
        plan
    }

    /// Its Authenticated copy signs no answer, so it gives away no more than a Deniable one.
    fn note_terms(&mut self, node: &Node<'_, '_>) {
        let rank = |(mode, signing)| (mode == Mode::Authenticated).then_some(signing);
        let terms = node.verdict.mode.map(|mode| (mode, node.verdict.signing));
        if terms.map(rank) > self.terms.map(rank) {
            (self.terms, self.strictest) = (terms, Some(node.title.clone()));
        }
    }

    pub fn roster(&self) -> Roster {
        self.meters.iter().map(|(it, _)| it.clone()).collect()
    }

    /// Those that it is meant to reach, each with the index of its handout.
    pub fn recipients(&self) -> impl Iterator<Item = (&Listed, usize)> {
        self.meters.iter().filter_map(|(listed, fate)| match fate {
            Fate::Sent(handout) => Some((listed, *handout)),
            Fate::LeftOut(_) => None,
        })
    }

    /// The index of the handout that reaches this title of the plan, if one does.
    pub fn handout_for(&self, title: &ApTitle) -> Option<usize> {
        let found = self.meters.binary_search_by(|(it, _)| it.title.cmp(title));
        match self.meters[found.ok()?].1 {
            Fate::Sent(handout) => Some(handout),
            Fate::LeftOut(_) => None,
        }
    }

    pub fn left_out(&self, device: &Name) -> Vec<Finding> {
        let left_out = self.meters.iter().filter_map(|(listed, fate)| match fate {
            Fate::Sent(_) => None,
            Fate::LeftOut(cause) => Some((listed.clone(), Reach::LeftOut, &**cause)),
        });
        Finding::group(device, left_out)
    }
}

impl Node<'_, '_> {
    /// Why others at its address are left out with it.
    fn as_obstacle(&self, may_readdress: bool) -> Rc<str> {
        let (title, reason) = (self.title, &self.verdict.reason);
        let limit = match may_readdress {
            true => "only a registered meter can be sent it singly",
            false => "a message with a MAC cannot be sent singly",
        };
        format!(
            "it shares its address with {title}, which the policy denies ({reason:?}), and {limit}"
        )
        .into()
    }
}

/// Sorted. A collector decides for itself who is in a group, so for a group they include non-members.
/// `decide` is asked about a title that a rule names, or about `None` for all that no rule does.
fn nodes<'a: 't, 't>(
    meters: &'a Meters,
    scope: &'t Scope,
    named: impl Iterator<Item = &'t ApTitle>,
    decide: impl Fn(Option<&ApTitle>) -> Decision<'t>,
) -> Vec<Node<'a, 't>> {
    let mut points: Vec<(&'t ApTitle, _)> = Vec::new();
    let point = |it: &'a Meter| (&it.ap_title, Point::Entry(it));
    match scope {
        Scope::Below(root) => {
            let entries = entry_of(meters, root)
                .into_iter()
                .chain(below(meters, root));
            points.extend(entries.map(point));
        }
        Scope::WholeDevice | Scope::Listed(_) => points.extend(meters.iter().map(point)),
    }
    points.extend(scope.roots().iter().map(|root| (root, Point::Root)));
    points.extend(named.map(|root| (root, Point::Rule)));
    points.sort_by_key(|(title, _)| *title);

    // What lies above the current title, the nearest last. A verdict is asked for only when needed.
    let (mut entries, mut root) = (Vec::<&Meter>::new(), None);
    let mut rules: Vec<(Option<&ApTitle>, Option<Rc<Decision<'t>>>)> = vec![(None, None)];
    let mut nodes = Vec::new();
    for same in points.chunk_by(|a, b| a.0 == b.0) {
        let (title, mut is_only_named) = (same[0].0, true);
        entries.retain(|it| title.is_within(&it.ap_title));
        rules.retain(|(named, _)| named.is_none_or(|it| title.is_within(it)));
        root = root.filter(|it: &&ApTitle| title.is_within(it));
        for (_, point) in same {
            is_only_named &= matches!(point, Point::Rule);
            match point {
                Point::Entry(meter) => entries.push(meter),
                Point::Root => root = root.or(Some(title)),
                Point::Rule => rules.push((Some(title), None)),
            }
        }
        let is_addressed = root.is_some() || *scope == Scope::WholeDevice;
        if let (Some(entry), Some((named, verdict))) = (entries.last(), rules.last_mut())
            && (is_addressed || !matches!(scope, Scope::Below(_)))
        {
            let verdict = verdict.get_or_insert_with(|| Rc::new(decide(*named)));
            nodes.push(Node {
                title,
                entry,
                verdict: verdict.clone(),
                is_addressed,
                is_only_named,
            });
        }
    }
    nodes
}
