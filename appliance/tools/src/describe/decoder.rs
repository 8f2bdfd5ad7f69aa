//! Following a conversation: opening protected APDUs, and pairing answers with their requests.

use amphikey_model::evidence::secrets::is_secret_table;
use amphikey_model::meter_key::MeterKey;
use c1222::security::{Opened, SecurityContext, SecurityError, Session};
use c1222::service::pair;
use c1222::{
    ApTitle, Apdu, Authentication, BaseOid, Epsem, ErrorKind, Oid, ParseError, Request, Response,
    SecurityMode, Service,
};
use hashlink::LruCache;

use super::services;
use super::services::Described;
use super::tables::Layout;

/// Larger requests are bulk writes, whose answers need no explaining, so they are not kept.
const MAX_KEPT_REQUEST_LEN: usize = 2048;

/// How many logons, requests and table layouts are remembered.
const CACHE_LEN: usize = 8192;

/// A node, by its absolute title if the APDU names one.
type Node = Option<ApTitle>;

/// Decodes the APDUs of a capture in order, since an answer cannot be read without its request.
pub struct Decoder {
    base: BaseOid,
    keys: Vec<(u8, SecurityContext)>,
    /// The key id and IV that one node sent to another at logon.
    logons: LruCache<(Node, Node), (u8, u32)>,
    /// The cleartext EPSEM of a request, by sender, receiver and invocation id.
    requests: LruCache<(Node, Node, u32), Vec<u8>>,
    layouts: LruCache<Node, Layout>,
}

/// All that can be told about one APDU.
pub struct Decoded<'a> {
    pub apdu: Apdu<'a>,
    pub mac_check: MacCheck,
    pub ed_class: Option<[u8; 4]>,
    /// Empty if they are encrypted or the MAC is wrong.
    pub services: Vec<Described>,
    /// Why the services could not all be decoded.
    pub errors: Vec<ParseError>,
    /// Oddities in services that did decode.
    pub warnings: Vec<ParseError>,
}

/// The result of checking an APDU's MAC.
pub enum MacCheck {
    Unprotected,
    Good,
    Bad,
    /// Why it could not be checked.
    Unchecked(String),
}

impl Decoder {
    pub fn new(keys: &[MeterKey], base: BaseOid) -> Self {
        Self {
            keys: keys.iter().map(|it| (it.id, it.context(&base))).collect(),
            base,
            logons: LruCache::new(CACHE_LEN),
            requests: LruCache::new(CACHE_LEN),
            layouts: LruCache::new(CACHE_LEN),
        }
    }

