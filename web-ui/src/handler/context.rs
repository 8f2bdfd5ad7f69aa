//! What a page's handler is given, and what it gives back.

use std::fmt::Display;
use std::pin::Pin;
use std::str::FromStr;
use std::sync::Arc;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::access::Bearer;
use amphikey_service::node::Node;
use amphikey_service::paging::{Page, Paging};
use amphikey_service::policy::ALLOW_DENIED;
use anyhow::Result;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

use crate::app::Caller;
use crate::app::problem::Problem;
use crate::handler::submission::Upload;
use crate::pages::Desk;
use crate::{Count, Form, FormError, Frame, Listing, Template};

const ROWS_PER_PAGE: usize = 50;

/// It runs on a thread where it may block.
pub type Handler = fn(&mut Visit<'_>) -> Result<Reply>;

pub struct Visit<'a> {
    /// It acts for the visitor.
    pub node: &'a mut Node,
    pub caller: Caller,
    pub desk: &'a Arc<Desk>,
    /// The secret in the visitor's cookie.
    pub login: Bearer,
    pub frame: Frame,
    pub upload: Option<Upload>,
    pub status: StatusCode,
}

pub enum Reply {
    Ready(Response),
    /// Leads to another page, which shows the message.
    Go {
        to: String,
        flash: Option<String>,
    },
    /// Likewise, with a new login or with none.
    Change {
        login: Option<Bearer>,
        to: String,
    },
    /// Work that takes turns of its own, and so must not hold on to the handler's.
    Later(Pin<Box<dyn Future<Output = Result<Reply>> + Send>>),
}

impl Reply {
    pub fn go(to: impl Into<String>) -> Self {
        Self::Go {
            to: to.into(),
            flash: None,
        }
    }

    pub fn later(reply: impl Future<Output = Result<Self>> + Send + 'static) -> Self {
        Self::Later(Box::pin(reply))
    }

    pub fn done(to: impl Into<String>, flash: impl Into<String>) -> Self {
        Self::Go {
            to: to.into(),
            flash: Some(flash.into()),
        }
    }
}

