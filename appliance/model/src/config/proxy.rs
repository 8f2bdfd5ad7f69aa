//! The HTTP proxy through which a gateway leaves its site.

use std::fmt;
use std::str::FromStr;

use data_encoding::BASE64;
use zeroize::Zeroizing;

use crate::endpoint::{Endpoint, Scheme};

const MAX_LOGIN_LEN: usize = 1024;

/// `http://host:port`. Neither its text nor any error about it has the login.
#[derive(Debug, Clone, PartialEq)]
pub struct Proxy {
    pub address: Endpoint,
    /// Never in `amphikey.toml`, so it is `None` until it is read from its own file.
    pub login: Option<Login>,
}

/// `user:password`, for Basic authentication.
#[derive(Clone, PartialEq)]
pub struct Login(Zeroizing<String>);

impl Proxy {
    /// In the message of each failure that is a proxy's.
    pub const MENTION: &str = "the proxy ";

    pub fn describe(&self) -> String {
        format!("{}{self}", Self::MENTION)
    }

    pub fn can_reach(hub: &Endpoint) -> bool {
        hub.scheme == Scheme::Tcp
    }

    pub fn check_hubs(hubs: &[Endpoint]) -> Result<(), String> {
        match hubs.iter().find(|hub| !Self::can_reach(hub)) {
            Some(hub) => Err(format!(
                "a proxy carries only TCP, so it cannot reach {hub}; a hub takes tcp:// at the same port"
            )),
            None => Ok(()),
        }
    }
}

impl FromStr for Proxy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('@') {
            return Err(
                "a proxy's URL must have no user or password, since others can see it; \
                        give them with --proxy-login, or put them in proxy.secret"
                    .into(),
            );
        }
        let form = "a proxy is written http://HOST:PORT, as in http://proxy.example:3128";
        let rest = match text.trim().split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => rest,
            Some(_) => return Err(format!("{form}; neither TLS to it nor SOCKS is spoken")),
            None => text.trim(),
        };
        let address = format!("tcp://{rest}").parse().map_err(|_| form)?;
        let login = None;
        Ok(Self { address, login })
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}", self.address.authority())
    }
}

impl Login {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_base64(&self) -> Zeroizing<String> {
        BASE64.encode(self.0.as_bytes()).into()
    }
}

impl FromStr for Login {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let line = text.trim_end_matches(['\r', '\n']);
        match line.contains(':') && line.len() <= MAX_LOGIN_LEN && !line.contains(char::is_control)
        {
            true => Ok(Self(line.to_owned().into())),
            false => Err("a proxy's login is one line, USER:PASSWORD, of at most 1,024 bytes"),
        }
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Login")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_prints_in_one_form_and_no_mistake_is_quoted() {
        for (typed, printed) in [
            ("HTTP://Proxy.Example:3128/", "http://proxy.example:3128"),
            ("192.0.2.7:8080", "http://192.0.2.7:8080"),
            ("http://[2001:db8::7]:80", "http://[2001:db8::7]:80"),
        ] {
            assert_eq!(typed.parse::<Proxy>().unwrap().to_string(), printed);
        }
        for (typed, cause) in [
            ("http://user:sesame@host:1", "no user or password"),
            ("socks5://sesame:1080", "SOCKS"),
            ("https://sesame:443", "TLS"),
            ("http://sesame", "HOST:PORT"),
            ("http://sesame:1/proxy.pac", "HOST:PORT"),
        ] {
            let error = typed.parse::<Proxy>().unwrap_err();
            assert!(
                error.contains(cause) && !error.contains("sesame"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_login_is_one_line_as_it_stands() {
        let login: Login = "SITE\\gateway: p@ss:é \r\n".parse().unwrap();
        assert_eq!(login.as_str(), "SITE\\gateway: p@ss:é ");
        for bad in ["", "password", "a:b\nc:d"] {
            assert!(bad.parse::<Login>().is_err());
        }
    }
}
