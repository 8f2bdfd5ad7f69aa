//! A new gateway's side of enrolment: dialling the hub that a token names.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use amphikey::{Identity, Mode, PublicKey};
use amphikey_c1222::{
    Client, DownReason, EnrolConfig, Envelope, Event, KeyMessage, Refusal, Transport,
};
use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::Token;
use amphikey_model::name::{Name, is_unsafe_to_print};
use amphikey_model::random;
use amphikey_net::wire::Wire;
use anyhow::{Result, anyhow, bail};
use c1222::ApTitle;
use tokio::time::{sleep, timeout, timeout_at};

/// The pause before the token's addresses are tried again.
const PAUSE: Duration = Duration::from_secs(1);
/// A hub refuses by not answering, but a busy hub does not answer either. Give up after this many.
const REFUSALS: u32 = 3;

/// What a successful enrolment tells the gateway.
#[derive(Debug)]
pub struct Enrolled {
    /// The address that worked.
    pub url: Endpoint,
    pub hub_key: PublicKey,
    pub device: Name,
    /// False if an operator has yet to approve the key.
    pub is_trusted: bool,
}

/// Why one attempt has failed.
#[derive(Debug, thiserror::Error)]
enum AttemptError {
    #[error("{0}")]
    Network(String),
    /// The proxy has refused. More tries could lock its account.
    #[error("{0}")]
    Proxy(io::Error),
    #[error(
        "it does not know this token. It is not the hub that issued it, or it has been restored \
         from a backup or has retired its key since; ask for a new token"
    )]
    Unknown,
    #[error("it cannot prove that it is the hub that issued this token")]
    Impostor,
    #[error("{0}")]
    Declined(String),
}

/// Tries each of the token's addresses in turn, for up to `wait`.
pub async fn enrol(
    token: &Token,
    proxy: Option<&Proxy>,
    identity: &Identity,
    ap_title: Option<&ApTitle>,
    wait: Duration,
) -> Result<Enrolled> {
    let mut config = EnrolConfig::new(identity.clone(), token.hub, token.secret.clone());
    config.server_ap_title = token.hub_ap_title.clone();
    if let Some(title) = ap_title {
        config.ap_title = title.clone();
    }

    let mut errors = vec![None; token.urls.len()];
    let outcome = timeout(wait, try_each(&token.urls, proxy, &config, &mut errors)).await;
    let findings = token.urls.iter().zip(errors);
    let findings: String = findings
        .filter_map(|(url, error)| Some(format!("\n  {url}: {}", error?)))
        .collect();
    match outcome {
        Ok(Ok(Some(enrolled))) => Ok(enrolled),
        Ok(Ok(None)) => bail!("the enrolment has failed{findings}"),
        Ok(Err(declined)) => Err(declined),
        Err(_) => bail!(
            "no hub has completed the enrolment in {} s; it is safe to run this command again{findings}",
            wait.as_secs()
        ),
    }
}

/// Records the latest error for each address. Returns `None` if retrying will not help.
async fn try_each(
    urls: &[Endpoint],
    proxy: Option<&Proxy>,
    config: &EnrolConfig,
    errors: &mut [Option<String>],
) -> Result<Option<Enrolled>> {
    let mut refusals = 0;
    loop {
        for (url, noted) in urls.iter().zip(&mut *errors) {
            match attempt(url, proxy, config.clone()).await {
                Ok(enrolled) => return Ok(Some(enrolled)),
                Err(AttemptError::Declined(cause)) => {
                    return Err(anyhow!("the hub has declined: {cause}"));
                }
                Err(error) => {
                    refusals += u32::from(!matches!(error, AttemptError::Network(_)));
                    *noted = Some(error.to_string());
                }
            }
        }
        if refusals >= REFUSALS {
            return Ok(None);
        }
        sleep(PAUSE).await;
    }
}

/// The transport to tell a link's client of. UDP over IPv4 has the smaller APDUs, so it suits IPv6 too.
pub fn transport_of(wire: &Wire) -> Transport {
    match wire.may_lose_messages() {
        true => Transport::UdpV4,
        false => Transport::Tcp,
    }
}

async fn attempt(
    url: &Endpoint,
    proxy: Option<&Proxy>,
    config: EnrolConfig,
) -> Result<Enrolled, AttemptError> {
    let mut wire = Wire::connect_via(proxy, url)
        .await
        .map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied if proxy.is_some() => AttemptError::Proxy(error),
            _ => network(error),
        })?;
    let mut client = Client::enrol(config, rand::make_rng::<rand::rngs::StdRng>());
    client.handle_connected(Instant::now(), transport_of(&wire));

    let outcome = drive_link(url, &mut client, &mut wire).await;
    client.close(Instant::now());
    while let Some(apdu) = client.poll_transmit() {
        // The hub ends the link by itself if this is lost.
        let _ = wire.send(&apdu).await;
    }
    outcome
}

async fn drive_link(
    url: &Endpoint,
    client: &mut Client,
    wire: &mut Wire,
) -> Result<Enrolled, AttemptError> {
    let (mut hub_key, mut saw_forgery) = (None, false);
    loop {
        while let Some(job) = client.poll_job() {
            let finished = job.run(&mut random::system());
            client.handle_finished(Instant::now(), finished);
        }
        while let Some(event) = client.poll_event() {
            match event {
                Event::ServerKey(key) => hub_key = Some(key),
                Event::Message { mode, payload, .. } => {
                    if let (Mode::Authenticated, Some(hub_key)) = (mode, &hub_key) {
                        return read_answer(&payload, url, hub_key);
                    }
                }
                Event::Refused { reason, .. } => match reason {
                    Refusal::Impostor => return Err(AttemptError::Impostor),
                    // Anyone on the path can send one bad Hello, so keep waiting for a good one.
                    Refusal::Handshake(_) => saw_forgery = true,
                    _ => {}
                },
                Event::Down { reason, .. } => {
                    return Err(match reason {
                        DownReason::NotAccepted if saw_forgery => AttemptError::Impostor,
                        DownReason::NotAccepted => AttemptError::Unknown,
                        DownReason::Duplicate => network("another gateway is using this token now"),
                        other => network(other),
                    });
                }
                _ => {}
            }
        }
        while let Some(apdu) = client.poll_transmit() {
            wire.send(&apdu).await.map_err(network)?;
        }

        let due = client.poll_timeout().unwrap_or(Instant::now() + PAUSE);
        match timeout_at(due.into(), wire.receive()).await {
            Ok(apdu) => client.handle_apdu(Instant::now(), &apdu.map_err(network)?),
            Err(_) => client.handle_timeout(Instant::now()),
        }
    }
}

fn read_answer(
    payload: &[u8],
    url: &Endpoint,
    hub_key: &PublicKey,
) -> Result<Enrolled, AttemptError> {
    let unreadable =
        || AttemptError::Declined("its answer needs a later release of amphikey".into());
    match Envelope::parse(payload) {
        Ok(Envelope::Keys(KeyMessage::Enrolled { is_trusted, device })) => Ok(Enrolled {
            url: url.clone(),
            hub_key: hub_key.clone(),
            device: device.parse().map_err(|_| unreadable())?,
            is_trusted,
        }),
        Ok(Envelope::Keys(KeyMessage::Declined { cause })) => Err(AttemptError::Declined(
            cause.replace(is_unsafe_to_print, " "),
        )),
        _ => Err(unreadable()),
    }
}

fn network(cause: impl ToString) -> AttemptError {
    AttemptError::Network(cause.to_string())
}
