//! The C12.22 side of the meter: one APDU in, at most one out.

use std::sync::Arc;
use std::time::Duration;

use c1222::security::{self, SecurityContext};
use c1222::service::{ErrorDetail, Feature, Identification, TableData};
use c1222::{
    ApTitle, Apdu, Epsem, EpsemBuf, ErrorKind, InvocationId, Request, Response, ResponseCode,
    ResponseControl, SecurityMode,
};

use super::device::{EndDevice, SERIAL_LEN};
use super::sessions::{Caller, MAX_SESSIONS, Sessions};
use super::{Settings, State};

const MAX_SERVICES: usize = 32;
/// The authentication value, the MAC, and the longer lengths that they may cause.
const SEAL_LEN: usize = 17 + 4 + 4;

/// What the meters of one collector share.
#[derive(Debug)]
pub struct Model {
    pub settings: Settings,
    pub security: Option<SecurityContext>,
}

#[derive(Debug)]
pub struct Meter {
    model: Arc<Model>,
    device: EndDevice,
    sessions: Sessions,
    answers_sent: u32,
}

/// The state of serving one APDU.
struct Exchange {
    caller: Caller,
    now: Duration,
    /// Whether the password has been presented in this APDU.
    cleared: bool,
    /// The IVs for a session that this APDU opens.
    ivs: security::Session,
}

impl Model {
    pub fn new(settings: Settings) -> Arc<Self> {
        let security = (settings.key.as_ref()).map(|key| key.context(&settings.base_oid));
        Arc::new(Self { settings, security })
    }

    pub fn absolute(&self, title: impl Into<ApTitle>) -> ApTitle {
        let title = title.into();
        title.to_absolute(&self.settings.base_oid).unwrap_or(title)
    }
}

/// Such an APDU is never answered, or two nodes could loop for ever.
pub fn is_response(apdu: &Apdu<'_>) -> bool {
    let first = apdu.epsem().and_then(|epsem| epsem.services().next()?.ok());
    let is_readable =
        (apdu.epsem()).is_some_and(|it| it.control().security_mode() != SecurityMode::Encrypted);
    apdu.called_invocation_id.is_some()
        || (is_readable && first.is_some_and(|it| it.response_code().is_some()))
}

/// The answer, unless the request asks for none.
pub fn if_wanted(request: &Apdu<'_>, answer: Vec<u8>, has_failed: bool) -> Option<Vec<u8>> {
    match request.epsem().map(|it| it.control().response_control()) {
        Some(ResponseControl::Never) => None,
        Some(ResponseControl::OnError) if !has_failed => None,
        _ => Some(answer),
    }
}

impl Meter {
    /// `number` is its place behind a collector, which ends its serial number.
    pub fn new(model: Arc<Model>, number: Option<u32>, now: Duration) -> Self {
        let serial = &model.settings.serial;
        let serial = match number {
            Some(number) => format!("{serial:.0$}-{number}", SERIAL_LEN - "-100000".len()),
            None => serial.clone(),
        };
        Self {
            device: EndDevice::new(&serial, now),
            model,
            sessions: Sessions::default(),
            answers_sent: 0,
        }
    }

    pub fn state(&mut self, now: Duration) -> State {
        self.device.advance(now);
        self.device.state()
    }

    /// The answer to an APDU that is meant for this meter, unless it is no request or wants none.
    pub fn handle(&mut self, bytes: &[u8], now: Duration) -> Option<Vec<u8>> {
        self.device.advance(now);
        self.sessions.expire(now);
        let apdu = Apdu::parse(bytes).ok()?;
        if is_response(&apdu) {
            return None;
        }

        self.answers_sent = self.answers_sent.wrapping_add(1);
        let id = InvocationId::new(0x0100_0000 | self.answers_sent & 0x00FF_FFFF);
        let (answer, failed) = self
            .answer(bytes, &apdu, id, now)
            .unwrap_or_else(|code| (apdu.reply(id, Epsem::answer(code)).to_vec(), true));
        if_wanted(&apdu, answer, failed)
    }

    /// The answer and whether any service failed, or the code that refuses the APDU in the clear.
    fn answer(
        &mut self,
        bytes: &[u8],
        apdu: &Apdu<'_>,
        id: InvocationId,
        now: Duration,
    ) -> Result<(Vec<u8>, bool), ResponseCode> {
        let caller = apdu.calling_ap_title.map(|it| self.model.absolute(it));
        let epsem = apdu.epsem().ok_or(ResponseCode::SGNP)?;

        let opened = match (&self.model.security, self.sessions.get(&caller)) {
            (None, _) if epsem.control().security_mode() == SecurityMode::Cleartext => None,
            (None, _) => return Err(ResponseCode::SME),
            (Some(key), Some(session)) => Some(key.open_in_session(bytes, &mut session.ivs)),
            (Some(key), None) => Some(key.open(bytes)),
        };
        let opened = opened.transpose().map_err(|_| ResponseCode::SME)?;
        // Taken now, because a logoff is answered under the session that it ends.
        let session_ivs = self.sessions.get(&caller).map(|session| {
            session.keep_alive(now, Duration::ZERO);
            session.ivs.clone()
        });

        let own_iv = now.as_secs() as u32;
        let mut exchange = Exchange {
            caller,
            now,
            cleared: false,
            ivs: security::Session::new(own_iv, opened.as_ref().map_or(0, |it| it.iv())),
        };
        let seal_len = if opened.is_some() { SEAL_LEN } else { 0 };
        let room = usize::from(self.model.settings.max_answer_len).saturating_sub(seal_len);
        let fits = |answers: &EpsemBuf| apdu.reply(id, answers.as_epsem()).encoded_len() <= room;
        let requests = opened.as_ref().map_or(epsem, |opened| opened.epsem());
        let (answers, failed) = self.serve_all(requests, &mut exchange, fits)?;

        let reply = apdu.reply(id, answers.as_epsem());
        let mode = epsem.control().security_mode();
        let sealed = match (&self.model.security, session_ivs) {
            (None, _) => Ok(reply.to_vec()),
            (Some(key), Some(ivs)) if apdu.authentication.is_none() => {
                key.seal_in_session(&reply, mode, &ivs)
            }
            (Some(key), _) => key.seal(&reply, mode, own_iv),
        };
        Ok((sealed.map_err(|_| ResponseCode::SME)?, failed))
    }

