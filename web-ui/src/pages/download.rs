//! Files for the browser to save.

use amphikey_service::node::Node;
use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::handler::context::{Reply, Visit};

/// A piece of a file, and where the next one starts, if there is one.
type Piece = (Vec<u8>, Option<String>);

pub fn file(name: &str, body: impl Into<Body>) -> Reply {
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (
            header::CONTENT_DISPOSITION,
            &format!("attachment; filename=\"{name}\""),
        ),
    ];
    Reply::Ready((headers, body.into()).into_response())
}

/// Fetches each piece when the browser is ready for it. If a later one fails, the download breaks off.
pub fn in_pieces(
    visit: &mut Visit<'_>,
    name: &str,
    fetch: fn(&mut Node, Option<String>) -> Result<Piece>,
) -> Result<Reply> {
    let (first, after) = fetch(visit.node, None)?;
    let rest = stream::try_unfold(
        (visit.caller.clone(), after),
        move |(caller, after)| async move {
            if after.is_none() {
                return anyhow::Ok(None);
            }
            let (piece, after) = caller.run(move |node| fetch(node, after)).await?;
            Ok(Some((piece, (caller, after))))
        },
    );
    let pieces = stream::iter([Ok(first)]).chain(rest).map_ok(Bytes::from);
    Ok(file(name, Body::from_stream(pieces)))
}
