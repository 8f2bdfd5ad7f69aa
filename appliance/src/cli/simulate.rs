//! `amphikey simulate`: play a meter, a collector or a head-end, to try a gateway without hardware.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use amphikey_model::config::parse_address;
use amphikey_model::endpoint::Endpoint;
use amphikey_tools::simulator::{
    DEFAULT_MAX_ANSWER_LEN, DEFAULT_SLOTS, Heard, MAX_METERS, News, NotificationHost, SERIAL_LEN,
    Settings, Simulator, What,
};
use anyhow::Result;
use c1222::{ApTitle, BaseOid, ResponseCode};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::credentials::{Credentials, NoStrayWords};
use super::serve::raise_file_limit;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
const HEAD_END_SLOTS: usize = 4096;

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve TCP and UDP, as HOST:PORT; port 0 takes any free one
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,

    /// The meter's or the collector's name, such as .123.8437
    #[arg(long, value_name = "APTITLE", required_unless_present = "head_end")]
    ap_title: Option<ApTitle>,

    /// Be a collector with this many meters, at APTITLE.1 to APTITLE.N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_METERS)))]
    meters: Option<u32>,

    /// How many TCP connections may be open, whichever side dials [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    slots: Option<u16>,

    /// Register each meter with this gateway, such as tcp://192.168.7.1:1153. At SIGUSR1, each sends it a last gasp
    #[arg(long, value_name = "URL")]
    gateway: Option<Endpoint>,

    /// Once they have registered, have all meters send a last gasp
    #[arg(long, requires = "gateway")]
    alarms: bool,

    /// The head-end that registrations and alarms are addressed to
    #[arg(long, value_name = "APTITLE", default_value = ".1153.1")]
    report_to: ApTitle,

    /// Be a head-end that answers registrations and alarms, and prints a line for each
    #[arg(long, conflicts_with_all = ["ap_title", "meters", "gateway", "alarms", "sessions_only", "ask_password"])]
    head_end: bool,

    #[command(flatten)]
    credentials: Credentials,

    /// The serial number in ST1
    #[arg(long, value_name = "TEXT", default_value = "SIM-0001", value_parser = parse_serial)]
    serial: String,

    /// What an ApTitle with a leading dot is relative to
    #[arg(long, value_name = "OID", default_value_t)]
    base_oid: BaseOid,

    /// Refuse reads and writes outside a session, as some meters do
    #[arg(long)]
    sessions_only: bool,

    /// Answer rstl to a read that would take a larger APDU than this
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_ANSWER_LEN)]
    #[arg(value_parser = clap::value_parser!(u16).range(64..))]
    max_answer: u16,

    #[command(flatten)]
    _stray: NoStrayWords,
}

pub fn run(args: Args) -> Result<()> {
    raise_file_limit();
    let Some(ap_title) = args.ap_title.clone() else {
        return super::block_on(play_head_end(&args));
    };
    let settings = Settings {
        meters: args.meters,
        slots: args.slots.map_or(DEFAULT_SLOTS, usize::from),
        base_oid: args.base_oid.clone(),
        password: args.credentials.password()?,
        key: args.credentials.key.clone(),
        sessions_only: args.sessions_only,
        max_answer_len: args.max_answer,
        ..Settings::new(ap_title, &args.serial)
    };
    super::block_on(async {
        // Caught before the first line, which tells a script that it may send it.
        let storms = signal(SignalKind::user_defined1())?;
        let site = Simulator::start(args.listen, settings).await?;
        writeln!(io::stdout(), "listening on {}", site.address())?;
        // There is nothing to save, so any other signal may simply end the process.
        tokio::try_join!(send_news(&site, &args, storms), tell_served(&site, &args)).map(drop)
    })
}

/// The meters go on even if nobody reads this.
fn tell(line: Arguments<'_>) {
    let _ = writeln!(io::stdout(), "{line}");
}

async fn send_news(site: &Simulator, args: &Args, mut storms: Signal) -> Result<()> {
    let send = async |news, what| {
        let Some(gateway) = &args.gateway else {
            tell(format_args!("sent no {what}, since there is no --gateway"));
            return anyhow::Ok(());
        };
        let sent = site.send(news, gateway, &args.report_to).await?;
        let (meters, acknowledged, retries) = (sent.meters, sent.acknowledged, sent.retries);
        let problem = sent.problem.map(|it| format!("; the last problem: {it}"));
        let problem = problem.unwrap_or_default();
        tell(format_args!(
            "{acknowledged} of {meters} {what} acknowledged, after {retries} retries{problem}"
        ));
        Ok(())
    };
    if args.gateway.is_some() {
        send(News::Registration, "registrations").await?;
    }
    if args.alarms {
        send(News::LastGasp, "alarms").await?;
    }
    while storms.recv().await.is_some() {
        send(News::LastGasp, "alarms").await?;
    }
    Ok(())
}

async fn tell_served(site: &Simulator, args: &Args) -> Result<()> {
    while args.meters.is_some() {
        tokio::time::sleep(REPORT_INTERVAL).await;
        let served = site.take_served();
        for (title, count) in &served.broadcasts {
            tell(format_args!(
                "passed a broadcast for {title} to {count} meter(s)"
            ));
        }
        if served.requests + served.turned_away > 0 {
            tell(format_args!(
                "served {} request(s); {} new connection(s), and {} turned away for want of a slot",
                served.requests, served.connections, served.turned_away
            ));
        }
    }
    Ok(())
}

async fn play_head_end(args: &Args) -> Result<()> {
    let report = |Heard { meter, what }| {
        let meter = meter.map_or("a meter with no ApTitle".into(), |it| it.to_string());
        match what {
            What::Registration(Some(at)) => {
                tell(format_args!("registration from {meter}, at {at}"))
            }
            What::Registration(None) => tell(format_args!("registration from {meter}")),
            What::Alarm => tell(format_args!("alarm from {meter}")),
            What::Refused(ResponseCode::SME) => {
                tell(format_args!("refused {meter} with sme; check --key"))
            }
            What::Refused(code) => tell(format_args!("refused {meter} with {code}")),
        }
    };
    let key = args.credentials.key.as_ref().map(|it| (it, &args.base_oid));
    let slots = args.slots.map_or(HEAD_END_SLOTS, usize::from);
    let host = NotificationHost::start((args.listen, slots), key, report).await?;
    writeln!(io::stdout(), "listening on {}", host.address())?;
    std::future::pending().await
}

fn parse_serial(text: &str) -> Result<String, String> {
    if text.len() > SERIAL_LEN || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(format!("expected up to {SERIAL_LEN} ASCII characters"));
    }
    Ok(text.into())
}
