//! The demo's collector: encrypted meters behind one slot, which the hub knows only as a subtree.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::meter_key::MeterKey;
use amphikey_service::meters::{self, MeterFilter};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_tools::head_end::{HeadEnd, Options};
use amphikey_tools::simulator::{
    DEFAULT_SLOTS, Heard, News, NotificationHost, Settings, Simulator, What,
};
use anyhow::{Context, Result, ensure};
use c1222::{ApTitle, BaseOid};
use tokio::task::JoinSet;

use super::{HEAD_END, LINK_TIMEOUT};

pub const SUBTREE: &str = ".124";
pub const METERS: usize = 6;

pub struct Collector {
    site: Simulator,
    key: MeterKey,
    /// The side of the head-end that the hub passes meters' own messages to.
    host: NotificationHost,
    heard: Mutex<mpsc::Receiver<Heard>>,
}

impl Collector {
    pub async fn start(key: &MeterKey) -> Result<Self> {
        let (any_port, base_oid) = ((Ipv4Addr::LOCALHOST, 0).into(), BaseOid::default());
        let settings = Settings {
            meters: Some(METERS as u32),
            slots: 1,
            key: Some(key.clone()),
            ..Settings::new(SUBTREE.parse()?, "DEMO-C")
        };
        // A visitor may send more than the demo reads.
        let (hear, heard) = mpsc::sync_channel(100 * METERS);
        let report = move |it| drop(hear.try_send(it));
        let host =
            NotificationHost::start((any_port, DEFAULT_SLOTS), Some((key, &base_oid)), report);
        Ok(Self {
            host: host.await?,
            site: Simulator::start(any_port, settings).await?,
            key: key.clone(),
            heard: heard.into(),
        })
    }

    pub fn head_end(&self) -> Endpoint {
        Endpoint::new(Scheme::Tcp, self.host.address())
    }

    /// All that the hub is told of it.
    pub fn subtree(&self) -> Result<Meter> {
        Ok(Meter {
            ap_title: SUBTREE.parse()?,
            address: Endpoint::new(Scheme::Tcp, self.site.address()),
            serial: None,
            subtree: true,
        })
    }

    /// `via` is the hub's listener, and `gateway` the field gateway's.
    pub async fn show(&self, hub: &mut Node, via: &Endpoint, gateway: &Endpoint) -> Result<()> {
        show!(
            "\nA collector has {METERS} encrypted meters and one slot. The hub knows only its subtree, {SUBTREE}:"
        );
        self.send(News::Registration, gateway).await?;
        wait_for_adoption(hub).await?;
        show!("  {METERS} meters registered with the head-end, and the hub adopted them");
        self.read_all(via).await?;
        show!("  {METERS} meters were read at once, through that slot");
        self.send(News::LastGasp, gateway).await?;
        show!("  {METERS} last gasps reached the head-end");
        Ok(())
    }

    async fn send(&self, news: News, gateway: &Endpoint) -> Result<()> {
        let sent = self.site.send(news, gateway, &HEAD_END.parse()?).await?;
        let problem = sent.problem.unwrap_or_default();
        ensure!(
            sent.acknowledged == METERS,
            "the collector's meters were not all answered: {problem}"
        );

        let heard = self.heard.lock().unwrap_or_else(PoisonError::into_inner);
        let expected = match news {
            News::Registration => What::Registration(Some(self.site.address())),
            News::LastGasp => What::Alarm,
        };
        let heard = heard.try_iter().filter(|it| it.what == expected);
        let senders = BTreeSet::from_iter(heard.filter_map(|it| it.meter));
        ensure!(
            senders.len() == METERS,
            "the head-end has not heard each of the collector's meters"
        );
        Ok(())
    }

    async fn read_all(&self, via: &Endpoint) -> Result<()> {
        let register = |index| self.site.state(index).map_or(0.0, |it| it.summation as f64);
        let mut reads = JoinSet::new();
        for index in 0..METERS {
            let options = Options {
                key: Some(self.key.clone()),
                ..Options::new(title_of(index)?, HEAD_END.parse()?)
            };
            let (least, mut head_end) = (register(index), HeadEnd::connect(via, options).await?);
            reads.spawn(async move { (index, least, head_end.read_registers().await) });
        }
        for (index, least, registers) in reads.join_all().await {
            let title = title_of(index)?;
            let registers = registers.with_context(|| format!("meter {title} cannot be read"))?;
            let read = registers.total.summations.first().map(|it| it.to_f64());
            ensure!(
                read.is_some_and(|read| (least..=register(index)).contains(&read)),
                "the reading of {title} is not what its register holds"
            );
        }
        Ok(())
    }
}

pub fn title_of(index: usize) -> Result<ApTitle> {
    Ok(format!("{SUBTREE}.{}", index + 1).parse()?)
}

async fn wait_for_adoption(hub: &mut Node) -> Result<()> {
    let deadline = Instant::now() + LINK_TIMEOUT;
    let filter = MeterFilter {
        search: Some(SUBTREE.into()),
        device: None,
    };
    loop {
        let listed = meters::list(hub, &filter, &Paging::default())?.items;
        if listed.iter().filter(|meter| meter.adopted).count() == METERS {
            return Ok(());
        }
        ensure!(
            Instant::now() < deadline,
            "the hub has not adopted the collector's meters"
        );
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
