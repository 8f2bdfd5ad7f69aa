//! The headers that links, carriers and mirror ports put around an IP packet.

use etherparse::IpNumber;
use pcap_parser::Linktype;

/// What some bytes start with.
#[derive(Clone, Copy)]
pub enum Layer {
    Ethernet,
    /// What follows this EtherType.
    Typed(u16),
    Ppp,
    Ip,
}

pub type Inner<'a> = Option<(Layer, &'a [u8])>;

/// The first layer of a frame. The outer `None` is for a link type that is not read.
pub fn of_link(link: Linktype, frame: &[u8]) -> Option<Inner<'_>> {
    Some(match link {
        Linktype::ETHERNET => after(Layer::Ethernet, frame, 0),
        Linktype::LINUX_SLL => typed(frame, 14, 16),
        Linktype::LINUX_SLL2 => typed(frame, 0, 20),
        // The address family in front differs between systems, and the IP version says the same.
        Linktype::NULL | Linktype::LOOP => after(Layer::Ip, frame, 4),
        // 12 and 14 are what some systems write for raw IP.
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 | Linktype(12 | 14) => {
            after(Layer::Ip, frame, 0)
        }
        // Cisco's HDLC, which the link type of PPP in HDLC may hold too.
        Linktype(50 | 104) if matches!(frame.first(), Some(0x0F | 0x8F)) => typed(frame, 2, 4),
        Linktype(9 | 50 | 104) => after(Layer::Ppp, frame, 0),
        // PPPoE, and PPP after a byte for its direction.
        Linktype(51) => after(Layer::Ppp, frame, 6),
        Linktype(204) => after(Layer::Ppp, frame, 1),
        // The logs of pf and of netfilter.
        Linktype(117) => frame
            .first()
            .and_then(|&len| after(Layer::Ip, frame, usize::from(len).next_multiple_of(4))),
        Linktype::NFLOG => netfilter_log(frame),
        _ => return None,
    })
}

/// Takes off one header below IP.
pub fn peel(layer: Layer, bytes: &[u8]) -> Inner<'_> {
    match layer {
        Layer::Ethernet => typed(bytes, 12, 14),
        Layer::Ip | Layer::Typed(0x0800 | 0x86DD) => after(Layer::Ip, bytes, 0),
        // VLAN tags.
        Layer::Typed(0x8100 | 0x88A8 | 0x9100 | 0x9200) => typed(bytes, 2, 4),
        // HSR, and VN-Tag.
        Layer::Typed(0x892F | 0x8926) => typed(bytes, 4, 6),
        // Cisco's metadata.
        Layer::Typed(0x8909) => typed(bytes, 6, 8),
        // MACsec that does not encrypt, with or without a channel id.
        Layer::Typed(0x88E5) => match bytes.first()? & 0x2C {
            0x00 => typed(bytes, 6, 8),
            0x20 => typed(bytes, 14, 16),
            _ => None,
        },
        // Backbone bridging, and plain bridging.
        Layer::Typed(0x88E7) => after(Layer::Ethernet, bytes, 4),
        Layer::Typed(0x6558) => after(Layer::Ethernet, bytes, 0),
        Layer::Typed(0x8847 | 0x8848) => mpls(bytes),
        // PPPoE, and PPTP.
        Layer::Typed(0x8864) => after(Layer::Ppp, bytes, 6),
        Layer::Typed(0x880B) => after(Layer::Ppp, bytes, 0),
        // A length, and then SNAP.
        Layer::Typed(..=1500) if bytes.starts_with(&[0xAA, 0xAA, 3]) => typed(bytes, 6, 8),
        Layer::Typed(_) => None,
        Layer::Ppp => match bytes.strip_prefix(&[0xFF, 3]).unwrap_or(bytes) {
            [0, 0x21 | 0x57, rest @ ..] | [0x21 | 0x57, rest @ ..] => Some((Layer::Ip, rest)),
            [2, 0x81, rest @ ..] => mpls(rest),
            _ => None,
        },
    }
}

/// What an IP packet carries, if it is a tunnel's.
pub fn in_ip(protocol: IpNumber, bytes: &[u8]) -> Inner<'_> {
    match protocol.0 {
        4 | 41 => after(Layer::Ip, bytes, 0),
        47 => gre(bytes),
        // EtherIP.
        97 => after(Layer::Ethernet, bytes, 2),
        137 => mpls(bytes),
        _ => None,
    }
}

/// What a datagram to this port carries, if it is a tunnel's.
pub fn in_udp(port: u16, bytes: &[u8]) -> Inner<'_> {
    match port {
        // VXLAN, on its own port and on that of Linux.
        4789 | 8472 if bytes.first()? & 0x08 != 0 => after(Layer::Ethernet, bytes, 8),
        // Geneve.
        6081 => typed(bytes, 2, 8 + 4 * usize::from(bytes.first()? & 0x3F)),
        1701 => l2tp(bytes),
        2152 => gtp(bytes),
        4754 => gre(bytes),
        6635 => mpls(bytes),
        37008 => tzsp(bytes),
        _ => None,
    }
}

