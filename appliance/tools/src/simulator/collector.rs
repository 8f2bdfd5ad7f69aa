//! The meters at one address: a lone one, or those behind a collector, numbered from 1 below its title.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use c1222::service::{ConnectionType, NodeType, Registration};
use c1222::tables::{ProcedureCall, ProcedureId, Selector};
use c1222::{
    AeQualifier, ApTitle, Apdu, Epsem, EpsemBuf, InvocationId, NativeAddress, Request,
    ResponseCode, SecurityMode,
};

use super::device::FORMAT;
use super::meter::{Meter, Model, if_wanted, is_response};
use super::{Settings, State};

const URGENT_NOTIFICATION: AeQualifier = AeQualifier::new(6);
/// The history code of C12.19 for "primary power down".
const POWER_DOWN: u16 = 1;
const REGISTRATION_PERIOD: u32 = 24 * 3600;

#[derive(Debug)]
pub struct Collector {
    model: Arc<Model>,
    /// Of its absolute title.
    arcs: Vec<u128>,
    meters: Vec<Meter>,
}

/// What an APDU has turned out to be.
#[derive(Debug, PartialEq)]
pub enum Handled {
    /// With the answer, if it wants one.
    Request(Option<Vec<u8>>),
    /// To this title. It was passed to so many meters, of which none answers.
    Broadcast(ApTitle, usize),
    Reply(Reply),
    Ignored,
}

/// The answer to a meter's own message.
#[derive(Debug, PartialEq)]
pub struct Reply {
    /// The meter's index.
    pub meter: usize,
    pub id: u32,
    pub code: ResponseCode,
}

/// What a meter says unasked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    Registration,
    /// Its power has failed.
    LastGasp,
}

/// One piece of news from every meter. Each retry of a meter has the same bytes.
#[derive(Debug)]
pub struct Bulletin<'a> {
    pub news: News,
    pub to: &'a ApTitle,
    pub id: u32,
    /// In seconds since 1970.
    pub time: u32,
    /// Where the meters can be reached.
    pub address: SocketAddr,
}

impl Collector {
    pub fn new(settings: Settings, now: Duration) -> Result<Self> {
        let (count, model) = (settings.meters, Model::new(settings));
        let meter = |number| Meter::new(Arc::clone(&model), number, now);
        let collector = Self {
            arcs: (model
                .absolute(model.settings.ap_title.clone())
                .as_oid()
                .arcs())
            .collect(),
            meters: match count {
                Some(count) => (1..=count).map(Some).map(meter).collect(),
                None => vec![meter(None)],
            },
            model,
        };
        let longest = collector.title_of(collector.len().saturating_sub(1));
        longest.context("the ApTitle is too long to have meters below it")?;
        Ok(collector)
    }

    pub fn len(&self) -> usize {
        self.meters.len()
    }

    fn title_of(&self, index: usize) -> Result<ApTitle> {
        let own = &self.model.settings.ap_title;
        Ok(match self.model.settings.meters {
            Some(_) => format!("{own}.{}", index + 1).parse()?,
            None => own.clone(),
        })
    }

    pub fn state(&mut self, index: usize, now: Duration) -> Option<State> {
        Some(self.meters.get_mut(index)?.state(now))
    }

    pub fn handle(&mut self, bytes: &[u8], now: Duration) -> Handled {
        let Ok(apdu) = Apdu::parse(bytes) else {
            return Handled::Ignored;
        };
        let called = apdu.called_ap_title.map(|it| self.model.absolute(it));
        let index = match &called {
            Some(title) => self.index_of(title),
            None => self.model.settings.meters.is_none().then_some(0),
        };
        if is_response(&apdu) {
            let reply = index.and_then(|index| self.reply_to(index, &apdu, bytes));
            return reply.map_or(Handled::Ignored, Handled::Reply);
        }
        if let Some(index) = index {
            return Handled::Request(self.meters[index].handle(bytes, now));
        }
        match called.filter(|title| self.is_for_all(title)) {
            Some(title) => {
                for meter in &mut self.meters {
                    meter.handle(bytes, now);
                }
                Handled::Broadcast(title, self.len())
            }
            None => {
                let error = apdu.reply(0x0100_0000.into(), Epsem::answer(ResponseCode::UAT));
                Handled::Request(if_wanted(&apdu, error.to_vec(), true))
            }
        }
    }

    fn index_of(&self, title: &ApTitle) -> Option<usize> {
        let arcs = Vec::from_iter(title.as_oid().arcs());
        match (
            arcs.strip_prefix(&self.arcs[..])?,
            self.model.settings.meters,
        ) {
            ([], None) => Some(0),
            (&[number], Some(_)) => {
                let index = usize::try_from(number).ok()?.checked_sub(1)?;
                (index < self.len()).then_some(index)
            }
            _ => None,
        }
    }