impl Visit<'_> {
    pub fn frame(&self) -> Frame {
        self.frame.clone()
    }

    pub fn show(&self, page: impl Template) -> Result<Reply> {
        Ok(Reply::Ready(
            (self.status, Html(page.render()?)).into_response(),
        ))
    }

    /// Empty for a stranger.
    pub fn user(&self) -> &str {
        self.frame.user.as_ref().map_or("", |user| &user.name)
    }

    /// A field of the form that was sent, or of the address, exactly as it was typed.
    pub fn text(&self, field: &str) -> String {
        self.frame.form.value(field).into()
    }

    pub fn is_set(&self, field: &str) -> bool {
        !self.frame.form.value(field).trim().is_empty()
    }

    pub fn optional<T: FromStr<Err: Display>>(&self, field: &'static str) -> Result<Option<T>> {
        let text = Some(self.frame.form.value(field).trim()).filter(|text| !text.is_empty());
        text.map(|text| parse(field, text)).transpose()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, field: &'static str) -> Result<T> {
        Ok(self.optional(field)?.ok_or_else(|| missing(field))?)
    }

    /// One of a select's or a radio group's values.
    pub fn choice<T: clap::ValueEnum>(&self, field: &'static str) -> Result<Option<T>> {
        let text = Some(self.frame.form.value(field)).filter(|text| !text.is_empty());
        let unknown = |_| Refusal::invalid("choose one of those offered").at(field);
        Ok(text
            .map(|text| T::from_str(text, false))
            .transpose()
            .map_err(unknown)?)
    }

    pub fn required_choice<T: clap::ValueEnum>(&self, field: &'static str) -> Result<T> {
        Ok(self.choice(field)?.ok_or_else(|| missing(field))?)
    }

    /// Whether the box is ticked that confirms an opening, and was shown for what `field` has now.
    pub fn allows_denied(&self, field: &str) -> bool {
        self.is_set(ALLOW_DENIED) && self.text(ALLOW_DENIED) == self.text(field)
    }

    pub fn form(&mut self) -> &mut Form {
        &mut self.frame.form
    }

    pub fn file(&mut self) -> Result<Upload> {
        Ok(self
            .upload
            .take()
            .ok_or_else(|| Refusal::invalid("choose a file").at("file"))?)
    }

    /// If the work is refused for something that the visitor can mend, the page will say so.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let error = match work(self) {
            Ok(outcome) => return Ok(Some(outcome)),
            Err(error) => error,
        };
        if Refusal::within(&error).is_none_or(|refusal| refusal.kind == RefusalKind::Forbidden) {
            return Err(error);
        }
        self.reject(error);
        Ok(None)
    }

    pub fn reject(&mut self, error: impl Into<Problem>) {
        let problem = error.into();
        self.status = status_of(&problem);
        self.frame.form.error = Some(FormError {
            field: problem.field.map(str::to_owned),
            message: problem.detail,
        });
    }

    pub fn reject_lines(&mut self, count: usize) {
        let lines = Count::from(count).of("line");
        self.reject(
            Refusal::invalid(format!("{lines} of that file must be corrected first")).at("file"),
        );
    }

    pub fn paging(&self) -> Paging {
        Paging {
            after: Some(self.text("after")).filter(|after| !after.is_empty()),
            limit: Some(ROWS_PER_PAGE),
        }
    }

    /// The rows of a page, with links to other pages that keep the `filters`.
    pub fn listing<T, Row>(
        &self,
        page: Page<T>,
        filters: &[&str],
        row: impl FnMut(T) -> Row,
    ) -> Listing<Row> {
        let link = |after: &str| {
            let filters = filters
                .iter()
                .map(|field| (*field, self.frame.form.value(field)));
            let fields: Vec<_> = filters.chain([("after", after)]).collect();
            address(&self.frame.path, &fields)
        };
        Listing {
            first: self.is_set("after").then(|| link("")),
            next: page.next.as_deref().map(link),
            rows: page.items.into_iter().map(row).collect(),
        }
    }
}

pub fn parse<T: FromStr<Err: Display>>(field: &'static str, text: &str) -> Result<T> {
    Ok(text
        .parse()
        .map_err(|error: T::Err| Refusal::invalid(error.to_string()).at(field))?)
}

fn missing(field: &'static str) -> Refusal {
    Refusal::invalid(format!(
        "the {} is missing",
        field.replace("ap_title", "ApTitle")
    ))
    .at(field)
}

/// Moves a refusal to the field that this page has for it.
pub fn blame(field: &'static str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| match Refusal::within(&error) {
        Some(refusal) => Refusal::new(refusal.kind, format!("{error:#}"))
            .at(field)
            .into(),
        None => error,
    }
}

/// The same, for the refusals that the service layer lays at `its_field`.
pub fn rename(
    its_field: &'static str,
    field: &'static str,
) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| match Refusal::within(&error).and_then(|refusal| refusal.field) == Some(its_field)
    {
        true => blame(field)(error),
        false => error,
    }
}

/// 401 would promise a challenge, which a login form is not.
pub fn status_of(problem: &Problem) -> StatusCode {
    match StatusCode::from_u16(problem.status) {
        Ok(StatusCode::UNAUTHORIZED) => StatusCode::FORBIDDEN,
        status => status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
    }
}

/// Leaves out the fields that are empty.
pub fn address(path: &str, fields: &[(&str, &str)]) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields.iter().filter(|(_, value)| !value.is_empty()))
        .finish();
    match query.is_empty() {
        true => path.into(),
        false => format!("{path}?{query}"),
    }
}

pub fn first(limit: usize) -> Paging {
    Paging {
        after: None,
        limit: Some(limit),
    }
}
