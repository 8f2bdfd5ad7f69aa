use std::path::Path;
use std::time::Duration;

use amphikey_model::config::{Field, Proxy};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::Token;
use amphikey_service::folder::Folder;
use amphikey_service::setup::{self, NewRole};
use amphikey_store::files::read_text;
use amphikey_tools::enrol::enrol;
use anyhow::Result;
use zeroize::Zeroizing;

use super::init::{NodeOptions, Reach};
use super::output::say;
use super::proxy::ProxyOptions;
use super::release_pin::PinOptions;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// From `amphikey token issue` on the hub. With -, it is read from standard input, where other
    /// users of this machine cannot see it
    #[arg(required = true)]
    token: Vec<Zeroizing<String>>,
    /// Dial this address, and not those in the token: tcp://ADDR or udp://ADDR. Repeat it for
    /// each hub of a cluster
    #[arg(long, value_name = "URL")]
    hub: Vec<Endpoint>,
    /// How long to keep trying
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    wait: u32,
    #[command(flatten)]
    proxy: ProxyOptions,
    #[command(flatten)]
    pin: PinOptions,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    node: NodeOptions,
}

pub fn run(folder: Folder, args: Args) -> Result<()> {
    // A token that a mail program has wrapped arrives as several words.
    let text = match args.token.as_slice() {
        [word] if **word == "-" && args.proxy.reads_standard_input() => {
            super::exit_with_usage_error(
                "the token and the proxy's login cannot both come from standard input",
            )
        }
        [word] if **word == "-" => read_text(Path::new("-"))?,
        words => Zeroizing::new(words.iter().map(|word| word.as_str()).collect()),
    };
    let mut token: Token = text.parse()?;
    let pin = args.pin.read(&folder)?;
    let proxy = args.proxy.read()?;
    if proxy.is_some() && token.urls.iter().any(Proxy::can_reach) {
        token.urls.retain(Proxy::can_reach);
    }
    if !args.hub.is_empty() {
        Field::check_hubs(&args.hub).map_err(anyhow::Error::msg)?;
        token.urls = args.hub;
    }
    (proxy
        .iter()
        .try_for_each(|_| Proxy::check_hubs(&token.urls)))
    .map_err(anyhow::Error::msg)?;
    let reach = args.reach.networks();
    let new = args.node.into_new_node(None)?;
    let identity = setup::make_identity(&folder, &new)?;

    let wait = Duration::from_secs(args.wait.into());
    say!("Enrolling with the hub {} ...", token.hub);
    let enrolled = super::block_on(enrol(
        &token,
        proxy.as_ref(),
        &identity,
        new.ap_title.as_ref(),
        wait,
    ))?;
    let hubs = addresses_to_keep(&token.urls, &enrolled.url);
    let role = NewRole::Field {
        hubs: hubs.clone(),
        proxy,
        hub_key: enrolled.hub_key,
        hub_ap_title: Some(token.hub_ap_title),
        reach,
    };
    let node = setup::init(folder, new.with_role(role))?;

    super::init::describe(&node)?;
    for url in hubs {
        say!("  Hub          {url}");
    }
    pin.store(token.release_key);
    if enrolled.is_trusted {
        say!("Enrolled as {:?}.", enrolled.device);
    } else {
        say!(
            "Enrolled as {:?}, but the key waits for approval. Tell the hub's operator the \
             fingerprint, for `amphikey device trust`.",
            enrolled.device
        );
    }
    super::init::say_how_it_starts(&node);
    Ok(())
}

/// Removes duplicates. For a hub that is listed with both TCP and UDP, keeps the scheme that
/// worked.
fn addresses_to_keep(urls: &[Endpoint], worked: &Endpoint) -> Vec<Endpoint> {
    let mut kept: Vec<Endpoint> = Vec::new();
    let (proven, others): (Vec<_>, Vec<_>) =
        urls.iter().partition(|url| url.scheme == worked.scheme);
    for url in proven.into_iter().chain(others) {
        if !kept.iter().any(|other| other.has_address_of(url)) {
            kept.push(url.clone());
        }
    }
    kept
}
