//! One request and its answer, with the password, the protection and the session around them.

use std::time::{Duration, SystemTime};

use c1222::security::{SecurityContext, Session};
use c1222::service::{ErrorDetail, UserName, pair};
use c1222::{ApTitle, Apdu, Authentication, Epsem, EpsemBuf, Oid, Request, Response, ResponseCode};
use tokio::time::{sleep, timeout};
use zeroize::Zeroizing;

use super::connection::Connection;
use super::error::concerns_the_path;
use super::{HeadEndError, Options};

/// How often a read is sent over UDP, at even steps within the timeout.
const UDP_ATTEMPTS: u32 = 3;
const SESSION_IDLE_SECONDS: u16 = 60;
const LOGOFF_TIMEOUT: Duration = Duration::from_secs(3);
/// How far IVs may run ahead of the clock in order to differ. Meters allow some 15 minutes.
const MAX_IV_LEAD: u32 = 300;
/// Invocation ids that every implementation encodes the same way.
const SESSIONLESS_IDS: std::ops::RangeInclusive<u32> = 0x0100_0000..=0x7FFF_FFFF;

#[derive(Debug)]
pub struct Dialogue {
    connection: Connection,
    options: Options,
    security: Option<SecurityContext>,
    last_iv: u32,
    wants_session: bool,
    session: Option<OpenSession>,
}

#[derive(Debug)]
struct OpenSession {
    next_id: u32,
    /// For answers that leave out their IV.
    ivs: Session,
}

/// A successful answer.
struct Answer {
    /// The table data, if the request was a read.
    data: Vec<u8>,
    /// The IVs of the request and the answer.
    ivs: Session,
}

impl Dialogue {
    pub fn new(connection: Connection, options: Options) -> Self {
        let key = options.key.as_ref();
        Self {
            connection,
            security: key.map(|key| key.context(&options.base_oid)),
            options,
            last_iv: 0,
            wants_session: false,
            session: None,
        }
    }

    /// Sends a read or a write, and returns what was read. If the meter demands a session, one
    /// stays open until [`log_off`](Self::log_off).
    pub async fn request(&mut self, request: Request<'_>) -> Result<Vec<u8>, HeadEndError> {
        if !self.wants_session {
            let security = self.security_service(Some(self.options.user_id));
            let requests: Vec<_> = security.into_iter().chain([request.clone()]).collect();
            match self.exchange(&requests).await {
                Err(HeadEndError::Refused {
                    code: ResponseCode::ISSS,
                    ..
                }) => self.wants_session = true,
                outcome => return Ok(outcome?.data),
            }
        }
        if self.session.is_none() {
            self.log_on().await?;
        }
        Ok(self.exchange(&[request]).await?.data)
    }

    /// Ends the session, if there is one. Should this fail, the meter's idle timeout ends it.
    pub async fn log_off(&mut self) {
        if self.session.is_some() {
            let _ = timeout(LOGOFF_TIMEOUT, self.exchange(&[Request::Logoff])).await;
            self.session = None;
        }
    }

    async fn log_on(&mut self) -> Result<(), HeadEndError> {
        if self.security.is_some() {
            // Ids restart at 0 in every session, so only a second that no earlier session has used
            // keeps the key stream from repeating.
            let into_second = Duration::from_nanos(since_1970().subsec_nanos().into());
            sleep(Duration::from_secs(1) - into_second).await;
        }
        let logon = Request::Logon {
            user_id: self.options.user_id,
            user: UserName::new(b"amphikey")?,
            idle_timeout: SESSION_IDLE_SECONDS,
        };
        let Answer { ivs, .. } = self.exchange(&[logon]).await?;
        self.session = Some(OpenSession { next_id: 0, ivs });
        if let Some(security) = self.security_service(None) {
            self.exchange(&[security]).await?;
        }
        Ok(())
    }