    /// Decodes the next whole APDU of the conversation.
    pub fn decode<'a>(&mut self, bytes: &'a [u8]) -> Result<Decoded<'a>, ParseError> {
        let apdu = Apdu::parse(bytes)?;
        let nodes = (
            self.node(apdu.calling_ap_title),
            self.node(apdu.called_ap_title),
        );
        let (mac_check, opened) = match self.open(bytes, &apdu, &nodes) {
            Ok(opened) => (MacCheck::Good, Some(opened)),
            Err(mac_check) => (mac_check, None),
        };
        let readable = match (&mac_check, &opened) {
            (MacCheck::Bad, _) => None,
            (_, Some(opened)) => Some(opened.epsem()),
            (_, None) => apdu
                .epsem()
                .filter(|epsem| epsem.control().security_mode() != SecurityMode::Encrypted),
        };
        let mut decoded = Decoded {
            apdu,
            mac_check,
            ed_class: readable.and_then(|epsem| epsem.ed_class()),
            services: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        };

        let may_be_logon = match readable {
            Some(epsem) => self.describe(epsem, &nodes, &mut decoded),
            // Remember the IV anyway, so that a wrong key is reported for the rest of the session
            // too.
            None => self.logons.peek(&nodes).is_none(),
        };
        if may_be_logon && let (Some(key_id), Some(iv)) = key_id_and_iv(&apdu) {
            self.logons.insert(nodes, (key_id, iv));
        }
        Ok(decoded)
    }

    fn node(&self, title: Option<Oid<'_>>) -> Node {
        let title = ApTitle::from(title?);
        Some(title.to_absolute(&self.base).unwrap_or(title))
    }

    fn open<'a>(
        &self,
        bytes: &'a [u8],
        apdu: &Apdu<'_>,
        nodes: &(Node, Node),
    ) -> Result<Opened<'a>, MacCheck> {
        if apdu.epsem().and_then(|epsem| epsem.mac()).is_none() {
            return Err(MacCheck::Unprotected);
        }
        let senders = self.logons.peek(nodes);
        let receivers = self.logons.peek(&(nodes.1.clone(), nodes.0.clone()));
        let logon = senders.or(receivers);
        let key_id = key_id_and_iv(apdu).0.or(logon.map(|&(id, _)| id));

        let mut mac_check = MacCheck::Unchecked(match key_id {
            Some(id) => format!("give --key {id}:HEX"),
            None => "the logon of its session is not in the input".into(),
        });
        // Different meters often have different keys under one id.
        for (_, context) in self.keys.iter().filter(|(id, _)| Some(*id) == key_id) {
            let outcome = match (receivers.or(logon), logon) {
                (Some(&(_, own)), Some(&(_, peer))) => {
                    context.open_in_session(bytes, &mut Session::new(own, peer))
                }
                _ => context.open(bytes),
            };
            mac_check = match outcome {
                Ok(opened) => return Ok(opened),
                Err(SecurityError::BadMac) => MacCheck::Bad,
                Err(error) => MacCheck::Unchecked(error.to_string()),
            };
        }
        Err(mac_check)
    }

    /// Fills in the services. Returns whether they are a logon or the answer to one.
    fn describe(&mut self, epsem: Epsem<'_>, nodes: &(Node, Node), out: &mut Decoded<'_>) -> bool {
        let mut list = Vec::new();
        for service in epsem.services() {
            match service {
                Ok(service) => list.push(service),
                Err(error) if matches!(error.kind(), ErrorKind::Padding(_)) => {
                    out.warnings.push(error);
                }
                Err(error) => out.errors.push(error),
            }
        }
        match list.first().and_then(Service::response_code) {
            Some(_) => self.describe_answers(epsem, &list, nodes, out),
            None => self.describe_requests(epsem, &list, nodes, out),
        }
    }

    fn describe_requests(
        &mut self,
        epsem: Epsem<'_>,
        list: &[Service<'_>],
        (from, to): &(Node, Node),
        out: &mut Decoded<'_>,
    ) -> bool {
        let qualifier = out.apdu.calling_ae_qualifier;
        let is_notification = qualifier.is_some_and(|it| it.is_notification());
        let owner = if is_notification { from } else { to };

        let mut has_logon = false;
        for service in list {
            let mut described = Described::new(service);
            match service.request() {
                Ok(request) => {
                    has_logon |= matches!(request, Request::Logon { .. });
                    described.summary = services::request(&request);
                    if let Request::FullWrite { data, .. }
                    | Request::OffsetWrite { data, .. }
                    | Request::IndexWrite { data, .. } = &request
                    {
                        self.show_table(owner, &request, data.as_bytes(), &mut described);
                    }
                }
                Err(error) => out.errors.push(error),
            }
            out.services.push(described);
        }

        let id = out.apdu.calling_invocation_id.value();
        let key = (from.clone(), to.clone(), id);
        if epsem.body().len() <= MAX_KEPT_REQUEST_LEN {
            let kept = [&[epsem.control().bits()], epsem.body()].concat();
            self.requests.insert(key, kept);
        } else {
            self.requests.remove(&key);
        }
        has_logon
    }

    fn describe_answers(
        &mut self,
        epsem: Epsem<'_>,
        list: &[Service<'_>],
        (from, to): &(Node, Node),
        out: &mut Decoded<'_>,
    ) -> bool {
        // Some responders echo the request's id as their own, and leave out the called id.
        let id = out.apdu.called_invocation_id;
        let id = id.unwrap_or(out.apdu.calling_invocation_id).value();
        let kept = self.requests.get(&(to.clone(), from.clone(), id)).cloned();
        let requests = kept.as_deref().and_then(requests_in).unwrap_or_default();

        let mut pairs = Vec::new();
        match pair(&requests, epsem) {
            Ok(responses) => pairs.extend(requests.iter().zip(responses)),
            Err(_) if requests.is_empty() => {}
            Err(error) => out.warnings.push(error),
        }
        if pairs.len() > list.len() {
            // Either the answer to the security service was left out, or one error stands for all.
            pairs.retain(|pair| !matches!(pair, (Request::Security { .. }, Response::Done)));
        }
        let stands_for_all = pairs.len() > list.len();

        for (index, service) in list.iter().enumerate() {
            let mut described = Described::new(service);
            match pairs.get(index) {
                Some((_, response)) if stands_for_all => {
                    described.summary = format!("every request: {}", services::response(response));
                }
                Some((request, response)) => {
                    let (asked, answer) =
                        (services::request(request), services::response(response));
                    described.summary = format!("{asked}: {answer}");
                    if let Response::Read(data) = response {
                        self.show_table(from, request, data.as_bytes(), &mut described);
                    }
                }
                None if service.response_code().is_some() => {
                    described.dump = service.as_bytes()[1..].to_vec();
                }
                None => {}
            }
            out.services.push(described);
        }
        requests
            .iter()
            .any(|it| matches!(it, Request::Logon { .. }))
    }

    /// Adds the data that `request` read or wrote, decoded if it is the whole of a known table.
    fn show_table(
        &mut self,
        owner: &Node,
        request: &Request<'_>,
        data: &[u8],
        out: &mut Described,
    ) {
        let table = request.table();
        if table.is_some_and(is_secret_table) {
            out.summary += " (not shown: the table holds passwords or keys)";
            return;
        }
        if let Request::FullRead { table } | Request::FullWrite { table, .. } = *request {
            let layout = self.layouts.remove(owner);
            let mut layout = layout.unwrap_or_else(Layout::assuming_text);
            layout.learn(table, data);
            match layout.describe(table, data) {
                Ok(fields) => out.table = fields,
                Err(reason) => out.summary += &format!(" (not decoded: {reason})"),
            }
            self.layouts.insert(owner.clone(), layout);
        }
        if out.table.is_none() {
            out.dump = data.to_vec();
        }
    }
}

fn requests_in(epsem: &[u8]) -> Option<Vec<Request<'_>>> {
    let services = Epsem::parse(epsem).ok()?.services().flatten();
    services.map(|service| service.request().ok()).collect()
}

/// What the header says, where an absent key id beside an IV means key 0.
fn key_id_and_iv(apdu: &Apdu<'_>) -> (Option<u8>, Option<u32>) {
    match apdu.authentication {
        Some(Authentication::C1222 { key_id, iv }) => (key_id.or(Some(0)), iv),
        _ => (None, None),
    }
}
