//! Middleware for every route: the `Host` check, a timeout for bodies, and security headers.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use hyper::body::Body as _;

use crate::app::{Client, Problem};

/// The longest wait for the next chunk of a request's body.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Defaults, which a handler may override.
const HEADERS: [(&str, &str); 8] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    (
        "permissions-policy",
        "camera=(), geolocation=(), microphone=()",
    ),
    // Under `no-referrer`, browsers send our own forms with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub async fn guard(Extension(client): Extension<Client>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST);
    let mut response = if host.is_some_and(|host| is_known_host(host, &client)) {
        next.run(request.map(with_timeout)).await
    } else {
        let detail = "this node does not know that host name; add it to `hosts` under [web] in amphikey.toml";
        Problem::new(StatusCode::MISDIRECTED_REQUEST, detail).into_response()
    };
    for (name, value) in HEADERS {
        let entry = response.headers_mut().entry(HeaderName::from_static(name));
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Defends against DNS rebinding. The port is ignored, since port forwarding changes it.
fn is_known_host(host: &HeaderValue, client: &Client) -> bool {
    let Ok(authority) = Authority::try_from(host.as_bytes()) else {
        return false;
    };
    let name = authority.host().trim_matches(['[', ']', '.']);
    name.parse::<IpAddr>() == Ok(client.local_address)
        || client
            .hosts
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
}

fn with_timeout(body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    let chunks = stream::unfold(Some(body.into_data_stream()), |chunks| async {
        let mut chunks = chunks?;
        match tokio::time::timeout(BODY_TIMEOUT, chunks.next()).await {
            Ok(chunk) => Some((chunk?, Some(chunks))),
            Err(_) => Some((
                Err(axum::Error::new(io::Error::from(io::ErrorKind::TimedOut))),
                None,
            )),
        }
    });
    Body::from_stream(chunks.fuse())
}
