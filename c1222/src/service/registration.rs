//! The register service, by which a node tells a master relay where it is.

use alloc::vec::Vec;

use nom::Parser;
use nom::combinator::cond;
use nom::number::complete::{be_u8, be_u16, be_u24};

use super::fields::{write_counted, write_u24};
use crate::ber::Writer;
use crate::flags::flags;
use crate::parse::{Parsed, array, named, prefixed};
use crate::{EncodeError, Oid};

/// The bit of the node type that announces a domain pattern.
const HAS_DOMAIN_PATTERN: u8 = 0x80;

flags! {
    /// The roles of a node. Bit 7 is not a role, and follows [`Registration::domain_pattern`].
    NodeType(u8) {
        RELAY = 0, "relay";
        MASTER_RELAY = 1, "master relay";
        HOST = 2, "host";
        NOTIFICATION_HOST = 3, "notification host";
        AUTHENTICATION_HOST = 4, "authentication host";
        END_DEVICE = 5, "end device";
    }
}

flags! {
    /// What a node can do, in a request; what it is to use, in the response.
    ///
    /// In the response, bit 0 says instead that direct messaging is available.
    ConnectionType(u8) {
        BROADCAST = 0, "broadcast and multicast";
        ACCEPTANCE_WINDOW = 1, "acceptance window";
        PLAYBACK_REJECTION = 2, "playback rejection";
        CONNECTIONLESS = 4, "uses UDP";
        ACCEPTS_CONNECTIONLESS = 5, "accepts unsolicited UDP";
        CONNECTION_MODE = 6, "uses TCP";
        ACCEPTS_CONNECTIONS = 7, "accepts TCP connections";
    }
}

/// The parameters of a register request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registration<'a> {
    /// The roles of the node.
    pub node_type: NodeType,
    /// How the node can be reached.
    pub connection_type: ConnectionType,
    /// The device class, as in ST0.
    pub device_class: [u8; 4],
    /// The node's ApTitle, or `None` if it has none yet.
    pub ap_title: Option<Oid<'a>>,
    /// The node's electronic serial number.
    pub serial_number: Option<Oid<'a>>,
    /// The node's address. On an IP network it is a [`NativeAddress`](crate::NativeAddress).
    pub native_address: &'a [u8],
    /// The most seconds that the node wants between registrations (24 bits).
    pub period: u32,
    /// The ApTitles that a notification host wants to hear about.
    pub domain_pattern: Option<&'a [u8]>,
}

impl<'a> Registration<'a> {
    pub(super) fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, (node_type, connection_type, device_class)) =
            (be_u8, be_u8, array).parse(input)?;
        let has_pattern = node_type & HAS_DOMAIN_PATTERN != 0;
        let (input, (ap_title, serial_number, native_address, period, domain_pattern)) = (
            named("ApTitle", Oid::parse_or_empty),
            named("serial number", Oid::parse_or_empty),
            named("native address", prefixed(be_u8)),
            named("registration period", be_u24),
            named("domain pattern", cond(has_pattern, prefixed(be_u8))),
        )
            .parse(input)?;
        let registration = Self {
            node_type: NodeType(node_type & !HAS_DOMAIN_PATTERN),
            connection_type: ConnectionType(connection_type),
            device_class,
            ap_title,
            serial_number,
            native_address,
            period,
            domain_pattern,
        };
        Ok((input, registration))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let pattern_bit = self.domain_pattern.map_or(0, |_| HAS_DOMAIN_PATTERN);
        out.push(self.node_type.0 & !HAS_DOMAIN_PATTERN | pattern_bit);
        out.push(self.connection_type.0);
        out.extend_from_slice(&self.device_class);
        Oid::write_or_empty(self.ap_title, &mut Writer::Append(out));
        Oid::write_or_empty(self.serial_number, &mut Writer::Append(out));
        write_counted(out, "the length of a native address", self.native_address)?;
        write_u24(out, "a registration period", self.period)?;
        if let Some(pattern) = self.domain_pattern {
            write_counted(out, "the length of a domain pattern", pattern)?;
        }
        Ok(())
    }
}

/// A master relay's acceptance of a [`Registration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registered<'a> {
    /// The ApTitle that the node is to use from now on.
    pub ap_title: Oid<'a>,
    /// The most seconds that the node may wait before it registers.
    pub delay: u16,
    /// The most seconds between registrations (24 bits).
    pub period: u32,
    /// The options in force.
    pub info: ConnectionType,
}

impl<'a> Registered<'a> {
    pub(super) fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        (
            named("ApTitle", Oid::parse_in_service),
            be_u16,
            be_u24,
            be_u8,
        )
            .map(|(ap_title, delay, period, info)| Self {
                ap_title,
                delay,
                period,
                info: ConnectionType(info),
            })
            .parse(input)
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        self.ap_title.write(&mut Writer::Append(out));
        out.extend_from_slice(&self.delay.to_be_bytes());
        write_u24(out, "a registration period", self.period)?;
        out.push(self.info.0);
        Ok(())
    }
}
