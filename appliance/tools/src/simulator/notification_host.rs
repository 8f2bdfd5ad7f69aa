//! The side of a head-end that hears what meters send unasked, and answers it.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use amphikey_model::meter_key::MeterKey;
use anyhow::{Context, Result};
use c1222::security::SecurityContext;
use c1222::service::Registered;
use c1222::{
    ApTitle, Apdu, BaseOid, Epsem, EpsemBuf, InvocationId, NativeAddress, Request, Response,
    ResponseCode, SecurityMode,
};

use super::meter::{if_wanted, is_response};
use super::server::Server;

/// A running one. Dropping it closes its sockets.
pub struct NotificationHost(Server);

/// A message that has arrived.
#[derive(Debug, Clone, PartialEq)]
pub struct Heard {
    /// As the sender has written it.
    pub meter: Option<ApTitle>,
    pub what: What,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum What {
    /// With the address that it gives.
    Registration(Option<SocketAddr>),
    /// Any other request.
    Alarm,
    /// It cannot be read, and was answered with this code.
    Refused(ResponseCode),
}

impl NotificationHost {
    /// It takes any called ApTitle. With a key it opens protected messages, and still takes cleartext.
    pub async fn start(
        (listen, slots): (SocketAddr, usize),
        key: Option<(&MeterKey, &BaseOid)>,
        report: impl Fn(Heard) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (key, count) = (key.map(|(key, base)| key.context(base)), AtomicU32::new(0));
        let handler = move |bytes: &[u8]| {
            let apdu = Apdu::parse(bytes).ok().filter(|it| !is_response(it))?;
            let id = 0x0100_0000 | count.fetch_add(1, Ordering::Relaxed) & 0x00FF_FFFF;
            let id = InvocationId::new(id);
            let (what, answer) = accept(bytes, &apdu, id, key.as_ref()).unwrap_or_else(|code| {
                (
                    What::Refused(code),
                    apdu.reply(id, Epsem::answer(code)).to_vec(),
                )
            });
            let meter = apdu.calling_ap_title.map(ApTitle::from);
            report(Heard { meter, what });
            if_wanted(&apdu, answer, matches!(what, What::Refused(_)))
        };
        let server = Server::start(listen, slots, Box::new(handler)).await;
        let failed = || format!("cannot listen on {listen}; try another --listen");
        server.map(Self).with_context(failed)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }
}

fn accept(
    bytes: &[u8],
    apdu: &Apdu<'_>,
    id: InvocationId,
    key: Option<&SecurityContext>,
) -> Result<(What, Vec<u8>), ResponseCode> {
    let epsem = apdu.epsem().ok_or(ResponseCode::SGNP)?;
    let mode = epsem.control().security_mode();
    let key = match mode {
        SecurityMode::Cleartext => None,
        _ => Some(key.ok_or(ResponseCode::SME)?),
    };
    let opened = key.map(|key| key.open(bytes)).transpose();
    let opened = opened.or(Err(ResponseCode::SME))?;

    let (mut what, mut answers) = (What::Alarm, EpsemBuf::new());
    let services = opened.as_ref().map_or(epsem, |it| it.epsem()).services();
    for service in services.map_while(Result::ok) {
        let response = match service.request().or(Err(ResponseCode::ERR))? {
            Request::Register(it) => {
                let address = NativeAddress::parse(it.native_address).ok();
                what = What::Registration(address.map(SocketAddr::from));
                Response::Register(Registered {
                    ap_title: it.ap_title.ok_or(ResponseCode::ERR)?,
                    delay: 0,
                    period: it.period,
                    info: it.connection_type,
                })
            }
            _ => Response::Done,
        };
        answers
            .push_response(&response)
            .or(Err(ResponseCode::ERR))?;
    }

    let reply = apdu.reply(id, answers.as_epsem());
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let sealed = key.map(|key| key.seal(&reply, mode, now.as_secs() as u32));
    let sealed = sealed.transpose().or(Err(ResponseCode::SME))?;
    Ok((what, sealed.unwrap_or_else(|| reply.to_vec())))
}
