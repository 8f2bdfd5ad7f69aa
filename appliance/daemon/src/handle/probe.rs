//! Reading a meter from within a running node, to find out what becomes of the request.
//!
//! On a hub the request enters the relay as a head-end's would, and takes the whole path. On a
//! field gateway it is judged as if the hub had sent it, and takes the last hop.

use std::time::{Duration, Instant};

use amphikey_model::config::Config;
use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::probe::{Answer, MAX_TIMEOUT, Order, Probed, Read, ReadFailure, Table, Trace};
use amphikey_net::wire::{Pipe, Wire};
use amphikey_tools::head_end::{HeadEnd, HeadEndError, Options};
use anyhow::{Result, anyhow};
use c1222::{ApTitle, Apdu, BaseOid, EpsemBuf, Request};
use tokio::sync::watch;
use tokio::time::timeout;

use super::Handle;
use crate::hub_links::{Inquiry, ask_hub};
use crate::inbox::Query;

/// A probe is sent this often within its time, since a meter on UDP may miss one.
const ATTEMPTS: u32 = 3;

/// A connection from within this node. It ends when dropped.
struct Flow {
    trace: watch::Receiver<Trace>,
    own_title: ApTitle,
    base_oid: BaseOid,
}

impl Handle {
    /// The round trip over the meter's link, at whichever hub its requests go through.
    async fn echo(&self, meter: ApTitle, time_limit: Duration) -> Result<Option<Duration>> {
        let title = meter.clone();
        match self
            .cx
            .inbox
            .ask(|reply| Query::OtherHubFor(title, reply))
            .await?
        {
            Some(hub) => {
                let echo = ask_hub(&self.cx.inbox, &hub, Inquiry::Echo(meter, time_limit)).await;
                Ok(echo.unwrap_or(None))
            }
            None => self.echo_here(Some(meter), None, time_limit).await,
        }
    }

    /// The round trip over the meter's link or, on a field gateway, to a hub.
    pub(super) async fn echo_here(
        &self,
        meter: Option<ApTitle>,
        hub: Option<String>,
        time_limit: Duration,
    ) -> Result<Option<Duration>> {
        let sent = Instant::now();
        let returned = self.cx.inbox.ask(|reply| Query::Echo { meter, hub, reply });
        let returned = timeout(time_limit.min(MAX_TIMEOUT), returned).await;
        Ok(matches!(returned, Ok(Ok(()))).then(|| sent.elapsed()))
    }

    /// Sends a cleartext read, for which any answer at all will do.
    pub(super) async fn probe(&self, order: Order) -> Result<Probed> {
        let time_limit = order.timeout.min(MAX_TIMEOUT);
        let (mut flow, mut pipe) = self.open_flow(&order, Trace::default()).await?;
        let read = EpsemBuf::from_requests(&[Request::FullRead { table: order.table }])?;
        let exchange = async {
            let started = Instant::now();
            for attempt in 0..ATTEMPTS {
                let id = (0x0100_0000 + attempt).into();
                let request = Apdu::request(&order.meter, &flow.own_title, id, read.as_epsem());
                pipe.send(request.to_vec()).await.ok()?;
                let answer = tokio::select! {
                    biased;
                    _ = flow.trace.wait_for(|trace| trace.failure.is_some()) => return None,
                    answer = timeout(time_limit / ATTEMPTS, pipe.receive()) => answer,
                };
                if let Ok(answer) = answer {
                    return Some((answer.ok()?, started.elapsed()));
                }
            }
            None
        };
        let (answer, echo) = tokio::join!(exchange, self.echo(order.meter.clone(), time_limit));
        let trace = flow.trace.borrow().clone();
        let answer = answer
            .filter(|_| trace.failure.is_none())
            .and_then(|(bytes, after)| Answer::parse(&bytes, &order.meter, &flow.base_oid, after));
        Ok(Probed {
            trace,
            echo: echo?,
            answer,
        })
    }

    pub(super) async fn read(&self, order: Order, credentials: TypedCredentials) -> Result<Read> {
        let trace = Trace {
            has_bare_password: matches!(
                (credentials.key(), credentials.password()),
                (Ok(None), Ok(Some(_)))
            ),
            ..Trace::default()
        };
        let (flow, pipe) = self.open_flow(&order, trace).await?;
        let time_limit = order.timeout.min(MAX_TIMEOUT);
        let options = Options {
            base_oid: flow.base_oid.clone(),
            key: credentials.key().map_err(|mistake| anyhow!(mistake))?,
            password: credentials.password().map_err(|mistake| anyhow!(mistake))?,
            user_id: credentials.user_id,
            timeout: time_limit,
            ..Options::new(order.meter, flow.own_title.clone())
        };
        let mut head_end = HeadEnd::over(Wire::from(pipe), options);
        let table = match timeout(time_limit, head_end.read_with_layout(order.table)).await {
            Ok(Ok((layout, bytes))) => Ok(Table {
                fields: layout
                    .describe(order.table, &bytes)
                    .map_err(|why| why.to_string()),
                hex: hex::encode(bytes),
            }),
            Ok(Err(error)) => Err(read_failure(error)),
            Err(_) => Err(ReadFailure::Silence),
        };
        let trace = flow.trace.borrow().clone();
        Ok(Read { trace, table })
    }

    async fn open_flow(&self, order: &Order, trace: Trace) -> Result<(Flow, Pipe)> {
        let base_oid = self.cx.inbox.ask(Query::BaseOid).await?;
        let Config {
            ap_title: own_title,
            ..
        } = self.cx.config.borrow().clone();
        let trace = Trace {
            user: order.user.clone(),
            ..trace
        };
        let ((near, far), (tracer, trace)) = (Pipe::pair(), watch::channel(trace));
        let open = |reply| Query::OpenProbe {
            pipe: far,
            listener: order.listener.clone(),
            trace: tracer,
            reply,
        };
        self.cx.inbox.ask(open).await?;
        Ok((
            Flow {
                trace,
                own_title,
                base_oid,
            },
            near,
        ))
    }
}

fn read_failure(error: HeadEndError) -> ReadFailure {
    match error {
        HeadEndError::Timeout(_) => ReadFailure::Silence,
        HeadEndError::Refused { code, .. } => ReadFailure::Refused(code.value()),
        HeadEndError::PasswordRefused(_) => ReadFailure::Password,
        HeadEndError::Unprotected | HeadEndError::Unverified(_) => ReadFailure::Key,
        other => ReadFailure::Other(other.to_string()),
    }
}
