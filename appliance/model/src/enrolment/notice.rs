//! How a rejected gateway tells its hub which keys it has had. A hub that was restored to before a
//! key rotation knows only an old key, and has no other way to learn the new one.

use amphikey::{Epoch, Fingerprint, LinkKey, LinkSecret, PublicKey};
use aws_lc_rs::hmac;
use c1222::service::TableData;
use c1222::{ApTitle, Apdu, EpsemBuf, Request, ResponseControl, TableId};

/// Manufacturer table 1154.
const TABLE: TableId = TableId(0x0800 + 1154);
/// It ends each piece, where a hub can see it without parsing every APDU twice.
const LABEL: &[u8; 16] = b"AmphiKey1 notice";
/// Fits the smallest datagram.
const PIECE_LEN: usize = 400;
const MAX_PIECES: u8 = 8;
pub const MAX_FORMER: usize = 8;
const HANDOVER_LABEL: &[u8] = b"AmphiKey1 handover";

/// A gateway's current key, with proof of its earlier ones.
#[derive(Debug, Clone)]
pub struct Notice {
    pub key: PublicKey,
    /// The gateway's earlier keys, the newest first.
    pub former: Vec<Handover>,
    /// The epoch of the link key that made the tag.
    epoch: Epoch,
    tag: Vec<u8>,
}

/// Proof that a key was replaced by the next: a MAC under its link key. Without it, a gateway could
/// claim another's earlier keys.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Handover {
    pub key: Fingerprint,
    epoch: Epoch,
    tag: [u8; 32],
}

/// The part of a [`Notice`] that one APDU carries.
#[derive(Debug)]
pub struct Piece {
    pub index: u8,
    pub count: u8,
    pub bytes: Vec<u8>,
}

impl Handover {
    pub const LEN: usize = 80;

    pub fn new(key: Fingerprint, link_key: &LinkKey, successor: &Fingerprint) -> Self {
        let mut tag = [0; 32];
        tag.copy_from_slice(hmac::sign(&tag_key(link_key), &Self::tagged(successor)).as_ref());
        let epoch = link_key.epoch();
        Self { key, epoch, tag }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (key, rest) = bytes.split_first_chunk::<32>()?;
        let (epoch, tag) = rest.split_first_chunk::<16>()?;
        Some(Self {
            key: (*key).into(),
            epoch: (*epoch).into(),
            tag: tag.try_into().ok()?,
        })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        [&self.key.as_bytes()[..], self.epoch.as_bytes(), &self.tag].concat()
    }

    fn names(&self, successor: &Fingerprint, secret: &LinkSecret) -> bool {
        let key = tag_key(&secret.derive(&self.key, self.epoch));
        hmac::verify(&key, &Self::tagged(successor), &self.tag).is_ok()
    }

    fn tagged(successor: &Fingerprint) -> Vec<u8> {
        [HANDOVER_LABEL, successor.as_bytes()].concat()
    }
}

impl Notice {
    pub fn new(key: PublicKey, former: &[Handover], link_key: &LinkKey) -> Self {
        let mut notice = Self {
            key,
            former: former.iter().take(MAX_FORMER).copied().collect(),
            epoch: link_key.epoch(),
            tag: Vec::new(),
        };
        notice.tag = hmac::sign(&tag_key(link_key), &notice.tagged())
            .as_ref()
            .into();
        notice
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (epoch, rest) = bytes.split_first_chunk::<16>()?;
        let (count, rest) = rest.split_first()?;
        let (former, rest) = rest.split_at_checked(Handover::LEN * usize::from(*count))?;
        let (key, tag) = rest.split_last_chunk::<32>()?;
        let former = former.chunks(Handover::LEN).map(Handover::parse);
        Some(Self {
            key: PublicKey::from_der(key).ok()?,
            former: former.collect::<Option<_>>()?,
            epoch: (*epoch).into(),
            tag: tag.into(),
        })
    }

    /// The keys that the sender has had, the newest first, as far as these link secrets show it.
    pub fn proved_former_keys(&self, secrets: &[LinkSecret]) -> Vec<Fingerprint> {
        if !secrets.iter().any(|secret| self.is_vouched_for_by(secret)) {
            return Vec::new();
        }
        let former = || self.former.iter().map(|handover| handover.key);
        let successors = [self.key.fingerprint()].into_iter().chain(former());
        let proved = (self.former.iter().zip(successors))
            .take_while(|(handover, to)| secrets.iter().any(|secret| handover.names(to, secret)));
        former().take(proved.count()).collect()
    }

    /// Whether a hub with this secret has given the sender a link key, and so has trusted its key.
    fn is_vouched_for_by(&self, secret: &LinkSecret) -> bool {
        let link_key = secret.derive(&self.key.fingerprint(), self.epoch);
        hmac::verify(&tag_key(&link_key), &self.tagged(), &self.tag).is_ok()
    }

