//! C12.22 written out by hand, so that the tests do not judge our codec by itself.

/// The relative ApTitle `.123.1`.
pub const METER: &[u8] = &[0x7b, 0x01];
/// `.123.2`.
pub const OTHER_METER: &[u8] = &[0x7b, 0x02];
/// `.2`.
pub const HEAD_END: &[u8] = &[0x02];

/// A full read of ST23.
pub const READ: &[u8] = &[0x30, 0x00, 0x17];
/// The response `ok`, with no data.
pub const OK: &[u8] = &[0x00];

/// Error.
pub const ERR: u8 = 0x01;
/// Insufficient security clearance.
pub const ISC: u8 = 0x03;
/// Operation not possible.
pub const ONP: u8 = 0x04;
/// Busy.
pub const BSY: u8 = 0x06;
/// Unknown ApTitle.
pub const UAT: u8 = 0x0c;
/// Network timeout.
pub const NETT: u8 = 0x0d;
/// Not reachable.
pub const NETR: u8 = 0x0e;
/// Request too large.
pub const RQTL: u8 = 0x0f;
/// Response too large.
pub const RSTL: u8 = 0x10;

/// A BER length, in its shortest form.
pub fn length(len: usize) -> Vec<u8> {
    match len {
        0..0x80 => vec![len as u8],
        0x80..0x100 => vec![0x81, len as u8],
        0x100..0x10000 => vec![0x82, (len >> 8) as u8, len as u8],
        _ => vec![0x83, (len >> 16) as u8, (len >> 8) as u8, len as u8],
    }
}

/// One BER element.
pub fn tlv(tag: u8, content: &[u8]) -> Vec<u8> {
    [&[tag], &length(content.len())[..], content].concat()
}

/// The size of the header and of the content, once enough of an element is there to tell.
pub fn sizes(bytes: &[u8]) -> Option<(usize, usize)> {
    match *bytes.get(1)? {
        short @ 0..0x80 => Some((2, short.into())),
        long => {
            let digits = bytes.get(2..2 + usize::from(long & 0x7f))?;
            Some((
                2 + digits.len(),
                digits
                    .iter()
                    .fold(0, |len, digit| len << 8 | usize::from(*digit)),
            ))
        }
    }
}

/// An element without its tag and length.
pub fn content(element: &[u8]) -> &[u8] {
    let (header, len) = sizes(element).unwrap();
    &element[header..header + len]
}

/// The content of one of an APDU's elements.
pub fn element(apdu: &[u8], tag: u8) -> Option<&[u8]> {
    let mut rest = content(apdu);
    while let Some((header, len)) = sizes(rest) {
        if rest[0] == tag {
            return Some(content(rest));
        }
        rest = &rest[header + len..];
    }
    None
}

/// A control byte, and each service behind its length.
pub fn epsem(control: u8, services: &[&[u8]]) -> Vec<u8> {
    let services = services
        .iter()
        .flat_map(|service| [&length(service.len())[..], service].concat());
    [control].into_iter().chain(services).collect()
}

fn user_information(epsem: &[u8]) -> Vec<u8> {
    tlv(0xbe, &tlv(0x28, &tlv(0x81, epsem)))
}

fn integer(value: u32) -> Vec<u8> {
    tlv(0x02, &value.to_be_bytes())
}

/// An APDU between two relative ApTitles.
pub fn message(called: &[u8], calling: &[u8], id: u32, epsem: &[u8]) -> Vec<u8> {
    let elements = [
        tlv(0xa2, &tlv(0x80, called)),
        tlv(0xa6, &tlv(0x80, calling)),
        tlv(0xa8, &integer(id)),
        user_information(epsem),
    ];
    tlv(0x60, &elements.concat())
}

/// From the head-end, in cleartext.
pub fn request(meter: &[u8], id: u32, service: &[u8]) -> Vec<u8> {
    message(meter, HEAD_END, id, &epsem(0x80, &[service]))
}

/// A [`READ`] of [`METER`].
pub fn read(id: u32) -> Vec<u8> {
    request(METER, id, READ)
}

