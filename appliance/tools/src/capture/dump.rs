//! Hex dumps with offsets, as tcpdump, Wireshark, xxd and routers print them.

use pcap_parser::Linktype;

use super::hex_text::HexError;

const LINE_LEN: usize = 16;

/// The blocks of a dump, each of which starts at offset 0. `None` if the text is no dump.
pub fn parse(text: &str) -> Option<Result<Vec<Vec<u8>>, HexError>> {
    let lines = text.lines().zip(1..);
    let mut lines = lines
        .filter_map(|(line, number)| Some((number, split(line)?)))
        .peekable();
    lines.peek().filter(|(_, (offset, _))| *offset == 0)?;
    let mut blocks: Vec<Vec<u8>> = Vec::new();
    for (line, (offset, bytes)) in lines {
        match blocks.last_mut() {
            Some(block) if block.len() == offset => block.extend(bytes),
            _ if offset == 0 => blocks.push(bytes),
            _ => return Some(Err(HexError::Offset { line })),
        }
    }
    Some(Ok(blocks))
}

/// A dump does not say whether its frames start with Ethernet or with IP.
pub fn link_of(frame: &[u8]) -> Linktype {
    match *frame {
        // As the start of an Ethernet address, this would be an unused multicast group.
        [0x45, ..] => Linktype::RAW,
        [0x60..=0x6F, _, _, _, a, b, ..]
            if 40 + usize::from(u16::from_be_bytes([a, b])) == frame.len() =>
        {
            Linktype::RAW
        }
        _ => Linktype::ETHERNET,
    }
}

/// A line's offset and bytes, without the column of text after them.
fn split(line: &str) -> Option<(usize, Vec<u8>)> {
    let (offset, rest) = line.trim_start().split_once([' ', '\t'])?;
    let offset = offset.trim_start_matches("0x").trim_end_matches(':');
    let offset = usize::from_str_radix(offset, 16)
        .ok()
        .filter(|_| offset.len() >= 4)?;
    let (mut bytes, mut gap, mut width) = (Vec::new(), 0, None);
    for word in rest.trim_start().split(' ') {
        if word.is_empty() {
            gap += 1;
            continue;
        }
        // Some leave a wider gap after the eighth single byte.
        let is_near = gap == 0 || gap == 1 && bytes.len() == 8 && width == Some(2);
        match hex::decode(word) {
            Ok(group) if is_near && bytes.len() < LINE_LEN => bytes.extend(group),
            _ => break,
        }
        (gap, width) = (0, Some(word.len()));
    }
    (!bytes.is_empty()).then_some((offset, bytes))
}
