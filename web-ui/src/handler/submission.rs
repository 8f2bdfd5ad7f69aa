//! Reads a posted form. Nothing is returned unless it carries the CSRF token.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use amphikey_model::management::release::MAX_SIGNATURE_LEN;
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_service::inventory::sheet::{self, Contents};
use anyhow::{Result, ensure};
use axum::body::Body;
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::app::meter_import;
use crate::handler::cookie::{Cookie, check_origin};
use crate::widgets::Form;

/// Enough for a policy with every device in a group.
const MAX_FORM_LEN: usize = 4 << 20;
/// For a form from someone who may not edit the policy, and for each field beside a file.
const MAX_SMALL_LEN: usize = 16 << 10;
const MAX_FIELDS: usize = 2000;
const MAX_FIELDS_BESIDE_FILE: usize = 16;
const MAX_FILE_LEN: usize = sheet::MAX_LEN as usize;
pub const MAX_BODY_LEN: usize = MAX_FILE_LEN + MAX_SMALL_LEN;
const MAX_BACKLOG: usize = 512 << 10;
const MAX_KEY_FILE_LEN: usize = 64 << 10;

/// Each upload is held in memory. Viewers have a separate limit, so that they cannot block operators.
static UPLOADS: Semaphore = Semaphore::const_new(2);
static VIEWERS_UPLOADS: Semaphore = Semaphore::const_new(1);

pub struct Upload {
    pub name: String,
    /// Wiped on drop, since a list of meters may hold their keys.
    pub bytes: Contents,
    _permit: SemaphorePermit<'static>,
}

impl Upload {
    pub fn key_text(&self) -> Result<String> {
        ensure!(
            self.bytes.len() <= MAX_KEY_FILE_LEN,
            Refusal::invalid("that file is too large to be a key").at("file")
        );
        Ok(amphikey_model::text::decode(&self.bytes).into_owned())
    }
}

pub fn fields_of(encoded: &[u8]) -> Form {
    let values = form_urlencoded::parse(encoded)
        .into_owned()
        .take(MAX_FIELDS);
    Form {
        values: values.collect(),
        error: None,
    }
}

pub async fn read(
    request: Request,
    cookie: &Cookie,
    role: Option<UserRole>,
) -> Result<(Form, Option<Upload>)> {
    check_origin(request.headers())?;
    let is_operator = role >= Some(UserRole::Operator);
    let media_type = request.headers().get(header::CONTENT_TYPE);
    if role.is_some() && media_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
        let permits = if is_operator {
            &UPLOADS
        } else {
            &VIEWERS_UPLOADS
        };
        return read_with_file(request, cookie, permits).await;
    }

    let limit = if is_operator {
        MAX_FORM_LEN
    } else {
        MAX_SMALL_LEN
    };
    let body = axum::body::to_bytes(request.into_body(), limit).await;
    let body = body.map_err(|_| Refusal::too_large("that form is too large, or was cut short"))?;
    let form = fields_of(&body);
    cookie.check_token(form.value("csrf"))?;
    Ok((form, None))
}

async fn read_with_file(
    request: Request,
    cookie: &Cookie,
    permits: &'static Semaphore,
) -> Result<(Form, Option<Upload>)> {
    let length = meter_import::content_length(request.headers()).unwrap_or(0);
    ensure!(length <= MAX_BODY_LEN as u64, too_large(MAX_FILE_LEN));

    let backlog = Backlog::default();
    let parts = Multipart::from_request(request.map(|body| backlog.count(body)), &()).await;
    let mut parts = parts.map_err(|error| Refusal::invalid(error.body_text()))?;
    let (mut form, mut upload) = (Form::default(), None);
    for _ in 0..MAX_FIELDS_BESIDE_FILE {
        let Some(part) = parts.next_field().await.map_err(interrupted)? else {
            break;
        };
        let field = part.name().unwrap_or_default().to_owned();
        match part.file_name().map(str::to_owned) {
            None => {
                let value = read_part(part, &backlog, 0, MAX_SMALL_LEN).await?;
                form.values
                    .push((field, String::from_utf8_lossy(&value).into()));
            }
            // A package's signature comes as a second file, and is read as a field.
            Some(_) if field == "signature" => {
                cookie.check_token(form.value("csrf"))?;
                let bytes = read_part(part, &backlog, 0, MAX_SIGNATURE_LEN).await?;
                form.values
                    .push((field, amphikey_model::text::decode(&bytes).into()));
            }
            Some(name) if name.is_empty() || upload.is_some() => {}
            Some(name) => {
                // The token comes first in every form, so a forged upload costs no memory.
                cookie.check_token(form.value("csrf"))?;
                let busy =
                    |_| Refusal::unavailable("other files are being read; try again shortly");
                let _permit = permits.try_acquire().map_err(busy)?;
                let bytes = read_part(part, &backlog, length as usize, MAX_FILE_LEN).await?;
                upload = Some(Upload {
                    name,
                    bytes,
                    _permit,
                });
            }
        }
    }
    cookie.check_token(form.value("csrf"))?;
    Ok((form, upload))
}

/// Counts the bytes that the multipart parser has buffered since it last yielded any. Without a limit
/// on them, it would buffer the whole of a body that has no boundary.
#[derive(Default)]
struct Backlog(Arc<AtomicUsize>);

impl Backlog {
    fn count(&self, body: Body) -> Body {
        let taken = Arc::clone(&self.0);
        Body::from_stream(body.into_data_stream().then(move |chunk| {
            let taken = Arc::clone(&taken);
            async move {
                let chunk = chunk?;
                let before = taken.fetch_add(chunk.len(), Ordering::Relaxed);
                ensure!(before <= MAX_BACKLOG, "no multipart boundary was found");
                if before > MAX_BACKLOG / 4 {
                    // The parser reads until the stream is pending, and only then parses.
                    tokio::task::yield_now().await;
                }
                Ok(chunk)
            }
        }))
    }
}

async fn read_part(
    mut part: Field<'_>,
    backlog: &Backlog,
    expected: usize,
    limit: usize,
) -> Result<Contents> {
    let mut bytes =
        Contents::expecting(expected.min(limit) as u64).map_err(meter_import::too_large)?;
    while let Some(chunk) = part.chunk().await.map_err(interrupted)? {
        ensure!(bytes.len() + chunk.len() <= limit, too_large(limit));
        bytes.push(&chunk).map_err(meter_import::too_large)?;
        backlog.0.store(0, Ordering::Relaxed);
    }
    Ok(bytes)
}

fn too_large(limit: usize) -> Refusal {
    Refusal::too_large(match limit >> 20 {
        0 => format!("that field may have {} KiB at most", limit >> 10),
        mebibytes => format!("a file may have {mebibytes} MiB at most"),
    })
}

fn interrupted(error: MultipartError) -> Refusal {
    Refusal::invalid(format!("the upload was interrupted: {}", error.body_text()))
}
