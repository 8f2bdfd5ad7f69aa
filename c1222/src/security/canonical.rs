//! The "canonified cleartext": the view of a header that the MAC covers.
//!
//! Titles enter it in absolute form, so a relay may shorten or lengthen them. Every other element
//! enters exactly as it was sent.

use alloc::vec::Vec;

use crate::apdu::{Wire, tag};
use crate::ber::{self, Writer};
use crate::{Apdu, BaseOid, Epsem, Oid};

/// The canonified cleartext up to the key id and the IV, which the caller appends.
pub(super) fn header(
    apdu: &Apdu<'_>,
    epsem: &Epsem<'_>,
    wire: &Wire<'_>,
    base: &BaseOid,
) -> Vec<u8> {
    let title = |out: &mut Writer<'_>, tag, title: Option<Oid<'_>>, as_sent| match title {
        Some(title) if title.is_relative() => out.nested(tag, |out| {
            out.nested(ber::OID, |out| {
                out.bytes(base.as_oid().as_bytes());
                out.bytes(title.as_bytes());
            });
        }),
        _ => out.bytes(as_sent),
    };
    let through_control = &wire.tail[..wire.tail.len() - epsem.body().len()];

    let mut header = Vec::new();
    let out = &mut Writer::Append(&mut header);
    out.bytes(wire.context);
    title(
        out,
        tag::CALLED_TITLE,
        apdu.called_ap_title,
        wire.called_title,
    );
    out.bytes(wire.called_id);
    out.bytes(through_control);
    title(
        out,
        tag::CALLING_TITLE,
        apdu.calling_ap_title,
        wire.calling_title,
    );
    header
}
