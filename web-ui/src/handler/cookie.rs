//! The login cookie, and the defences against cross-site request forgery (CSRF).
//!
//! Before the login the cookie holds a random value, and afterwards the login's secret. Either way
//! the CSRF token is its hash, so the server stores nothing for an anonymous visitor.

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::access::Bearer;
use amphikey_service::access::logins::LOGIN_LIFE;
use axum::http::{HeaderMap, HeaderValue, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

pub struct Cookie {
    name: String,
    is_https: bool,
    pub secret: Bearer,
    /// The browser sent none, so the secret is fresh.
    pub is_new: bool,
}

impl Cookie {
    pub fn of(headers: &HeaderMap, is_https: bool) -> Self {
        // Browsers ignore the port of a cookie, and a hub and a gateway may share a host.
        let host = text(headers, header::HOST.as_str()).unwrap_or_default();
        let port = host
            .rsplit_once(':')
            .and_then(|(_, port)| port.parse::<u16>().ok());
        let prefix = if is_https { "__Host-" } else { "" };
        let name = format!("{prefix}amphikey-{}", port.unwrap_or(0));

        let lines = headers.get_all(header::COOKIE).into_iter();
        let sent = lines
            .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'))
            .filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='))
            .find(|(key, value)| *key == name && !value.is_empty());
        let fresh = || Bearer::from_text(&hex::encode(rand::random::<[u8; 32]>()));
        Self {
            secret: sent.map_or_else(fresh, |(_, value)| Bearer::from_text(value)),
            is_new: sent.is_none(),
            name,
            is_https,
        }
    }

    /// The `Set-Cookie` that stores a secret, or that deletes the cookie.
    pub fn set(&self, secret: Option<&Bearer>) -> Option<HeaderValue> {
        let (value, life) =
            secret.map_or(("", 0), |secret| (secret.expose(), LOGIN_LIFE.as_secs()));
        let secure = if self.is_https { "; Secure" } else { "" };
        // Lax, so that a link in a ticket opens its page. No GET changes the fleet.
        let line = format!(
            "{}={value}; Max-Age={life}; Path=/; HttpOnly; SameSite=Lax{secure}",
            self.name
        );
        HeaderValue::try_from(line).ok()
    }

    pub fn csrf_token(&self) -> String {
        hex::encode(
            Sha256::new_with_prefix(b"AmphiKey1 csrf")
                .chain_update(self.secret.expose())
                .finalize(),
        )
    }

    pub fn check_token(&self, shown: &str) -> Result<(), Refusal> {
        match self.csrf_token().as_bytes().ct_eq(shown.as_bytes()).into() {
            true => Ok(()),
            false => Err(forged(
                "that form is out of date, or cookies are off; go back, reload the page and try again",
            )),
        }
    }
}

/// Stricter than SameSite: another port of this host also counts as another site.
pub fn check_origin(headers: &HeaderMap) -> Result<(), Refusal> {
    let is_ours = match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) == text(headers, "host")
        }
        (None, None) => true,
    };
    is_ours
        .then_some(())
        .ok_or_else(|| forged("that form was sent from another site"))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

fn forged(message: &str) -> Refusal {
    Refusal::new(RefusalKind::Forbidden, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cookie(host: &'static str, is_https: bool) -> Cookie {
        let headers = [
            (header::HOST, host),
            (
                header::COOKIE,
                "other=é; amphikey-81=hub; amphikey-82=field",
            ),
        ];
        let headers =
            headers.map(|(name, value)| (name, HeaderValue::from_bytes(value.as_bytes()).unwrap()));
        Cookie::of(&HeaderMap::from_iter(headers), is_https)
    }

    #[test]
    fn each_port_has_its_own_cookie() {
        assert_eq!(cookie("[::1]:81", false).secret.expose(), "hub");
        assert_eq!(cookie("localhost:82", false).secret.expose(), "field");
        assert!(cookie("[::1]", false).is_new);
    }

    #[test]
    fn https_takes_only_a_secure_cookie() {
        let cookie = cookie("hub:81", true);
        assert!(cookie.is_new);
        assert_eq!(
            cookie.set(Some(&Bearer::from_text("x"))).unwrap(),
            "__Host-amphikey-81=x; Max-Age=43200; Path=/; HttpOnly; SameSite=Lax; Secure"
        );
    }
}