    fn serve_all(
        &mut self,
        epsem: Epsem<'_>,
        exchange: &mut Exchange,
        fits: impl Fn(&EpsemBuf) -> bool,
    ) -> Result<(EpsemBuf, bool), ResponseCode> {
        let services = epsem
            .services()
            .filter(|it| !matches!(it, Err(error) if matches!(error.kind(), ErrorKind::Padding(_))))
            .take(MAX_SERVICES + 1);
        let services: Vec<_> = services
            .collect::<Result<_, _>>()
            .or(Err(ResponseCode::ERR))?;
        if services.len() > MAX_SERVICES {
            return Err(ResponseCode::ONP);
        }

        let (mut answers, mut failed) = (EpsemBuf::new(), false);
        for service in services {
            let request = service.request().or(Err(ResponseCode::ERR));
            let outcome = request.and_then(|request| self.serve(&request, exchange));
            let mut response = outcome.unwrap_or_else(Response::error);
            let with = |response: &Response<'_>| {
                let mut longer = answers.clone();
                longer.push_response(response).or(Err(ResponseCode::ERR))?;
                Ok(longer)
            };
            if matches!(response, Response::Read(_)) && !fits(&with(&response)?) {
                response = Response::Error {
                    code: ResponseCode::RSTL,
                    detail: ErrorDetail::MaxSize(self.model.settings.max_answer_len.into()),
                };
            }
            failed |= response.code() != ResponseCode::OK;
            answers = with(&response)?;
        }
        Ok((answers, failed))
    }

    fn serve(
        &mut self,
        request: &Request<'_>,
        exchange: &mut Exchange,
    ) -> Result<Response<'static>, ResponseCode> {
        let session = self.sessions.get(&exchange.caller);
        let is_guarded = request.table().is_some() || matches!(request, Request::Security { .. });
        if is_guarded && self.model.settings.sessions_only && session.is_none() {
            return Err(ResponseCode::ISSS);
        }
        let cleared = exchange.cleared || session.as_ref().is_some_and(|session| session.cleared);
        if request.table().is_some() && self.model.settings.password.is_some() && !cleared {
            return Err(ResponseCode::ISC);
        }

        match *request {
            Request::Identify => {
                return Ok(Response::Identify(Identification {
                    features: vec![Feature::Sessions {
                        max: MAX_SESSIONS,
                        sessionless: !self.model.settings.sessions_only,
                    }],
                    ..Identification::default()
                }));
            }
            Request::Logon { idle_timeout, .. } => {
                let ivs = exchange.ivs.clone();
                let granted = self
                    .sessions
                    .open(&exchange.caller, idle_timeout, ivs, exchange.now);
                return granted.map(|idle_timeout| Response::Logon { idle_timeout });
            }
            Request::Security { ref password, .. } => {
                let expected = self.model.settings.password.as_ref();
                exchange.cleared = expected.is_none_or(|expected| expected == password);
                if let Some(session) = session {
                    session.cleared = exchange.cleared;
                }
                if !exchange.cleared {
                    return Err(ResponseCode::ISC);
                }
            }
            Request::Wait { seconds } => {
                let wait = Duration::from_secs(seconds.into());
                session
                    .ok_or(ResponseCode::ISSS)?
                    .keep_alive(exchange.now, wait);
            }
            Request::Logoff | Request::Terminate => {
                exchange.cleared = false;
                if !self.sessions.close(&exchange.caller) && *request == Request::Logoff {
                    return Err(ResponseCode::ISSS);
                }
            }
            _ => return self.access_table(request),
        }
        Ok(Response::Done)
    }

    fn access_table(&mut self, request: &Request<'_>) -> Result<Response<'static>, ResponseCode> {
        let read = |bytes: Vec<u8>| Response::Read(TableData::new(bytes));
        let written = match *request {
            Request::FullRead { table } => return self.device.read(table).map(read),
            Request::OffsetRead {
                table,
                offset,
                count,
            } => {
                let bytes = self.device.read(table)?;
                let rest = bytes.get(offset as usize..).filter(|rest| !rest.is_empty());
                let mut piece = rest.ok_or(ResponseCode::IAR)?.to_vec();
                // A count of 0 asks for all the rest.
                if count > 0 {
                    piece.truncate(count.into());
                }
                return Ok(read(piece));
            }
            Request::FullWrite { table, ref data } => {
                self.device.write(table, None, data.as_bytes())
            }
            Request::OffsetWrite {
                table,
                offset,
                ref data,
            } => self
                .device
                .write(table, Some(offset as usize), data.as_bytes()),
            _ => Err(ResponseCode::SNS),
        };
        written.map(|()| Response::Done)
    }
}

#[cfg(test)]
mod tests;
