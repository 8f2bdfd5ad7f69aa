//! What a page's handler is given.

use std::fmt::Display;
use std::str::FromStr;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::access::Bearer;
use amphikey_service::node::Node;
use amphikey_service::paging::{Page, Paging};
use amphikey_service::policy::ALLOW_DENIED;
use anyhow::{Result, ensure};
use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};

use super::submission::Upload;
use super::{Reply, url};
use crate::app::{Caller, Problem, parse};
use crate::widgets::{Form, FormError, FormatCount, Frame, Listing};

const ROWS_PER_PAGE: usize = 50;

/// One request for a page. Its fields come from the posted form, or else from the URL's query.
pub struct Context<'a> {
    /// The service layer, acting for the user.
    pub node: &'a mut Node,
    pub caller: Caller,
    /// The secret in the user's cookie.
    pub login: Bearer,
    pub frame: Frame,
    pub(super) upload: Option<Upload>,
    pub(super) status: StatusCode,
}

impl Context<'_> {
    /// Renders the template that `page` builds around the frame.
    pub fn show<T: Template>(&self, page: impl FnOnce(Frame) -> T) -> Result<Reply> {
        let html = Html(page(self.frame.clone()).render()?);
        Ok(Reply::Ready((self.status, html).into_response()))
    }

    /// Empty before the login.
    pub fn user_name(&self) -> &str {
        let user = self.frame.user.as_ref();
        user.map_or("", |user| user.name.as_str())
    }

    /// A field, exactly as it was typed.
    pub fn text(&self, field: &str) -> String {
        self.frame.form.value(field).into()
    }

    pub fn is_set(&self, field: &str) -> bool {
        self.frame.form.has_any(&[field])
    }

    pub fn optional<T: FromStr<Err: Display>>(&self, field: &'static str) -> Result<Option<T>> {
        let text = Some(self.frame.form.value(field).trim()).filter(|text| !text.is_empty());
        Ok(text.map(|text| parse(field, text)).transpose()?)
    }

    pub fn required<T: FromStr<Err: Display>>(&self, field: &'static str) -> Result<T> {
        Ok(self.optional(field)?.ok_or_else(|| missing(field))?)
    }

    /// The values of a field that takes several, such as `ST23, MT1`.
    pub fn list<T: FromStr<Err: Display>>(&self, field: &'static str) -> Result<Vec<T>> {
        let values = self.frame.form.value(field).split([',', ' ', ';']);
        let values = values.filter(|value| !value.is_empty());
        values.map(|value| Ok(parse(field, value)?)).collect()
    }

    /// One of the values of a select or a radio group.
    pub fn choice<T: clap::ValueEnum>(&self, field: &'static str) -> Result<Option<T>> {
        let text = Some(self.frame.form.value(field)).filter(|text| !text.is_empty());
        let choice = text.map(|text| T::from_str(text, false)).transpose();
        Ok(choice.map_err(|_| Refusal::invalid("choose one of the options").at(field))?)
    }

    pub fn required_choice<T: clap::ValueEnum>(&self, field: &'static str) -> Result<T> {
        Ok(self.choice(field)?.ok_or_else(|| missing(field))?)
    }

    /// Whether the user has agreed to allow denied traffic. The checkbox carries the value that
    /// `field` had when they were warned, so that the tick is void if they then change it.
    pub fn allows_denied(&self, field: &str) -> bool {
        self.is_set(ALLOW_DENIED) && self.text(ALLOW_DENIED) == self.text(field)
    }

    /// The field `password`, if the field `repeat` agrees with it.
    pub fn new_password(&self) -> Result<String> {
        let (password, repeat) = (self.text("password"), self.text("repeat"));
        let differ = || Refusal::invalid("the two passwords differ").at("repeat");
        ensure!(password == repeat, differ());
        Ok(password)
    }

    pub fn form(&mut self) -> &mut Form {
        &mut self.frame.form
    }

    pub fn file(&mut self) -> Result<Upload> {
        let missing = || Refusal::invalid("choose a file").at("file");
        Ok(self.upload.take().ok_or_else(missing)?)
    }

    /// Runs `work`. A refusal that the user can fix becomes the form's error, and gives `None`.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let error = match work(self) {
            Ok(outcome) => return Ok(Some(outcome)),
            Err(error) => error,
        };
        if Refusal::within(&error).is_none_or(|refusal| refusal.kind == RefusalKind::Forbidden) {
            return Err(error);
        }
        self.set_error(error);
        Ok(None)
    }

    /// Sets the error that the page shows, and its HTTP status.
    pub fn set_error(&mut self, error: impl Into<Problem>) {
        let problem = error.into();
        self.status = status_of(&problem);
        self.frame.form.error = Some(FormError {
            field: problem.field,
            message: problem.detail,
        });
    }

    /// Sets the error for an uploaded file with `count` invalid lines.
    pub fn set_file_error(&mut self, count: usize) {
        let message = format!("{} of that file must be corrected first", count.of("line"));
        self.set_error(Refusal::invalid(message).at("file"));
    }

    pub fn paging(&self) -> Paging {
        Paging {
            after: Some(self.text("after")).filter(|after| !after.is_empty()),
            limit: Some(ROWS_PER_PAGE),
        }
    }

    /// The rows of a page, with links to other pages that keep the `filters`.
    pub fn listing<T>(&self, page: Page<T>, filters: &[&str]) -> Listing<T> {
        Listing {
            first: self.is_set("after").then(|| self.page_url(filters, "")),
            next: page.next.map(|after| self.page_url(filters, &after)),
            rows: page.items,
        }
    }

    fn page_url(&self, filters: &[&str], after: &str) -> String {
        let Frame { form, path, .. } = &self.frame;
        let filters = filters.iter().map(|field| (*field, form.value(field)));
        url(path, &Vec::from_iter(filters.chain([("after", after)])))
    }
}

fn missing(field: &'static str) -> Refusal {
    let name = field.replace("ap_title", "ApTitle");
    Refusal::invalid(format!("the {name} is missing")).at(field)
}

/// For `map_err`: shows a refusal beside this field of the form.
pub fn at_field(field: &'static str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| match Refusal::within(&error) {
        Some(refusal) => Refusal::new(refusal.kind, format!("{error:#}"))
            .at(field)
            .into(),
        None => error,
    }
}

/// Pages send 403 in place of 401, which would need a `WWW-Authenticate` challenge.
pub(super) fn status_of(problem: &Problem) -> StatusCode {
    match StatusCode::from_u16(problem.status) {
        Ok(StatusCode::UNAUTHORIZED) => StatusCode::FORBIDDEN,
        status => status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
    }
}

pub fn first_rows(limit: usize) -> Paging {
    Paging {
        after: None,
        limit: Some(limit),
    }
}