    fn security_service(&self, user_id: Option<u16>) -> Option<Request<'static>> {
        let password = self.options.password.clone()?;
        Some(Request::Security { password, user_id })
    }

    async fn exchange(&mut self, requests: &[Request<'_>]) -> Result<Answer, HeadEndError> {
        // Anything else might be carried out twice.
        let is_repeatable = matches!(
            requests.last(),
            Some(Request::FullRead { .. } | Request::OffsetRead { .. })
        );
        let attempts = if is_repeatable && self.connection.may_lose_messages() {
            UDP_ATTEMPTS
        } else {
            1
        };
        let id = match &mut self.session {
            Some(OpenSession { next_id, .. }) => std::mem::replace(next_id, *next_id + 1),
            None => rand::random_range(SESSIONLESS_IDS),
        };
        let epsem = EpsemBuf::from_requests(requests)?;

        for _ in 0..attempts {
            let (iv, attempt_timeout) = (self.next_iv(), self.options.timeout / attempts);
            let Options { meter, calling, .. } = &self.options;
            let apdu = Apdu::request(meter, calling, id.into(), epsem.as_epsem());
            let wire = Zeroizing::new(match &self.security {
                Some(security) => security
                    .seal(&apdu, self.options.security_mode, iv)
                    .map_err(HeadEndError::Unsealable)?,
                None => apdu.to_vec(),
            });
            if let Ok(reply) = timeout(attempt_timeout, self.round_trip(&wire, id)).await {
                return self.accept(&reply?, requests, iv);
            }
        }
        Err(HeadEndError::Timeout(self.options.timeout))
    }

    /// The IV is the current time. Outside a session it is incremented if needed, since some meters
    /// refuse a repeated IV.
    fn next_iv(&mut self) -> u32 {
        let now = since_1970().as_secs() as u32;
        if self.session.is_some() {
            return now;
        }
        let unused = self.last_iv.saturating_add(1);
        self.last_iv = unused.clamp(now, now.saturating_add(MAX_IV_LEAD));
        self.last_iv
    }

    /// Sends a request and waits for its answer, skipping late answers and unsolicited messages.
    async fn round_trip(&mut self, request: &[u8], id: u32) -> Result<Vec<u8>, HeadEndError> {
        self.connection.send(request).await?;
        loop {
            let reply = self.connection.receive().await?;
            let answers = Apdu::parse(&reply)?.called_invocation_id;
            if answers.is_some_and(|answers| answers.value() == id) {
                return Ok(reply);
            }
        }
    }

    fn accept(
        &mut self,
        reply: &[u8],
        requests: &[Request<'_>],
        own_iv: u32,
    ) -> Result<Answer, HeadEndError> {
        let apdu = Apdu::parse(reply)?;
        let epsem = apdu.epsem().ok_or(HeadEndError::Mismatch)?;
        let data = match &self.security {
            None => outcome(requests, epsem)?,
            // A relay has no key, so its errors come in the clear.
            Some(_) if epsem.mac().is_none() => {
                return outcome(requests, epsem).and(Err(HeadEndError::Unprotected));
            }
            Some(security) => {
                let opened = match &mut self.session {
                    Some(session) => security.open_in_session(reply, &mut session.ivs),
                    None => security.open(reply),
                };
                outcome(requests, opened.map_err(HeadEndError::Unverified)?.epsem())?
            }
        };
        // Meters often share a key, so a good MAC does not say which one answered.
        if apdu
            .calling_ap_title
            .is_some_and(|title| !self.is_meter(title))
        {
            return Err(HeadEndError::Mismatch);
        }
        let peer_iv = match apdu.authentication {
            Some(Authentication::C1222 { iv: Some(iv), .. }) => iv,
            _ => own_iv,
        };
        let ivs = Session::new(own_iv, peer_iv);
        Ok(Answer { data, ivs })
    }

    fn is_meter(&self, title: Oid<'_>) -> bool {
        let base = &self.options.base_oid;
        ApTitle::from(title).to_absolute(base) == self.options.meter.to_absolute(base)
    }
}

/// The first refusal in `reply`, or else the table data that it carries.
fn outcome(requests: &[Request<'_>], reply: Epsem<'_>) -> Result<Vec<u8>, HeadEndError> {
    // A lone error for several requests may be about any of them.
    let is_itemised = reply.services().flatten().count() == requests.len();
    let mut data = Vec::new();
    for (request, response) in requests.iter().zip(pair(requests, reply)?) {
        match response {
            Response::Read(table) => data = table.as_bytes().to_vec(),
            Response::Error { code, .. }
                if matches!(request, Request::Security { .. })
                    && is_itemised
                    && code != ResponseCode::ISSS
                    && !concerns_the_path(code) =>
            {
                return Err(HeadEndError::PasswordRefused(code));
            }
            Response::Error { code, detail } => {
                let max_apdu_len = match detail {
                    ErrorDetail::MaxSize(len) => Some(len),
                    _ => None,
                };
                return Err(HeadEndError::Refused { code, max_apdu_len });
            }
            _ => {}
        }
    }
    Ok(data)
}

fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