fn after(layer: Layer, bytes: &[u8], header_len: usize) -> Inner<'_> {
    Some((layer, bytes.get(header_len..)?))
}

fn typed(bytes: &[u8], type_at: usize, header_len: usize) -> Inner<'_> {
    after(Layer::Typed(word(bytes, type_at)?), bytes, header_len)
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Nothing names what follows the last label.
fn mpls(bytes: &[u8]) -> Inner<'_> {
    let labels = bytes.as_chunks::<4>().0;
    let last = labels.iter().position(|label| label[2] & 1 == 1)?;
    let rest = &bytes[4 * (last + 1)..];
    let is_ethernet_at = |at: usize| {
        let inner = (word(rest, at + 12), rest.get(at + 14).map(|byte| byte >> 4));
        matches!(
            inner,
            (Some(0x0800), Some(4)) | (Some(0x86DD), Some(6)) | (Some(0x8100 | 0x88A8), _)
        )
    };
    // A pseudowire's Ethernet address may start as IP does, but then no length fits.
    let fits =
        |len: Option<u16>, more| len.is_some_and(|len| usize::from(len) + more == rest.len());
    match rest.first()? >> 4 {
        4 if fits(word(rest, 2), 0) || !is_ethernet_at(0) => after(Layer::Ip, rest, 0),
        6 if fits(word(rest, 4), 40) || !is_ethernet_at(0) => after(Layer::Ip, rest, 0),
        // A control word.
        0 if is_ethernet_at(4) => after(Layer::Ethernet, rest, 4),
        _ => after(Layer::Ethernet, rest, 0),
    }
}

fn gre(bytes: &[u8]) -> Inner<'_> {
    let flags = word(bytes, 0)?;
    // A checksum, a key, a sequence number and an acknowledgement, each if its flag is set.
    let len = 4 + 4 * (flags & 0xB080).count_ones() as usize;
    match word(bytes, 2)? {
        // ERSPAN of the types I, II and III.
        0x88BE if flags & 0x1000 == 0 => after(Layer::Ethernet, bytes, len),
        0x88BE => after(Layer::Ethernet, bytes, len + 8),
        0x22EB => {
            let last = word(bytes, len + 10)?;
            let layer = if last >> 10 & 0x1F == 2 {
                Layer::Ip
            } else {
                Layer::Ethernet
            };
            after(layer, bytes, len + 12 + 8 * usize::from(last & 1))
        }
        // MikroTik's EoIP.
        0x6400 => after(Layer::Ethernet, bytes, len),
        other => after(Layer::Typed(other), bytes, len),
    }
}

/// A subscriber's packet within a cellular network.
fn gtp(bytes: &[u8]) -> Inner<'_> {
    let &[flags @ 0x30..=0x37, 0xFF, ..] = bytes else {
        return None;
    };
    let mut len = if flags & 7 == 0 { 8 } else { 12 };
    // Each header ends in the type of the next.
    while flags & 4 != 0 && *bytes.get(len - 1)? != 0 {
        len += 4 * usize::from(*bytes.get(len).filter(|words| **words > 0)?);
    }
    after(Layer::Ip, bytes, len)
}

fn l2tp(bytes: &[u8]) -> Inner<'_> {
    // Data, of version 2.
    let flags = word(bytes, 0).filter(|flags| flags & 0x800F == 2)?;
    let has = |flag: u16| usize::from(flags & flag != 0);
    let mut len = 6 + 2 * has(0x4000) + 4 * has(0x0800);
    if flags & 0x0200 != 0 {
        len += 2 + usize::from(word(bytes, len)?);
    }
    after(Layer::Ppp, bytes, len)
}

/// What a router's sniffer streams.
fn tzsp(bytes: &[u8]) -> Inner<'_> {
    let [1, 0 | 1, 0, 1, tags @ ..] = bytes else {
        return None;
    };
    let mut tags = tags;
    loop {
        tags = match tags {
            [0, rest @ ..] => rest,
            [1, frame @ ..] => return Some((Layer::Ethernet, frame)),
            [_, len, rest @ ..] => rest.get(usize::from(*len)..)?,
            _ => return None,
        };
    }
}

fn netfilter_log(frame: &[u8]) -> Inner<'_> {
    let mut rest = frame.get(4..)?;
    loop {
        // In the order of the machine that wrote it. No type is above 255.
        let (len, kind) = match *rest {
            [low, high, kind @ 1..=255, 0, ..] | [high, low, 0, kind, ..] => {
                (u16::from_le_bytes([low, high]), kind)
            }
            _ => return None,
        };
        if kind == 9 {
            return after(Layer::Ip, rest, 4);
        }
        rest = rest.get(usize::from(len).max(4).next_multiple_of(4)..)?;
    }
}
