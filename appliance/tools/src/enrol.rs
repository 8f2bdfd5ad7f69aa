//! Dials the hub that a token names, until it answers or the time is up.

use std::time::{Duration, Instant};

use amphikey::{Identity, Mode, PublicKey};
use amphikey_c1222::{
    Client, DownReason, EnrolConfig, Envelope, Event, KeyMessage, Refusal, Transport,
};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::Token;
use amphikey_model::name::{Name, is_unsafe_to_print};
use amphikey_model::random;
use amphikey_net::wire::Wire;
use anyhow::{Result, anyhow, bail};
use c1222::ApTitle;
use tokio::time::{sleep, timeout, timeout_at};

/// Between rounds of the token's addresses.
const PAUSE: Duration = Duration::from_secs(1);
/// A refusal is silence, and so is a hub that is very busy. This many in a row count as a refusal.
const REFUSALS: u32 = 3;

#[derive(Debug)]
pub struct Enrolled {
    /// The address that worked.
    pub url: Endpoint,
    pub hub_key: PublicKey,
    pub device: Name,
    /// Otherwise a person has yet to approve the key.
    pub is_trusted: bool,
}

/// Why one attempt has failed.
#[derive(Debug, thiserror::Error)]
enum Setback {
    #[error("{0}")]
    Network(String),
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

pub async fn enrol(
    token: &Token,
    identity: &Identity,
    ap_title: Option<&ApTitle>,
    wait: Duration,
) -> Result<Enrolled> {
    let mut config = EnrolConfig::new(identity.clone(), token.hub, token.secret.clone());
    config.server_ap_title = token.hub_ap_title.clone();
    if let Some(title) = ap_title {
        config.ap_title = title.clone();
    }

    let mut setbacks = vec![None; token.urls.len()];
    let outcome = timeout(wait, try_each(&token.urls, &config, &mut setbacks)).await;
    let findings = token.urls.iter().zip(setbacks);
    let findings: String = findings
        .filter_map(|(url, setback)| Some(format!("\n  {url}: {}", setback?)))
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

/// Notes the latest setback at each address. `None` if they do not get better by waiting.
async fn try_each(
    urls: &[Endpoint],
    config: &EnrolConfig,
    setbacks: &mut [Option<String>],
) -> Result<Option<Enrolled>> {
    let mut refusals = 0;
    loop {
        for (url, noted) in urls.iter().zip(&mut *setbacks) {
            match attempt(url, config.clone()).await {
                Ok(enrolled) => return Ok(Some(enrolled)),
                Err(Setback::Declined(cause)) => {
                    return Err(anyhow!("the hub has declined: {cause}"));
                }
                Err(setback) => {
                    refusals += u32::from(!matches!(setback, Setback::Network(_)));
                    *noted = Some(setback.to_string());
                }
            }
        }
        if refusals >= REFUSALS {
            return Ok(None);
        }
        sleep(PAUSE).await;
    }
}

async fn attempt(url: &Endpoint, config: EnrolConfig) -> Result<Enrolled, Setback> {
    let mut wire = Wire::connect(url).await.map_err(network)?;
    let transport = match wire.may_lose_messages() {
        // Its smaller APDUs suit IPv6 too.
        true => Transport::UdpV4,
        false => Transport::Tcp,
    };
    let mut client = Client::enrol(config, rand::make_rng::<rand::rngs::StdRng>());
    client.handle_connected(Instant::now(), transport);

    let outcome = converse(url, &mut client, &mut wire).await;
    client.close(Instant::now());
    while let Some(apdu) = client.poll_transmit() {
        // The hub ends the link by itself if this is lost.
        let _ = wire.send(&apdu).await;
    }
    outcome
}

async fn converse(
    url: &Endpoint,
    client: &mut Client,
    wire: &mut Wire,
) -> Result<Enrolled, Setback> {
    let (mut hub_key, mut saw_forgery) = (None, false);
    loop {
        while let Some(job) = client.poll_job() {
            let finished = job.run(&mut random::system());
            client.handle_finished(Instant::now(), finished);
        }
        while let Some(event) = client.poll_event() {
            match (event, &hub_key) {
                (Event::ServerKey(key), _) => hub_key = Some(key),
                (
                    Event::Message {
                        mode: Mode::Authenticated,
                        payload,
                        ..
                    },
                    Some(hub_key),
                ) => {
                    return read_verdict(&payload, url, hub_key);
                }
                (
                    Event::Refused {
                        reason: Refusal::Impostor,
                        ..
                    },
                    _,
                ) => {
                    return Err(Setback::Impostor);
                }
                // Anyone on the path can send one bad Hello, so a good one is still waited for.
                (
                    Event::Refused {
                        reason: Refusal::Handshake(_),
                        ..
                    },
                    _,
                ) => saw_forgery = true,
                (Event::Down { reason, .. }, _) => {
                    return Err(match reason {
                        DownReason::NotAccepted if saw_forgery => Setback::Impostor,
                        DownReason::NotAccepted => Setback::Unknown,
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

fn read_verdict(payload: &[u8], url: &Endpoint, hub_key: &PublicKey) -> Result<Enrolled, Setback> {
    let unreadable = || Setback::Declined("its answer needs a later release of amphikey".into());
    match Envelope::parse(payload) {
        Ok(Envelope::Keys(KeyMessage::Enrolled { is_trusted, device })) => Ok(Enrolled {
            url: url.clone(),
            hub_key: hub_key.clone(),
            device: device.parse().map_err(|_| unreadable())?,
            is_trusted,
        }),
        Ok(Envelope::Keys(KeyMessage::Declined { cause })) => {
            Err(Setback::Declined(cause.replace(is_unsafe_to_print, " ")))
        }
        _ => Err(unreadable()),
    }
}

fn network(cause: impl ToString) -> Setback {
    Setback::Network(cause.to_string())
}
