//! The kinds of alarm, and what to do about each.

use serde::{Deserialize, Serialize};

/// The kinds of alarm. Their names are stable: more may be added, but none is changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(utoipa::ToSchema, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum AlarmKind {
    /// The disk is full or read-only, or the registry cannot be used.
    Storage,
    /// The shared database cannot be used, so changes cannot spread.
    Database,
    /// The registry has gone back to an earlier state, which nobody has confirmed.
    DatabaseRewound,
    /// The node was restored from a backup, which nobody has confirmed.
    Restored,
    /// A background job hangs, or has crashed.
    Stalled,
    /// A revocation is in force, and the registry does not have it yet.
    Revocation,
    /// The stored policy is damaged, so everything is denied.
    Policy,
    /// A deny rule from before an upgrade lets through messages that it cannot inspect.
    PolicyReview,
    /// The policy, or a rule of it, is only observed, and so protects nothing.
    PolicyObserved,
    /// A brake on mass commands is on, and refuses them.
    Brake,
    /// A rollout has stopped by itself, or has ended and left gateways out.
    Rollout,
    /// Evidence cannot be stored, so commands are refused.
    Evidence,
    /// The room for evidence has run out, or will within a week.
    EvidenceRoom,
    /// Another hub of the cluster cannot be reached, or this one was removed from it.
    Cluster,
    /// The head-end cannot be reached, so meters' own messages wait in their gateways.
    HeadEnd,
    /// The port of a managed tunnel cannot be opened.
    Tunnel,
    /// A gateway cannot write its outbox, so it keeps messages only in memory.
    Outbox,
    /// A gateway has lost meters' own messages within the last day.
    MessagesLost,
    /// Two nodes hold one key.
    DuplicateKey,
    /// A gateway cannot take its meters and rules, and keeps older ones.
    Assignment,
    /// A peer withheld a receipt, or sent a bad one.
    Receipts,
    /// A gateway reports an alarm of its own, a nearly full disk, overheating or a wrong clock.
    Vitals,
    /// A device has used more data this month than its budget.
    DataBudget,
}

impl AlarmKind {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// What the operator should do.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Storage => {
                "Free space on the state folder's disk, or replace it. Readings still flow, but changes are not stored."
            }
            Self::Database => {
                "Check PostgreSQL, the network to it, and the password in database.secret. A running hub goes on forwarding, and catches up by itself."
            }
            Self::DatabaseRewound | Self::Restored => {
                "Run `amphikey recovery review`, make the lost changes again, and confirm. Until then no token or password works, and a hub links with nobody."
            }
            Self::Stalled => {
                "Check the disks that hold the state folder and the key files, and PostgreSQL if the hub uses it. If they are well, restart the node."
            }
            Self::Revocation => {
                "The node stores it as soon as it can. If no import is under way, see to its other alarms."
            }
            Self::Policy => "Import a policy, or roll back to an earlier one.",
            Self::PolicyReview => {
                "Decide for each such rule whether it should stop those messages too, on the Policy page or with `amphikey policy review`. Traffic flows as before."
            }
            Self::PolicyObserved => {
                "See what it would do with `amphikey policy report`, and then run `amphikey policy enforce`."
            }
            Self::Brake => {
                "Find out who sent the commands, and stop them if they were not meant. Two operators must then each lift the brake, on the Brakes page or with `amphikey brake lift`."
            }
            Self::Rollout => {
                "See why with `amphikey rollout show`. Then cancel the rollout, or resume it if the change was not at fault. `--retry` gives those left out another turn."
            }
            Self::Evidence => {
                "Free space on the state folder's disk, and check that its evidence folder can be written. Commands are refused until then."
            }
            Self::EvidenceRoom => {
                "Move old sessions away with `amphikey evidence archive`, give the disk or evidence_megabytes more room, or lower evidence_days."
            }
            Self::Cluster => {
                "See `amphikey cluster status`. Start a lost hub, mend the network to it, or take it out with `amphikey cluster remove`. A removed hub must join afresh."
            }
            Self::HeadEnd => {
                "Start the head-end, or correct head_end in amphikey.toml. Gateways keep their meters' messages, and send them by themselves."
            }
            Self::Tunnel => {
                "Stop whatever uses that port, or remove the tunnel at the hub and add it with another. The node tries again every second."
            }
            Self::Outbox => {
                "Free space on the gateway's card, or replace it. Let its outbox empty before you restart it."
            }
            Self::MessagesLost => {
                "Read the event logs of its meters. The gateway's log names them. The alarm ends a day after the last loss."
            }
            Self::DuplicateKey => {
                "If an SD card was cloned or stolen, revoke the key and enrol each gateway afresh."
            }
            Self::Assignment => {
                "Upgrade that gateway, or move some of its meters to another. Its log says why it refuses them. Traffic goes on, and the hub applies the current policy to it."
            }
            Self::Receipts => {
                "Check the other gateway's log and network. If neither explains it, revoke that gateway and export the evidence."
            }
            Self::Vitals => {
                "See its vitals with `amphikey device show`, and find the cause with `amphikey device doctor` and `amphikey device log`."
            }
            Self::DataBudget => {
                "Check how often its meters are read, and whether its link keeps dropping. If its data plan allows more, raise the budget with `amphikey device budget`. Traffic goes on."
            }
        }
    }
}
