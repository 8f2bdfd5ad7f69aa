//! The networks that this machine is attached to. They come from `/proc/self`, because the service's
//! sandbox has neither netlink nor `/proc/net`.

use std::fs;
use std::net::{Ipv4Addr, Ipv6Addr};

use amphikey_model::config::Network;

/// Those that need no router.
pub fn attached_networks() -> Vec<Network> {
    let read = |name| fs::read_to_string(format!("/proc/self/net/{name}")).unwrap_or_default();
    let (ipv4, ipv6) = (read("route"), read("ipv6_route"));
    let ipv4 = ipv4.lines().filter_map(attached_ipv4);
    ipv4.chain(ipv6.lines().filter_map(attached_ipv6)).collect()
}

fn attached_ipv4(route: &str) -> Option<Network> {
    let field = |index| u32::from_str_radix(route.split_whitespace().nth(index)?, 16).ok();
    let (address, router, len) = (field(1)?, field(2)?, field(7)?.count_ones());
    let network = format!("{}/{len}", Ipv4Addr::from(address.to_ne_bytes()));
    network.parse().ok().filter(|_| router == 0 && len > 0)
}

fn attached_ipv6(route: &str) -> Option<Network> {
    let field = |index| u128::from_str_radix(route.split_whitespace().nth(index)?, 16).ok();
    let (address, len, router) = (field(0)?, field(1)?, field(4)?);
    let network = format!("{}/{len}", Ipv6Addr::from_bits(address));
    network.parse().ok().filter(|_| router == 0 && len > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_route_without_a_router_is_attached() {
        let hex = |address: [u8; 4]| format!("{:08X}", u32::from_ne_bytes(address));
        let route = |to, via, mask| {
            let [to, via, mask] = [to, via, mask].map(hex);
            attached_ipv4(&format!(
                "eth0\t{to}\t{via}\t0001\t0\t0\t100\t{mask}\t0\t0\t0"
            ))
        };
        let (lan, mask) = ([192, 168, 7, 0], [255, 255, 255, 0]);
        assert_eq!(route(lan, [0; 4], mask), "192.168.7.0/24".parse().ok());
        assert_eq!(route(lan, [10, 0, 0, 1], mask), None);
        // A modem's default route has no router either.
        assert_eq!(route([0; 4], [0; 4], [0; 4]), None);

        let none = "0".repeat(32);
        let route = format!("fd07{} 40 {none} 00 {none} 00000100 eth0", &none[4..]);
        assert_eq!(attached_ipv6(&route), "fd07::/64".parse().ok());
    }
}
