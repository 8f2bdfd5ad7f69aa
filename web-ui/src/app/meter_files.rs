//! Files of meters on their way in and out, for the API and the pages alike.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use amphikey_model::refusal::Refusal;
use amphikey_service::inventory::ListOptions;
use amphikey_service::inventory::sheet::{Contents, MAX_LEN, SheetError};
use amphikey_service::meters::{self, MeterFilter, MeterImport, MeterPreview};
use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Caller;

/// Files that are received or read at once. Each is in memory, and never on the disk.
const MAX_UPLOADS: usize = 2;
/// A preview can be applied for this long, unless newer ones need its room.
const HOLD: Duration = Duration::from_secs(30 * 60);
const MAX_HELD: usize = 16;
const MAX_HELD_BYTES: usize = 512 << 20;

/// Previews that wait to be applied. They hold only the columns that are imported.
#[derive(Debug, Clone)]
pub struct Previews {
    held: Arc<Mutex<VecDeque<Held>>>,
    uploads: Arc<Semaphore>,
}

#[derive(Debug)]
struct Held {
    id: String,
    owner: String,
    weight: usize,
    preview: Arc<MeterPreview>,
}

pub struct Upload {
    bytes: Contents,
    _turn: OwnedSemaphorePermit,
}

/// Refuses a request that says it is too long, before any of its body is read.
pub fn check_length(headers: &HeaderMap) -> Result<(), Refusal> {
    let declared = headers
        .get(header::CONTENT_LENGTH)
        .and_then(|len| len.to_str().ok()?.parse::<u64>().ok());
    match declared {
        Some(len) if len > MAX_LEN => Err(too_large(SheetError::TooLarge)),
        _ => Ok(()),
    }
}

/// Takes in a request's body, or a field of a multipart form.
pub async fn receive<E: Display>(
    caller: &Caller,
    pieces: impl Stream<Item = Result<Bytes, E>>,
) -> Result<Upload> {
    let turn = Arc::clone(&caller.app.previews.uploads).try_acquire_owned();
    let turn = turn
        .map_err(|_| Refusal::unavailable("other files are being imported; try again shortly"))?;
    let mut pieces = std::pin::pin!(pieces);
    let mut bytes = Contents::default();
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|error| {
            Refusal::invalid(format!("the upload broke off: {error}")).at("file")
        })?;
        bytes.push(&piece).map_err(too_large)?;
    }
    Ok(Upload { bytes, _turn: turn })
}

/// Returns what the file would do and, unless it has problems, the id with which to [`apply`] that.
pub async fn preview(
    caller: &Caller,
    upload: Upload,
    options: ListOptions,
) -> Result<(MeterImport, Option<String>)> {
    let preview = caller.run(move |node| {
        // All of it, so that the turn lasts as long as the bytes.
        let upload = upload;
        meters::preview_import(node, &upload.bytes, &options, &mut |_, _| {})
    });
    let preview = preview.await?;
    let report = preview.report().clone();
    let id =
        (report.problem_count == 0).then(|| caller.app.previews.hold(&caller.actor.name, preview));
    Ok((report, id))
}

/// Only whoever made a preview can apply it, and only once.
pub async fn apply(caller: &Caller, id: &str, allow_denied: bool) -> Result<MeterImport> {
    let previews = &caller.app.previews;
    let is_it = |held: &&Held| held.id == id && held.owner == caller.actor.name;
    let preview = previews
        .lock()
        .iter()
        .find(is_it)
        .map(|held| Arc::clone(&held.preview));
    let preview = preview.ok_or_else(|| {
        Refusal::not_found(
            "that preview has expired, or was applied already; upload the file again",
        )
    })?;
    let report = preview.report().clone();
    caller
        .run(move |node| meters::import(node, &preview, allow_denied, &mut |_, _| {}))
        .await?;
    previews.release(id);
    Ok(report)
}

/// Streams the meters as CSV. A slow client holds neither a thread nor a transaction.
pub async fn download(caller: Caller, filter: MeterFilter) -> Result<Response> {
    let fetch = move |after| {
        let (caller, filter) = (caller.clone(), filter.clone());
        async move {
            caller
                .run(move |node| meters::export(node, &filter, after))
                .await
        }
    };
    let (first, next) = fetch(None).await?;
    let rest = stream::try_unfold(next, move |after| {
        let piece = after.map(|after| fetch(Some(after)));
        async move {
            match piece {
                Some(piece) => piece.await.map(Some),
                None => Ok(None),
            }
        }
    });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (
            header::CONTENT_DISPOSITION,
            "attachment; filename=\"meters.csv\"",
        ),
    ];
    Ok((
        headers,
        Body::from_stream(stream::iter([Ok(first)]).chain(rest)),
    )
        .into_response())
}

pub fn too_large(error: SheetError) -> Refusal {
    Refusal::too_large(error.to_string()).at("file")
}

impl Default for Previews {
    fn default() -> Self {
        Self {
            held: Arc::default(),
            uploads: Semaphore::new(MAX_UPLOADS).into(),
        }
    }
}

impl Previews {
    pub fn hold(&self, owner: &str, preview: MeterPreview) -> String {
        let (id, weight) = (hex::encode(rand::random::<[u8; 16]>()), preview.weight());
        let mut held = self.lock();
        let weight_of = |held: &VecDeque<Held>| held.iter().map(|held| held.weight).sum::<usize>();
        while held.len() >= MAX_HELD
            || !held.is_empty() && weight_of(&held) + weight > MAX_HELD_BYTES
        {
            free(held.pop_front());
        }
        held.push_back(Held {
            id: id.clone(),
            owner: owner.into(),
            weight,
            preview: preview.into(),
        });

        let (previews, expiring) = (self.clone(), id.clone());
        tokio::spawn(async move {
            tokio::time::sleep(HOLD).await;
            previews.release(&expiring);
        });
        id
    }

    fn release(&self, id: &str) {
        let mut held = self.lock();
        let place = held.iter().position(|held| held.id == id);
        free(place.and_then(|place| held.remove(place)));
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Freeing a million rows takes too long for a thread that forwards.
fn free(held: Option<Held>) {
    if held.is_some() {
        tokio::task::spawn_blocking(move || drop(held));
    }
}
