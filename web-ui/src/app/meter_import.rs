//! Imports of meters: a file is previewed first, and the preview is applied later.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use amphikey_model::refusal::Refusal;
use amphikey_service::inventory::ListOptions;
use amphikey_service::inventory::sheet::{Contents, MAX_LEN, SheetError};
use amphikey_service::meters;
use amphikey_service::meters::{MeterImport, MeterPreview};
use anyhow::Result;
use axum::body::Body;
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Caller;

/// Files that are received or read at once. Each is in memory, and never on the disk.
const MAX_UPLOADS: usize = 2;
/// A preview can be applied for this long, unless newer ones evict it.
const PREVIEW_LIFETIME: Duration = Duration::from_secs(30 * 60);
const MAX_PREVIEWS: usize = 16;
const MAX_PREVIEW_BYTES: usize = 512 << 20;

/// Previews that wait to be applied. They hold only the columns that are imported.
#[derive(Clone)]
pub struct Previews {
    held: Arc<Mutex<VecDeque<Held>>>,
    uploads: Arc<Semaphore>,
}

struct Held {
    id: String,
    owner: String,
    weight: usize,
    preview: Arc<MeterPreview>,
}

pub struct Upload {
    bytes: Contents,
    _permit: OwnedSemaphorePermit,
}

/// Reads a request's body into memory.
pub async fn receive(caller: &Caller, headers: &HeaderMap, body: Body) -> Result<Upload> {
    if content_length(headers) > Some(MAX_LEN) {
        return Err(too_large(SheetError::TooLarge).into());
    }
    let permit = Arc::clone(&caller.app.previews.uploads).try_acquire_owned();
    let permit = permit
        .map_err(|_| Refusal::unavailable("other files are being imported; try again shortly"))?;
    let mut chunks = body.into_data_stream();
    let mut bytes = Contents::default();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| {
            Refusal::invalid(format!("the upload was interrupted: {error}")).at("file")
        })?;
        bytes.push(&chunk).map_err(too_large)?;
    }
    Ok(Upload {
        bytes,
        _permit: permit,
    })
}

/// Returns what the file would do and, unless it has problems, the id with which to [`apply`] that.
pub async fn preview(
    caller: &Caller,
    upload: Upload,
    options: ListOptions,
) -> Result<(MeterImport, Option<String>)> {
    let preview = caller.run(move |node| {
        // Moves the whole upload in, so that its permit lasts as long as its bytes.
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

pub fn content_length(headers: &HeaderMap) -> Option<u64> {
    let length = headers.get(header::CONTENT_LENGTH)?;
    length.to_str().ok()?.parse().ok()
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
    /// Returns the id with which `owner` can apply the preview.
    pub fn hold(&self, owner: &str, preview: MeterPreview) -> String {
        let (id, weight) = (hex::encode(rand::random::<[u8; 16]>()), preview.weight());
        let mut held = self.lock();
        let weight_of = |held: &VecDeque<Held>| held.iter().map(|held| held.weight).sum::<usize>();
        while held.len() >= MAX_PREVIEWS
            || !held.is_empty() && weight_of(&held) + weight > MAX_PREVIEW_BYTES
        {
            drop_in_background(held.pop_front());
        }
        held.push_back(Held {
            id: id.clone(),
            owner: owner.into(),
            weight,
            preview: preview.into(),
        });

        let (previews, expiring) = (self.clone(), id.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PREVIEW_LIFETIME).await;
            previews.release(&expiring);
        });
        id
    }

    fn release(&self, id: &str) {
        let mut held = self.lock();
        let place = held.iter().position(|held| held.id == id);
        drop_in_background(place.and_then(|place| held.remove(place)));
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Freeing a million rows takes too long for the web server's only async thread.
fn drop_in_background(held: Option<Held>) {
    if held.is_some() {
        tokio::task::spawn_blocking(move || drop(held));
    }
}
