//! The C12.22 side of the meter: one APDU in, at most one out.

use std::time::Duration;

use c1222::security::{self, SecurityContext};
use c1222::service::{ErrorDetail, Feature, Identification, TableData};
use c1222::{
    ApTitle, Apdu, Epsem, EpsemBuf, ErrorKind, InvocationId, Request, Response, ResponseCode,
    ResponseControl, SecurityMode,
};

use super::device::EndDevice;
use super::sessions::{Caller, MAX_SESSIONS, Sessions};
use super::{Settings, State};

const MAX_SERVICES: usize = 32;
/// The authentication value, the MAC, and the longer lengths that they may cause.
const SEAL_LEN: usize = 17 + 4 + 4;

#[derive(Debug)]
pub struct Meter {
    settings: Settings,
    security: Option<SecurityContext>,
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

impl Meter {
    pub fn new(settings: Settings, now: Duration) -> Self {
        let key = settings.key.as_ref();
        Self {
            security: key.map(|key| key.context(&settings.base_oid)),
            device: EndDevice::new(&settings.serial, now),
            settings,
            sessions: Sessions::default(),
            answers_sent: 0,
        }
    }

    pub fn state(&mut self, now: Duration) -> State {
        self.device.advance(now);
        self.device.state()
    }

    /// The answer to an APDU, unless it is no request or wants none.
    pub fn handle(&mut self, bytes: &[u8], now: Duration) -> Option<Vec<u8>> {
        self.device.advance(now);
        self.sessions.expire(now);
        let apdu = Apdu::parse(bytes).ok()?;
        // Never answer a response, or two nodes could loop forever.
        let first = apdu.epsem().and_then(|epsem| epsem.services().next()?.ok());
        if apdu.called_invocation_id.is_some()
            || first.is_some_and(|it| it.response_code().is_some())
        {
            return None;
        }

        self.answers_sent = self.answers_sent.wrapping_add(1);
        let id = InvocationId::new(0x0100_0000 | self.answers_sent & 0x00FF_FFFF);
        let (answer, failed) = self
            .answer(bytes, &apdu, id, now)
            .unwrap_or_else(|code| (apdu.reply(id, Epsem::answer(code)).to_vec(), true));
        match apdu.epsem().map(|epsem| epsem.control().response_control()) {
            Some(ResponseControl::Never) => None,
            Some(ResponseControl::OnError) if !failed => None,
            _ => Some(answer),
        }
    }

    /// The answer and whether any service failed, or the code that refuses the APDU in the clear.
    fn answer(
        &mut self,
        bytes: &[u8],
        apdu: &Apdu<'_>,
        id: InvocationId,
        now: Duration,
    ) -> Result<(Vec<u8>, bool), ResponseCode> {
        let base = &self.settings.base_oid;
        let absolute = |title: ApTitle| title.to_absolute(base).unwrap_or(title);
        let called = apdu.called_ap_title.map(|title| absolute(title.into()));
        if called.is_some_and(|title| title != absolute(self.settings.ap_title.clone())) {
            return Err(ResponseCode::UAT);
        }
        let caller = apdu.calling_ap_title.map(|title| absolute(title.into()));
        let epsem = apdu.epsem().ok_or(ResponseCode::SGNP)?;

        let opened = match (&self.security, self.sessions.get(&caller)) {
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
        let room = usize::from(self.settings.max_answer_len).saturating_sub(seal_len);
        let fits = |answers: &EpsemBuf| apdu.reply(id, answers.as_epsem()).encoded_len() <= room;
        let requests = opened.as_ref().map_or(epsem, |opened| opened.epsem());
        let (answers, failed) = self.serve_all(requests, &mut exchange, fits)?;

        let reply = apdu.reply(id, answers.as_epsem());
        let mode = epsem.control().security_mode();
        let sealed = match (&self.security, session_ivs) {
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
                    detail: ErrorDetail::MaxSize(self.settings.max_answer_len.into()),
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
        if is_guarded && self.settings.sessions_only && session.is_none() {
            return Err(ResponseCode::ISSS);
        }
        let cleared = exchange.cleared || session.as_ref().is_some_and(|session| session.cleared);
        if request.table().is_some() && self.settings.password.is_some() && !cleared {
            return Err(ResponseCode::ISC);
        }

        match *request {
            Request::Identify => {
                return Ok(Response::Identify(Identification {
                    features: vec![Feature::Sessions {
                        max: MAX_SESSIONS,
                        sessionless: !self.settings.sessions_only,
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
                let expected = self.settings.password.as_ref();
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
