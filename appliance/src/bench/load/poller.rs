//! The head-end: it reads each meter as its device comes up, and keeps reading the first.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amphikey_model::endpoint::Endpoint;
use amphikey_net::wire::Wire;
use anyhow::{Context, Result};
use c1222::{ApTitle, Apdu, EpsemBuf, Request, Response, TableId};
use indicatif::ProgressBar;
use tokio::sync::mpsc;
use tokio::time::{sleep, sleep_until};

use super::device::reading;

const READ: Request<'static> = Request::FullRead { table: TableId(23) };
/// The pause before a failed read is tried again.
const RETRY: Duration = Duration::from_millis(500);
/// The pause between two reads of the first meter that came back.
const PROBE_PAUSE: Duration = Duration::from_millis(2);

#[derive(Debug, Default)]
pub struct Polled {
    /// When each device's first read was answered, earliest first.
    pub answered_after: Vec<Duration>,
    /// Reads that got an error, and were tried again.
    pub failed_reads: usize,
    /// Round trips to the first device back, while the others were coming.
    pub latencies: Vec<Duration>,
    pub failed_probes: usize,
}

pub async fn read_all(
    hub: &Endpoint,
    meters: &[ApTitle],
    arrivals: &mut mpsc::Receiver<usize>,
    started: Instant,
    bar: ProgressBar,
) -> Result<Polled> {
    let mut wire = Wire::connect(hub).await.context("cannot reach the hub")?;
    let (mut polled, mut probed) = (Polled::default(), Polled::default());
    let (found_first, mut first) = mpsc::channel(1);

    let read_each = async {
        let mut is_asked = vec![false; meters.len()];
        let mut retries = VecDeque::<(Instant, usize)>::new();
        while polled.answered_after.len() < meters.len() {
            let retry = retries.front().copied();
            tokio::select! {
                Some(index) = arrivals.recv() => {
                    if !std::mem::replace(&mut is_asked[index], true) {
                        ask(&mut wire, meters, index).await?;
                    }
                }
                () = sleep_until(retry.map_or(started, |(at, _)| at).into()), if retry.is_some() => {
                    if let Some((_, index)) = retries.pop_front() {
                        ask(&mut wire, meters, index).await?;
                    }
                }
                answer = wire.receive() => match check(&answer.context("the hub closed the head-end's connection")?)? {
                    (index, true) => {
                        if polled.answered_after.is_empty() {
                            found_first.send(index).await?;
                        }
                        polled.answered_after.push(started.elapsed());
                        bar.inc(1);
                    }
                    (index, false) => {
                        polled.failed_reads += 1;
                        retries.push_back((Instant::now() + RETRY, index));
                    }
                },
            }
        }
        anyhow::Ok(())
    };
    tokio::select! {
        done = read_each => done?,
        failed = probe(hub, meters, &mut first, &mut probed) => failed?,
    }
    bar.finish();
    Ok(Polled {
        latencies: probed.latencies,
        failed_probes: probed.failed_probes,
        ..polled
    })
}

/// Runs until it is dropped.
async fn probe(
    hub: &Endpoint,
    meters: &[ApTitle],
    first: &mut mpsc::Receiver<usize>,
    probed: &mut Polled,
) -> Result<()> {
    let mut wire = Wire::connect(hub).await?;
    let index = first.recv().await.context("no device came back")?;
    loop {
        let sent = Instant::now();
        ask(&mut wire, meters, index).await?;
        let (_, is_good) = check(&wire.receive().await?)?;
        probed.latencies.push(sent.elapsed());
        probed.failed_probes += usize::from(!is_good);
        sleep(PROBE_PAUSE).await;
    }
}

/// The invocation id is the device's index.
async fn ask(wire: &mut Wire, meters: &[ApTitle], index: usize) -> Result<()> {
    let (head_end, epsem) = (".2".parse::<ApTitle>()?, EpsemBuf::from_requests(&[READ])?);
    let meter = meters
        .get(index)
        .context("the hub answered a read that was never sent")?;
    let apdu = Apdu::request(meter, &head_end, (index as u32).into(), epsem.as_epsem()).to_vec();
    wire.send(&apdu)
        .await
        .context("the hub closed the head-end's connection")
}

/// Which device an answer is from, and whether it holds that device's reading.
fn check(answer: &[u8]) -> Result<(usize, bool)> {
    let apdu = Apdu::parse(answer)?;
    let index = apdu
        .called_invocation_id
        .context("an answer names no request")?
        .value() as usize;
    let service = apdu
        .epsem()
        .and_then(|epsem| epsem.services().next())
        .context("an answer is empty")??;
    let is_good = matches!(service.response_to(&READ)?, Response::Read(data) if data.as_bytes() == reading(index));
    Ok((index, is_good))
}
