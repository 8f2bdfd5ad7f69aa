//! Asking a running node, through the Unix socket in its state folder.
//!
//! The asker sends a JSON [`Question`] and ends its input, then reads a JSON [`Reply`].

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::name::Name;
use amphikey_model::probe::{MAX_TIMEOUT, Order};
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::status::LinkState;
use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::folder::{Bar, Folder};

/// How long an asker may take to send its question, and to read the answer.
pub const TRANSFER_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an answer may take, beyond the time that a probe is given.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// A bar takes no disk, so a node that needs longer is stuck.
const REVOKE_TIMEOUT: Duration = Duration::from_secs(2);

/// Each says what its answer is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// [`Report`](amphikey_model::status::Report), with every session.
    Status,
    /// `()`, once every change that the registry and the key files hold is in force.
    CatchUp,
    /// The same for the registry alone.
    FollowRegistry,
    /// The names of the other hubs that have not confirmed it, once this node has it in force.
    Bar(Bar),
    /// As text, what revoking these devices bars.
    KeysToBar(Vec<Name>),
    /// `()`
    Reload,
    /// `()`, once the registry has the meters that were seen and heard.
    StoreSightings,
    /// `()`, once the registry has the data usage of devices, as fresh as is affordable.
    StoreUsage,
    /// `()`, once the alarms agree with the budgets and the usage in the registry.
    CheckBudgets,
    /// [`Overview`](amphikey_model::status::Overview)
    Overview,
    /// A list of [`RaisedAlarm`](amphikey_model::status::RaisedAlarm).
    Alarms,
    /// A list of [`RecentRefusal`](amphikey_model::status::RecentRefusal).
    Refusals,
    /// A [`DeviceLink`](amphikey_model::status::DeviceLink) for each name.
    Links(Vec<Name>),
    /// The same for the devices in one state, by name.
    DevicesIn {
        state: LinkState,
        prefix: Option<Name>,
        after: Option<Name>,
        limit: usize,
    },
    /// On a field gateway, the round trip to the hub at this URL, if that ends within the time given.
    Echo(String, Duration),
    /// [`ClusterStatus`](amphikey_model::status::ClusterStatus)
    Cluster,
    /// The [`DrainProgress`](amphikey_model::status::DrainProgress) of a hub, or of this one, after
    /// starting or undoing its drain if that is asked.
    Drain(Option<Name>, Option<bool>),
    /// [`Probed`](amphikey_model::probe::Probed)
    Probe(Order),
    /// [`Read`](amphikey_model::probe::Read)
    Read(Order, TypedCredentials),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply<T> {
    Answer(T),
    Error(String),
    TooManyProbes,
}

impl Question {
    /// How long it may spend on the network, if it is a probe.
    pub fn patience(&self) -> Option<Duration> {
        match self {
            Self::Echo(_, patience)
            | Self::Probe(Order {
                timeout: patience, ..
            })
            | Self::Read(
                Order {
                    timeout: patience, ..
                },
                _,
            ) => Some(MAX_TIMEOUT.min(*patience)),
            _ => None,
        }
    }

    pub fn timeout(&self) -> Duration {
        match self {
            Self::Bar(_) => REVOKE_TIMEOUT,
            _ => ANSWER_TIMEOUT + self.patience().unwrap_or_default(),
        }
    }
}

/// Whether a node is running on `folder`.
pub fn is_served(folder: &Folder) -> bool {
    with_short_path(&folder.control_socket(), |path| UnixStream::connect(path)).is_ok()
}

/// Asks the node that serves `folder`. `None` means that none is running.
pub fn ask<T: DeserializeOwned>(folder: &Folder, question: Question) -> Result<Option<T>> {
    let exchange = || {
        let mut stream =
            with_short_path(&folder.control_socket(), |path| UnixStream::connect(path))?;
        stream.set_write_timeout(Some(TRANSFER_TIMEOUT))?;
        stream.set_read_timeout(Some(question.timeout()))?;
        stream.write_all(&Zeroizing::new(serde_json::to_vec(&question)?))?;
        stream.shutdown(Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).map(|_| answer)
    };
    let silence = || Refusal::unavailable("the running node does not answer");
    let answer = match exchange() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused
            ) =>
        {
            return Ok(None);
        }
        other => other.with_context(silence)?,
    };
    match serde_json::from_slice(&answer).with_context(silence)? {
        Reply::Answer(answer) => Ok(Some(answer)),
        Reply::Error(message) => bail!(message),
        Reply::TooManyProbes => bail!(Refusal::new(
            RefusalKind::Throttled,
            "too many probes are under way; try again in a moment"
        )),
    }
}

/// A socket's path has about 100 bytes at most, so a longer one goes through its open folder.
pub fn with_short_path<T>(
    path: &Path,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > 100 => {
            let folder = File::open(folder)?;
            use_path(
                &Path::new("/proc/self/fd")
                    .join(folder.as_raw_fd().to_string())
                    .join(name),
            )
        }
        _ => use_path(path),
    }
}
