use amphikey_web_ui::views::access::*;
use amphikey_web_ui::views::cluster::{self, Cluster, Drain, HubRow, State};
use amphikey_web_ui::views::dashboard::*;
use amphikey_web_ui::views::devices::*;
use amphikey_web_ui::views::diagnosis::*;
use amphikey_web_ui::views::meters::*;
use amphikey_web_ui::views::policy::*;
use amphikey_web_ui::views::records::*;
use amphikey_web_ui::views::recovery::{Holder, Recovery, Rotated, Unconfirmed};
use amphikey_web_ui::views::settings::*;
use amphikey_web_ui::views::usage::*;
use amphikey_web_ui::{
    Activity, Badge, Count, Form, Frame, Listing, Megabytes, Role, Template, Time, User,
};
use jiff::{SignedDuration, Timestamp};

type Rendered = Vec<(&'static str, String)>;

/// Gives each view the frame, and renders it.
macro_rules! pages {
    ($frame:expr; $($page:literal: $view:ident { $($fields:tt)* }),* $(,)?) => {
        vec![$(($page, $view { frame: $frame, $($fields)* }.render().unwrap())),*]
    };
}

/// Puts one name wherever a user's text can go.
pub struct Samples {
    name: &'static str,
    role: Role,
}

fn ago(minutes: i64) -> Time {
    Time(Timestamp::now() - SignedDuration::from_mins(minutes))
}

fn key() -> Key {
    Key {
        fingerprint: "3fa9c07be1d24a6688f05c1e9b7d2a40".repeat(2),
        algorithm: "Raccoon".into(),
        added: Some(ago(90_000)),
    }
}

fn listing<T>(rows: impl IntoIterator<Item = T>) -> Listing<T> {
    Listing {
        rows: rows.into_iter().collect(),
        first: None,
        next: Some("?after=x".into()),
    }
}

impl Samples {
    pub fn new(name: &'static str, role: Role) -> Self {
        Self { name, role }
    }

    pub fn pages(&self) -> Rendered {
        [
            self.access(),
            self.dashboards(),
            self.devices(),
            self.meters(),
            self.policy(),
            self.records(),
            self.settings(),
            self.cluster(),
        ]
        .concat()
    }

    fn name(&self) -> String {
        self.name.into()
    }

    fn frame(&self, path: &str) -> Frame {
        let values =
            ["name", "search", "text", "stamp", "members"].map(|field| (field.into(), self.name()));
        Frame {
            is_in_cluster: true,
            path: path.into(),
            user: Some(User {
                name: self.name(),
                role: self.role,
            }),
            csrf: "the-token".into(),
            form: Form {
                values: values.into(),
                error: None,
            },
            ..Frame::default()
        }
    }

    fn access(&self) -> Rendered {
        pages![Frame { user: None, ..self.frame("/") };
            "login": Login {},
            "setup": Setup {},
            "unclaimed": Unclaimed {},
            "problem": Problem { status: 404, message: self.name() },
        ]
    }

    fn dashboards(&self) -> Rendered {
        let bar = |n: u64| Activity {
            deniable: 300 + n * 37 % 140,
            authenticated: n * 53 % 70,
            handshakes: n * 7 % 5,
            refusals: u64::from(n.is_multiple_of(17)),
        };
        let live = |links| Live {
            alarms: Alarms {
                raised: vec![Alarm {
                    message: self.name(),
                    remedy: self.name(),
                    device: Some(self.name()),
                    since: ago(7),
                    is_recovery: true,
                }],
                total: Count(1),
                key_changed: Count(1),
                unverified: Count(2),
            },
            checklist: Some(Checklist {
                has_device: true,
                meter: Some(self.name()),
                ..Checklist::default()
            }),
            figures: Figures {
                links,
                authenticated_sessions: Count(1984),
                deniable_sessions: Count(1984),
                history: (0..60).map(bar).collect(),
            },
        };
        pages![self.frame("/");
            "dashboard": Dashboard {
                ap_title: ".77.1".into(), listeners: vec!["10.0.0.2:1154".into()],
                live: live(Links::Devices { up: Count(1984), down: Count(16) }),
                                diagnosis: Some(self.diagnosis()),
                refusals: vec![Refusal { time: ago(3), message: self.name() }],
                changes: self.audit(),
            },
        ]
    }

    fn diagnosis(&self) -> Diagnosis {
        let stops = [
            (Place::HeadEnd, Verdict::Fine),
            (Place::Hub, Verdict::Fine),
            (Place::Gateway, Verdict::Failed),
            (Place::Meter, Verdict::Untested),
        ];
        Diagnosis {
            stops: stops.map(|(place, verdict)| Stop { place, verdict }).into(),
            checks: vec![Check {
                verdict: Verdict::Failed,
                finding: self.name(),
                remedy: Some(self.name()),
            }],
        }
    }

    fn audit(&self) -> Vec<AuditEntry> {
        let entry = |outcome| AuditEntry {
            time: ago(12),
            actor: self.name(),
            origin: "10.0.0.8".into(),
            action: "device.revoke".into(),
            subject: self.name(),
            detail: self.name(),
            outcome,
        };
        [Badge::Done, Badge::Refused].map(entry).into()
    }

    fn device(&self, trust: Badge) -> DeviceRow {
        DeviceRow {
            name: self.name(),
            trust,
            is_up: trust == Badge::Verified,
            held_by: vec![self.name()],
            since: Some(ago(41)),
            meters: Count(1200),
            key: Some(key()),
        }
    }

    fn cluster(&self) -> Rendered {
        use cluster::{Hub, Remove};
        let hub = |state| HubRow {
            name: self.name(),
            is_this: state == State::Ready,
            state,
            since: ago(12),
            release: Some(self.name()),
            devices: Count(1322),
            address: Some(self.name()),
            urls: vec![self.name()],
            member_key: key().fingerprint,
            passed_on: Count(7),
            problem: Some(self.name()),
        };
        let drain = Drain {
            devices: Count(3),
            stranded: Count(1),
            stranded_names: vec![self.name()],
            connections: Count(2),
            open_requests: Count(5),
        };
        pages![self.frame("/cluster");
            "cluster": Cluster { hubs: [State::Ready, State::Drained, State::Unreachable].map(hub).into() },
            "draining-hub": Hub { hub: hub(State::Draining), drain: Some(drain) },
            "lost-hub": Hub { hub: hub(State::Unreachable), drain: None },
            "remove-hub": Remove { hub: hub(State::Drained) },
        ]
    }

    fn meter(&self) -> MeterRow {
        MeterRow {
            ap_title: "2.16.124.113620.1.22.0.123.1".into(),
            serial: Some(self.name()),
            device: self.name(),
            address: "tcp://10.0.0.5:1153".into(),
            heard: Some(ago(4)),
        }
    }

    fn devices(&self) -> Rendered {
        let states = [
            Badge::Verified,
            Badge::Unverified,
            Badge::KeyChanged,
            Badge::Revoked,
        ];
        let used = || Usage {
            month: "2026-01".into(),
            sent: Megabytes(1_200_000_000),
            received: Megabytes(640_000_000),
            total: Megabytes(1_840_000_000),
        };
        let spending = |budget| Spending {
            usage: used(),
            budget: Count(budget),
            is_over_budget: budget == 1000,
        };
        pages![self.frame("/devices");
                   "devices": Devices { total: Count(2000), devices: listing(states.map(|trust| self.device(trust))) },
                   "device": Device {
                       device: self.device(Badge::KeyChanged),
                       rotations: vec![self.name()], trouble: vec![self.name()], release: Some(self.name()), lacks: vec![self.name()], groups: vec![self.name()],
        former_keys: vec![(key(), Badge::Retired)],
                       sessions: vec![Session { mode: Badge::Deniable, address: "10.1.0.7:40112".into(), messages: Count(8120), opened: ago(41) }],
                       tunnels: vec![Tunnel { listen: "10.0.0.2:502".into(), mode: Badge::Authenticated, connections: Count(1), problem: Some(self.name()) }],
                       usage: Months { current: spending(5000), has_own_budget: false, earlier: vec![used(), used()] },
                       meters: vec![self.meter()],
                       history: self.audit(),
                   },
                   "usage": Ranking { devices: listing([0, 1000, 5000].map(|budget| (self.name(), spending(budget)))) },
                   "budget": Budget { name: self.name(), used: used().total, default: Count(5000) },
                   "enrol": Enrol { open: listing([OpenToken { id: self.name(), device: self.name(), expires: ago(-600) }]) },
                   "token": TokenIssued { device: self.name(), token: "sample".repeat(30).into(), urls: vec![self.name()], needs_approval: true, expires: ago(-600) },
                   "upload": UploadKey {},
                   "import-keys": ImportKeys { problems: vec![self.name()] },
                   "confirm": ConfirmKey { name: self.name(), offered: key(), current: Some(key()) },
                   "rotate": Rotate { names: vec![self.name()] },
                   "revoke": Revoke { names: vec![self.name(), self.name()], meters: Count(2400) },
                   "remove": Remove { name: self.name() },
                   "replace": Replace { name: self.name(), meters: Count(1200) },
               ]
    }

    fn meters(&self) -> Rendered {
        let reading = Reading {
            table: "ST1".into(),
            mode: Some(Badge::Deniable),
            fields: vec![("serial".into(), self.name())],
            bytes: vec![7; 32],
        };
        let moved = MeterRow {
            device: "pole-8".into(),
            ..self.meter()
        };
        pages![self.frame("/meters");
            "meters": Meters { total: Count(2), meters: listing([self.meter(), self.meter()]) },
            "silent": Silent { meters: listing([self.meter()]) },
            "unregistered": Unregistered { sightings: listing([Sighting { ap_title: self.name(), device: Some(self.name()), registered_to: Some(self.name()), seen: ago(9) }]) },
            "meter": Meter { meter: self.meter(), diagnosis: self.diagnosis(), reading: Some(reading) },
            "edit-meter": EditMeter { is_new: true },
            "remove-meter": RemoveMeter { meter: self.meter() },
            "import": Import { problems: vec![self.name()] },
            "preview": Preview {
                file_name: self.name(), upload: "1".into(),
                added: Count(1200), changed: Count(1), unchanged: Count(40), merged: Count(0),
                notes: vec![self.name()], openings: vec![self.name()],
                sample: vec![(self.meter(), None), (moved, Some(self.meter()))],
            },
        ]
    }

    fn policy(&self) -> Rendered {
        let standing = || Standing {
            revision: 4,
            is_draft: true,
            stamp: "1".into(),
        };
        let rule = |class: &str, action: &str| Rule {
            class: class.into(),
            action: action.into(),
            device: self.name(),
            calling: ".2".into(),
            key_id: "2, 3".into(),
            exceptions: self.name(),
            awaits_review: action == "deny",
            reason: self.name(),
            ..Rule::default()
        };
        let diff = || {
            vec![
                DiffLine::Gap,
                DiffLine::Same("[[rule]]".into()),
                DiffLine::Removed(self.name()),
                DiffLine::Added(self.name()),
            ]
        };
        let effects = || Effects {
            changes: vec![self.name()],
            diff: diff(),
            openings: vec![self.name()],
            warnings: vec![self.name()],
            faults: vec![],
        };
        let revision = |number| Revision {
            number,
            time: ago(50),
            author: self.name(),
            note: self.name(),
        };
        let outcome = |mode| {
            Some(Outcome {
                mode,
                rule: Some(1),
                notes: vec![self.name()],
                reason: self.name(),
            })
        };
        pages![self.frame("/policy");
            "policy": Rules {
                standing: standing(),
                rules: vec![rule("control", "deny"), rule("telemetry", "deniable"), rule("opaque", "authenticated")],
                groups: vec![Group { name: self.name(), size: Count(12), members: vec![self.name()] }],
            },
            "rule": EditRule { number: Some(2) },
            "group": EditGroup { is_new: false },
            "text": Text { standing: standing() },
            "try": Trial { standing: standing(), in_force: outcome(Badge::Deniable), in_draft: outcome(Badge::Authenticated) },
            "review": Review { standing: standing(), overtaken_by: Some(Overtaking { revisions: [3, 4].map(revision).into(), diff: diff() }), effects: effects() },
            "discard": Discard {},
            "history": History { standing: standing(), revisions: listing([4, 3].map(revision)) },
            "rollback": Rollback { number: 3, in_force: 4, effects: effects() },
        ]
    }

    fn records(&self) -> Rendered {
        let message = Message {
            id: "0a1b2c3d4e5f".into(),
            time: ago(2),
            device: self.name(),
            meter: Some(self.meter().ap_title),
            is_answer: false,
            services: "full write ST7".into(),
            is_signed: true,
            is_accepted: false,
            outcome: Some(Badge::Expired),
        };
        let verified = Verified {
            sealed_by: key().fingerprint,
            sessions: Count(2),
            messages: Count(48),
            unsigned: Count(1),
            withheld: Count(3),
        };
        pages![self.frame("/evidence");
            "evidence": Evidence { is_filtered: false, messages: listing([message]) },
            "export": ExportEvidence {},
            "verify": VerifyEvidence { verified: Some(verified) },
            "audit": Audit { is_filtered: false, entries: listing(self.audit()) },
        ]
    }

    fn settings(&self) -> Rendered {
        let user = || UserRow {
            name: self.name(),
            role: Role::Operator,
            has_totp: true,
            last_login: Some(ago(9000)),
        };
        let token = TokenRow {
            name: self.name(),
            role: Role::Viewer,
            added: ago(9000),
            expires: Some(ago(-90_000)),
        };
        pages![self.frame("/settings");
            "account": Account { has_totp: false },
            "totp": StartTotp { salt: "00".into(), secret: "SAMPLE".repeat(5).into(), uri: format!("otpauth://totp/{}", self.name).into() },
            "totp-off": StopTotp {},
            "users": Users { users: vec![user()] },
            "user": EditUser { account: user() },
            "admin-user": EditUser { account: UserRow { role: Role::Admin, ..user() } },
            "remove-user": RemoveUser { name: self.name() },
            "tokens": Tokens { tokens: vec![token], created: Some("sample".repeat(8).into()) },
            "revoke-token": RevokeToken { name: self.name() },
            "key": NodeKey { key: key(), former: vec![FormerKey { key: key(), devices: Count(3) }], next: Some(NextKey { key: key(), lacked_by: vec![self.name()] }) },
            "recovery": Recovery {
                unconfirmed: Some(Unconfirmed {
                    code: "3fa9c07b".into(),
                    as_of: ago(600),
                    causes: vec![self.name()],
                    devices: vec![self.name(); 2],
                    device_count: Count(1200),
                    tokens: vec![Holder { name: self.name(), role: "admin".into() }],
                    users: vec![Holder { name: self.name(), role: "viewer".into() }],
                    policy: Some((7, ago(9000))),
                    recovery_key: Some(key().fingerprint),
                }),
                rotated: vec![Rotated { name: self.name(), fingerprint: key().fingerprint, origin: self.name() }],
                rotated_count: Count(1),
            },
            "retire-hub-key": RetireHubKey { fingerprint: key().fingerprint },
            "rotate-hub-key": RotateHubKey {},
            "backup": Backup { recovery_key: Some(key().fingerprint) },
            "backup-without-a-key": Backup { recovery_key: None },
        ]
    }
}