    pub fn to_apdus(&self, hub: &ApTitle, own: &ApTitle) -> Vec<Vec<u8>> {
        let bytes = [self.body(), self.tag.clone()].concat();
        let count = bytes.len().div_ceil(PIECE_LEN) as u8;
        let write = |(piece, index): (&[u8], u8)| {
            let data = TableData::new([&[index, count][..], piece, LABEL].concat());
            let epsem = EpsemBuf::from_requests(&[Request::FullWrite { table: TABLE, data }]);
            let epsem = epsem.ok()?.with_response_control(ResponseControl::Never);
            Some(Apdu::request(hub, own, u32::from(index).into(), epsem.as_epsem()).to_vec())
        };
        bytes.chunks(PIECE_LEN).zip(0..).filter_map(write).collect()
    }

    fn body(&self) -> Vec<u8> {
        let mut body = self.epoch.as_bytes().to_vec();
        body.push(self.former.len() as u8);
        body.extend(self.former.iter().flat_map(|handover| handover.to_bytes()));
        body.extend_from_slice(&self.key.to_der());
        body
    }

    fn tagged(&self) -> Vec<u8> {
        [&LABEL[..], &self.body()].concat()
    }
}

impl Piece {
    /// `None` for any other APDU.
    pub fn parse(apdu: &[u8]) -> Option<Self> {
        // The checksum follows the label, and perhaps the end of the list of services.
        let end = apdu.last_chunk::<18>()?;
        end.windows(LABEL.len()).find(|found| *found == LABEL)?;
        let apdu = Apdu::parse(apdu).ok()?;
        let service = apdu.epsem()?.services().next()?.ok()?;
        let Request::FullWrite { table: TABLE, data } = service.request().ok()? else {
            return None;
        };
        let (&[index, count], bytes) = data.as_bytes().strip_suffix(LABEL)?.split_first_chunk()?;
        (index < count && count <= MAX_PIECES && bytes.len() <= PIECE_LEN).then(|| Self {
            index,
            count,
            bytes: bytes.into(),
        })
    }
}

fn tag_key(link_key: &LinkKey) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, &link_key.to_bytes())
}

#[cfg(test)]
mod tests {
    use amphikey::{Algorithm, Identity};

    use super::*;

    #[test]
    fn a_notice_fits_small_datagrams_and_holds_only_as_it_was_sent() {
        let rng = &mut rand::rng();
        let key = Identity::generate(Algorithm::Raccoon, rng).unwrap();
        let (secret, other) = (LinkSecret::generate(rng), LinkSecret::generate(rng));
        let link_key = secret.derive(&key.fingerprint(), Epoch::generate(rng));
        let former = [Handover::new([7; 32].into(), &link_key, &key.fingerprint()); 20];
        let title = amphikey_c1222::default_ap_title(&key.fingerprint());

        let apdus =
            Notice::new(key.public_key().clone(), &former, &link_key).to_apdus(&title, &title);
        assert!(apdus.iter().all(|apdu| apdu.len() <= 548));
        let pieces = apdus.iter().map(|apdu| Piece::parse(apdu).unwrap().bytes);
        let mut bytes = Vec::from_iter(pieces.flatten());
        let notice = Notice::parse(&bytes).unwrap();
        assert_eq!(notice.former, former[..MAX_FORMER]);
        assert!(notice.is_vouched_for_by(&secret) && !notice.is_vouched_for_by(&other));

        assert!((0..bytes.len()).all(|len| Notice::parse(&bytes[..len]).is_none()));
        bytes[20] ^= 1;
        assert!(!Notice::parse(&bytes).unwrap().is_vouched_for_by(&secret));
    }

    #[test]
    fn a_gateway_proves_its_own_past_and_no_others() {
        let rng = &mut rand::rng();
        let key = Identity::generate(Algorithm::MlDsa65, rng).unwrap();
        let (secrets, epoch) = ([LinkSecret::generate(rng)], Epoch::generate(rng));
        let [first, second, victim] = [1, 2, 3].map(|byte| Fingerprint::from([byte; 32]));
        let link_key = |key| secrets[0].derive(&key, epoch);
        let proved = |former: &[Handover]| {
            Notice::new(
                key.public_key().clone(),
                former,
                &link_key(key.fingerprint()),
            )
            .proved_former_keys(&secrets)
        };
        let newest = Handover::new(second, &link_key(second), &key.fingerprint());
        let oldest = Handover::new(first, &link_key(first), &second);
        assert_eq!(proved(&[newest, oldest]), [second, first]);

        let forged = Handover::new(victim, &link_key(second), &second);
        let overheard = Handover::new(victim, &link_key(victim), &[4; 32].into());
        assert_eq!(proved(&[newest, forged, oldest]), [second]);
        assert_eq!(proved(&[overheard]), []);
    }
}
