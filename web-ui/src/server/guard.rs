//! What holds for every request and every response.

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

use super::connection::Client;
use crate::app::problem::Problem;

/// The longest silence within a request's body.
const BODY_PAUSE: Duration = Duration::from_secs(30);

/// A handler may set any of these otherwise.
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
    let mut response = if host.is_some_and(|host| is_ours(host, &client)) {
        next.run(request.map(with_pause_limit)).await
    } else {
        let detail =
            "this node does not go by that name; add it to `hosts` under [web] in amphikey.toml";
        Problem::new(StatusCode::MISDIRECTED_REQUEST, detail).into_response()
    };
    for (name, value) in HEADERS {
        let entry = response.headers_mut().entry(HeaderName::from_static(name));
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Otherwise a page on any site could reach us, by pointing its own name at our address. The port
/// is left out, since one that is forwarded differs.
fn is_ours(host: &HeaderValue, client: &Client) -> bool {
    let Ok(authority) = Authority::try_from(host.as_bytes()) else {
        return false;
    };
    let name = authority.host().trim_matches(['[', ']', '.']);
    name.parse::<IpAddr>() == Ok(client.reached)
        || client
            .hosts
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
}

fn with_pause_limit(body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    let pieces = stream::unfold(Some(body.into_data_stream()), |pieces| async {
        let mut pieces = pieces?;
        match tokio::time::timeout(BODY_PAUSE, pieces.next()).await {
            Ok(piece) => Some((piece?, Some(pieces))),
            Err(_) => Some((
                Err(axum::Error::new(io::Error::from(io::ErrorKind::TimedOut))),
                None,
            )),
        }
    });
    Body::from_stream(pieces.fuse())
}