    /// An arc of 0 ends a broadcast's title, or starts a group's name. Every meter is in every group.
    fn is_for_all(&self, title: &ApTitle) -> bool {
        let arcs = Vec::from_iter(title.as_oid().arcs());
        let shared = arcs.iter().zip(&self.arcs).take_while(|(a, b)| a == b);
        let (shared, base) = (shared.count(), self.model.settings.base_oid.as_oid());
        // The base OID ends in a 0 of its own.
        let is_of_base = shared < base.arcs().count() && title.is_within(&base.into());
        arcs.get(shared) == Some(&0) && !is_of_base
    }

    /// As a real meter does, it believes an error in the clear, but no success.
    fn reply_to(&self, meter: usize, apdu: &Apdu<'_>, bytes: &[u8]) -> Option<Reply> {
        let code_in = |epsem: Epsem<'_>| epsem.services().next()?.ok()?.response_code();
        let epsem = apdu.epsem()?;
        let code = match (&self.model.security, epsem.control().security_mode()) {
            (None, _) => code_in(epsem)?,
            (Some(_), SecurityMode::Cleartext) => {
                code_in(epsem).filter(|it| *it != ResponseCode::OK)?
            }
            (Some(key), _) => code_in(key.open(bytes).ok()?.epsem())?,
        };
        let id = apdu.called_invocation_id?.value();
        Some(Reply { meter, id, code })
    }

    /// What the meter with this index sends. With a key, an alarm is encrypted. A registration is
    /// only authenticated, since relays must read it.
    pub fn own_message(&self, index: usize, bulletin: &Bulletin<'_>) -> Result<Vec<u8>> {
        let (title, address) = (
            self.title_of(index)?,
            NativeAddress::from(bulletin.address).to_vec(),
        );
        let event = [&POWER_DOWN.to_le_bytes()[..], &bulletin.time.to_le_bytes()].concat();
        let (request, qualifier, mode) = match bulletin.news {
            News::Registration => {
                let registration = Registration {
                    node_type: NodeType::END_DEVICE,
                    connection_type: ConnectionType::CONNECTION_MODE
                        | ConnectionType::ACCEPTS_CONNECTIONS
                        | ConnectionType::BROADCAST,
                    device_class: [0; 4],
                    ap_title: Some(title.as_oid()),
                    serial_number: None,
                    native_address: &address,
                    period: REGISTRATION_PERIOD,
                    domain_pattern: None,
                };
                (
                    Request::Register(registration),
                    None,
                    SecurityMode::Authenticated,
                )
            }
            News::LastGasp => {
                let call = ProcedureCall {
                    procedure: ProcedureId::EXCEPTION_REPORT,
                    selector: Selector::Never,
                    sequence: bulletin.id as u8,
                    parameters: &event,
                };
                (
                    call.to_request(FORMAT),
                    Some(URGENT_NOTIFICATION),
                    SecurityMode::Encrypted,
                )
            }
        };
        let (epsem, id) = (
            EpsemBuf::from_requests(&[request])?,
            InvocationId::new(bulletin.id),
        );
        let mut apdu = Apdu::request(bulletin.to, &title, id, epsem.as_epsem());
        apdu.calling_ae_qualifier = qualifier;
        Ok(match &self.model.security {
            Some(key) => key.seal(&apdu, mode, bulletin.time)?,
            None => apdu.to_vec(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulator::{OPEN_SWITCH, SERVICE_SWITCH};

    fn disconnect(called: &str) -> (Handled, [bool; 3]) {
        let settings = Settings {
            meters: Some(3),
            ..Settings::new(".123.5".parse().unwrap(), "S")
        };
        let mut collector = Collector::new(settings, Duration::ZERO).unwrap();
        let call = ProcedureCall {
            procedure: SERVICE_SWITCH,
            selector: Selector::Never,
            sequence: 1,
            parameters: OPEN_SWITCH,
        };
        let epsem = EpsemBuf::from_requests(&[call.to_request(FORMAT)]).unwrap();
        let [to, from] = [called, ".2"].map(|it| it.parse::<ApTitle>().unwrap());
        let apdu = Apdu::request(&to, &from, 1.into(), epsem.as_epsem());
        let handled = collector.handle(&apdu.to_vec(), Duration::ZERO);
        let is_open = |index| collector.state(index, Duration::ZERO).unwrap().switch_open;
        (handled, [0, 1, 2].map(is_open))
    }

    #[test]
    fn a_request_reaches_its_meter_and_a_broadcast_all() {
        assert_eq!(disconnect(".123.5.2").1, [false, true, false]);
        for title in [".123.5.0", ".123.0", ".0", ".123.0.7"] {
            let (handled, switches) = disconnect(title);
            assert!(matches!(handled, Handled::Broadcast(_, 3)), "{title}");
            assert_eq!(switches, [true; 3]);
        }
        for title in [".123.5", ".123.5.4", ".123.6.0", ".123.6.1", ".123.5.1.0"] {
            let (Handled::Request(Some(answer)), [false, false, false]) = disconnect(title) else {
                panic!("{title} was not refused");
            };
            assert_eq!(answer.last(), Some(&0x0c));
        }
    }

    #[test]
    fn a_meter_takes_little_memory() {
        assert!(size_of::<Meter>() <= 256);
    }
}
