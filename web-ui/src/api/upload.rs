//! Request bodies that are files, and not JSON.

use amphikey_model::refusal::Refusal;
use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{ApiResult, Problem};

const MAX_UPLOAD_LEN: usize = 64 << 20;

/// Each upload is held in memory.
static UPLOADS: Semaphore = Semaphore::const_new(2);

/// Held for as long as an upload is.
pub fn permit() -> Result<SemaphorePermit<'static>, Refusal> {
    let busy = |_| Refusal::unavailable("two files are being uploaded already; try again later");
    UPLOADS.try_acquire().map_err(busy)
}

/// The schema of a binary file.
#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

/// A whole request body of at most 64 MiB.
pub struct Upload {
    bytes: Bytes,
    _permit: SemaphorePermit<'static>,
}

impl Upload {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        let limit = format!("the limit of {} MiB", MAX_UPLOAD_LEN >> 20);
        if request.body().size_hint().lower() > MAX_UPLOAD_LEN as u64 {
            return Err(Refusal::too_large(format!("the file is larger than {limit}")).into());
        }
        let permit = permit()?;
        let bytes = axum::body::to_bytes(request.into_body(), MAX_UPLOAD_LEN).await;
        let bytes = bytes.map_err(|_| {
            Refusal::invalid(format!(
                "the upload was interrupted, or is larger than {limit}"
            ))
        })?;
        Ok(Self {
            bytes,
            _permit: permit,
        })
    }
}