/// A write to [`METER`] that holds its own id.
pub fn command(id: u32) -> Vec<u8> {
    request(METER, id, &write(&id.to_be_bytes()))
}

/// From a meter, unasked.
pub fn report(meter: &[u8], id: u32) -> Vec<u8> {
    message(HEAD_END, meter, id, &epsem(0x80, &[&write(b"outage")]))
}

/// One part of the APDU `whole`, under its ApTitles.
pub fn segment(id: u32, whole: &[u8], range: std::ops::Range<usize>) -> Vec<u8> {
    let piece = [integer(range.start as u32), tlv(0x81, &whole[range])].concat();
    let elements = [
        tlv(0xa2, element(whole, 0xa2).unwrap()),
        tlv(0xa3, &integer(whole.len() as u32)),
        tlv(0xa6, element(whole, 0xa6).unwrap()),
        tlv(0xa8, &integer(id)),
        tlv(0xbe, &tlv(0x28, &piece)),
    ];
    tlv(0x60, &elements.concat())
}

/// Data between its count and its checksum.
pub fn table_data(data: &[u8]) -> Vec<u8> {
    let checksum = data.iter().fold(0u8, |sum, byte| sum.wrapping_sub(*byte));
    [&(data.len() as u16).to_be_bytes(), data, &[checksum]].concat()
}

/// A full write to ST7.
pub fn write(data: &[u8]) -> Vec<u8> {
    [&[0x40, 0x00, 0x07], &table_data(data)[..]].concat()
}

/// The response to a read.
pub fn read_result(data: &[u8]) -> Vec<u8> {
    [OK, &table_data(data)].concat()
}

/// The answer to a request, with any EPSEM.
pub fn reply_with(request: &[u8], epsem: &[u8]) -> Vec<u8> {
    let id = element(request, 0xa8).unwrap();
    let elements = [
        tlv(0xa2, element(request, 0xa6).unwrap()),
        tlv(0xa4, id),
        tlv(0xa6, element(request, 0xa2).unwrap()),
        tlv(0xa8, id),
        user_information(epsem),
    ];
    tlv(0x60, &elements.concat())
}

/// The cleartext answer to a request.
pub fn reply(request: &[u8], service: &[u8]) -> Vec<u8> {
    reply_with(request, &epsem(0x80, &[service]))
}

/// The EPSEM of an APDU that is no segment.
pub fn epsem_of(apdu: &[u8]) -> &[u8] {
    content(content(element(apdu, 0xbe).unwrap()))
}

/// The first service of a cleartext APDU.
pub fn service(apdu: &[u8]) -> &[u8] {
    // The control byte stands where a tag would.
    content(epsem_of(apdu))
}

/// The register service of an end device that takes TCP. An empty `title` asks for one.
pub fn register(title: &[u8], native_address: &[u8]) -> Vec<u8> {
    let address = [&[native_address.len() as u8], native_address].concat();
    let (kind, no_serial, period) = ([0x27, 0x20, 0xc0, 0, 0, 0, 0], [0x0d, 0], [0, 0x0e, 0x10]);
    [&kind[..], &tlv(0x0d, title), &no_serial, &address, &period].concat()
}

/// From a meter to the head-end, in cleartext.
pub fn from_meter(meter: &[u8], id: u32, service: &[u8]) -> Vec<u8> {
    message(HEAD_END, meter, id, &epsem(0x80, &[service]))
}

/// A master relay's acceptance of a registration.
pub fn registered(title: &[u8]) -> Vec<u8> {
    [OK, &tlv(0x0d, title), &[0, 0, 0, 0x0e, 0x10, 0xc0]].concat()
}

/// The APDU less one of its elements.
pub fn without(apdu: &[u8], tag: u8) -> Vec<u8> {
    let (mut rest, mut kept) = (content(apdu), Vec::new());
    while let Some((header, len)) = sizes(rest) {
        let element = rest.split_off(..header + len).unwrap();
        kept.extend(element.iter().filter(|_| element[0] != tag));
    }
    tlv(0x60, &kept)
}
