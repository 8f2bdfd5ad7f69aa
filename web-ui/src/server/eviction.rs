//! Who gives way when web connections run out, so that nobody keeps others out by holding them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;

const MAX_CONNECTIONS: usize = 512;
const MAX_PER_HOLDER: usize = 128;
/// More than a browser opens. Within it, a connection with credentials never gives way.
const SHARE: usize = 16;

/// An open connection.
#[derive(Debug, Clone, Copy)]
pub struct Seat {
    /// An address, or an IPv6 /64.
    pub holder: IpAddr,
    pub has_credentials: bool,
}

#[derive(Debug, PartialEq)]
pub enum Room {
    Free,
    /// The index of the connection to close.
    InPlaceOf(usize),
    Taken,
}

/// `seats` has the oldest first.
pub fn find(seats: &[Seat], newcomer: IpAddr) -> Room {
    let mut held = HashMap::from([(newcomer, 0)]);
    for seat in seats {
        *held.entry(seat.holder).or_default() += 1;
    }
    let leaver = if held[&newcomer] >= MAX_PER_HOLDER {
        // Behind a proxy, everyone has one address.
        seats
            .iter()
            .position(|seat| seat.holder == newcomer && !seat.has_credentials)
    } else if seats.len() >= MAX_CONNECTIONS {
        // A newcomer is a stranger, and so ends work under way only for a fairer division.
        let may_go = |seat: &Seat| {
            !seat.has_credentials || held[&seat.holder] > SHARE.max(held[&newcomer] + 1)
        };
        let candidates = seats.iter().enumerate().filter(|(_, seat)| may_go(seat));
        let first_to_go = candidates.max_by_key(|(index, seat)| {
            let count = held[&seat.holder];
            (count > SHARE, !seat.has_credentials, count, Reverse(*index))
        });
        first_to_go.map(|(index, _)| index)
    } else {
        return Room::Free;
    };
    leaver.map_or(Room::Taken, Room::InPlaceOf)
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::ops::Range;

    use super::*;

    fn address(number: u32) -> IpAddr {
        Ipv4Addr::from_bits(number).into()
    }

    fn seats(holders: Range<u32>, each: usize, has_credentials: bool) -> Vec<Seat> {
        let seat = |holder| Seat {
            holder: address(holder),
            has_credentials,
        };
        holders
            .flat_map(|holder| vec![seat(holder); each])
            .collect()
    }

    #[test]
    fn the_largest_holder_gives_way_with_or_without_credentials() {
        for has_credentials in [false, true] {
            let open = [
                seats(0..1, 6, false),
                seats(1..2, 122, has_credentials),
                seats(2..5, 128, has_credentials),
            ]
            .concat();
            assert_eq!(find(&open, address(0)), Room::InPlaceOf(128));
            assert_eq!(find(&open[1..], address(0)), Room::Free);
        }
    }

    #[test]
    fn many_strangers_end_no_download() {
        let open = [seats(0..1, SHARE, true), seats(1..497, 1, false)].concat();
        assert_eq!(find(&open, address(999)), Room::InPlaceOf(SHARE));
        assert_eq!(find(&seats(0..32, SHARE, true), address(999)), Room::Taken);
    }

    #[test]
    fn an_address_at_its_limit_displaces_only_its_own_strangers() {
        let open = [seats(0..1, 9, false), seats(1..2, 127, true)].concat();
        let with_last = |has_credentials| [open.clone(), seats(1..2, 1, has_credentials)].concat();
        assert_eq!(find(&with_last(false), address(1)), Room::InPlaceOf(136));
        assert_eq!(find(&with_last(true), address(1)), Room::Taken);
    }
}
