//! A meter's address, which a sheet may spread over three columns.

use amphikey_model::endpoint::{Endpoint, EndpointError, Host, parse_ip};

/// IANA's port for C12.22.
const DEFAULT_PORT: &str = "1153";

/// How often a part was left out.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Assumed {
    pub protocols: usize,
    pub ports: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("it disagrees with the {0} column")]
    Disagrees(&'static str),
    #[error("the protocol must be tcp or udp")]
    Protocol,
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
}

/// `address` is a URL, `host:port` or a host. `port` and `protocol` may be empty.
pub fn join(
    address: &str,
    port: &str,
    protocol: &str,
    assumed: &mut Assumed,
) -> Result<Endpoint, AddressError> {
    let (own_protocol, rest) = address.split_once("://").unwrap_or(("", address));
    let rest = rest.trim_end_matches('/');
    let (host, own_port) = match rest.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, port),
        _ => (rest, ""),
    };
    let host = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
        .unwrap_or(host);
    let ip = parse_ip(host);
    if host.parse::<Host>() == Err(EndpointError::Numeric) {
        return Err(EndpointError::Numeric.into());
    }

    // Data frame libraries write a port column with gaps as decimals.
    let port = match agreed("port", own_port, port.trim_end_matches(".0"))? {
        Some(port) => port,
        // Do not assume a port: any word could pass for a host name, and `tcp://::1:1153` is
        // ambiguous.
        None if ip.is_none() || (host.contains(':') && !rest.starts_with('[')) => {
            return Err(EndpointError::Port.into());
        }
        None => {
            assumed.ports += 1;
            DEFAULT_PORT
        }
    };
    let protocol = agreed("protocol", own_protocol, protocol)?.unwrap_or_else(|| {
        assumed.protocols += 1;
        "tcp"
    });
    let url = match ip {
        Some(_) if host.contains(':') => format!("{protocol}://[{host}]:{port}"),
        _ => format!("{protocol}://{host}:{port}"),
    };
    url.parse().map_err(|error| match error {
        EndpointError::Scheme => AddressError::Protocol,
        other => other.into(),
    })
}

fn agreed<'a>(
    column: &'static str,
    own: &'a str,
    apart: &'a str,
) -> Result<Option<&'a str>, AddressError> {
    match (own, apart) {
        ("", "") => Ok(None),
        (value, "") | ("", value) => Ok(Some(value)),
        _ if own.eq_ignore_ascii_case(apart) => Ok(Some(own)),
        _ => Err(AddressError::Disagrees(column)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_are_joined_and_what_is_assumed_is_counted() {
        let mut assumed = Assumed::default();
        for (address, port, protocol, url) in [
            ("udp://m.example:7", "7", "UDP", "udp://m.example:7"),
            ("192.0.2.7:7", "", "", "tcp://192.0.2.7:7"),
            ("192.0.2.7", "", "udp", "udp://192.0.2.7:1153"),
            ("2001:db8::7", "7.0", "Udp", "udp://[2001:db8::7]:7"),
            ("[::1]:7", "", "tcp", "tcp://[::1]:7"),
        ] {
            assert_eq!(
                join(address, port, protocol, &mut assumed)
                    .unwrap()
                    .to_string(),
                url
            );
        }
        assert_eq!(
            assumed,
            Assumed {
                protocols: 1,
                ports: 1
            }
        );
    }

    #[test]
    fn nothing_doubtful_is_guessed() {
        for (address, port, protocol, error) in [
            ("tcp://m:7", "8", "", AddressError::Disagrees("port")),
            ("tcp://m:7", "", "udp", AddressError::Disagrees("protocol")),
            ("m:7", "", "mesh", AddressError::Protocol),
            ("192.0.2:7", "", "", EndpointError::Numeric.into()),
            ("unknown", "", "", EndpointError::Port.into()),
            ("tcp://::1:1153", "", "", EndpointError::Port.into()),
        ] {
            assert_eq!(
                join(address, port, protocol, &mut Assumed::default()),
                Err(error),
                "{address}"
            );
        }
    }
}
