//! What a page's handler returns.

use amphikey_service::access::Bearer;
use anyhow::Result;
use axum::response::Response;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::app::download;

pub enum Reply {
    Ready(Response),
    Redirect {
        to: String,
        /// A message for the next page to show.
        flash: Option<String>,
    },
    /// Sets or deletes the login cookie, and redirects.
    SetLogin {
        login: Option<Bearer>,
        to: String,
    },
    /// Work that needs permits of its own, and so must start after the handler has released its.
    Later(BoxFuture<'static, Result<Reply>>),
}

impl Reply {
    pub fn redirect(to: impl Into<String>) -> Self {
        let to = to.into();
        Self::Redirect { to, flash: None }
    }

    /// Redirects to a page, which shows the message.
    pub fn done(to: impl Into<String>, message: impl Into<String>) -> Self {
        let (to, flash) = (to.into(), Some(message.into()));
        Self::Redirect { to, flash }
    }

    pub fn log_in(login: Bearer, to: &str) -> Self {
        let (login, to) = (Some(login), to.into());
        Self::SetLogin { login, to }
    }

    pub fn file(name: &str, text: String) -> Self {
        Self::Ready(download::attachment(name, download::BINARY, text))
    }

    pub fn download(response: impl Future<Output = Result<Response>> + Send + 'static) -> Self {
        Self::Later(response.map_ok(Self::Ready).boxed())
    }
}

/// A path with a query, which leaves out the empty fields.
pub fn url(path: &str, fields: &[(&str, &str)]) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields.iter().filter(|(_, value)| !value.is_empty()))
        .finish();
    match query.is_empty() {
        true => path.into(),
        false => format!("{path}?{query}"),
    }
}
