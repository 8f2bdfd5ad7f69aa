//! The steps of every request for a page: login, role, CSRF token, handler and error page.

use amphikey_model::config::Role;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_service::node::Actor;
use anyhow::Result;
use askama::Template;
use axum::Extension;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};

use super::context::status_of;
use super::cookie::Cookie;
use super::{Context, Reply, submission, url};
use crate::app::{App, Caller, Client, Problem};
use crate::widgets::*;

const AUDIT_ACTION: &str = "page.request";

/// It runs on a thread where it may block.
type Handler = fn(&mut Context<'_>) -> Result<Reply>;

/// The lowest role that may use a route. The service layer checks each operation again.
#[derive(Clone, Copy)]
pub struct Access(Option<UserRole>);

pub const ANYONE: Access = Access(None);
pub const VIEWER: Access = Access(Some(UserRole::Viewer));
pub const OPERATOR: Access = Access(Some(UserRole::Operator));
pub const ADMIN: Access = Access(Some(UserRole::Admin));

#[derive(Clone, Copy)]
struct Route {
    role: Option<UserRole>,
    act: Option<Handler>,
    show: Handler,
}

impl Access {
    /// A GET.
    pub fn page(self, show: Handler) -> MethodRouter<App> {
        self.route(None, show).on(MethodFilter::GET)
    }

    /// A POST. If `act` is refused, `show` renders the form again, with the error and the input.
    pub fn action(self, act: Handler, show: Handler) -> MethodRouter<App> {
        self.route(Some(act), show).on(MethodFilter::POST)
    }

    /// A page that posts to its own URL.
    pub fn form(self, show: Handler, act: Handler) -> MethodRouter<App> {
        self.page(show).merge(self.action(act, show))
    }

    fn route(self, act: Option<Handler>, show: Handler) -> Route {
        let role = self.0;
        Route { role, act, show }
    }
}

pub async fn not_found(app: State<App>, client: Extension<Client>, request: Request) -> Response {
    let show: Handler = |_| Err(Refusal::not_found("there is no page at this address").into());
    ANYONE.route(None, show).serve(app, client, request).await
}

impl Route {
    fn on(self, method: MethodFilter) -> MethodRouter<App> {
        on(method, move |app, client, request| {
            self.serve(app, client, request)
        })
    }

    async fn serve(self, app: State<App>, client: Extension<Client>, request: Request) -> Response {
        let cookie = Cookie::of(request.headers(), client.is_https);
        let frame = Frame {
            is_field: matches!(app.gateway.config().borrow().role, Role::Field(_)),
            is_in_cluster: app.is_in_cluster(),
            path: request.uri().path().into(),
            csrf: cookie.csrf_token(),
            ..Frame::default()
        };
        let pattern = request.extensions().get::<MatchedPath>();
        let mut exchange = Exchange {
            caller: app.caller(Actor::stranger(client.address)),
            pattern: pattern.map_or("", MatchedPath::as_str).into(),
            client: client.0,
            cookie,
            frame,
        };
        match exchange.answer(self, request).await {
            Ok(response) => response,
            Err(error) => error_page(exchange.frame, error.into()),
        }
    }

    fn handle(self, cx: &mut Context<'_>) -> Result<Reply> {
        if let Some(act) = self.act
            && let Some(reply) = cx.attempt(act)?
        {
            return Ok(reply);
        }
        (self.show)(cx)
    }
}

/// A request and its response.
struct Exchange {
    client: Client,
    caller: Caller,
    cookie: Cookie,
    frame: Frame,
    /// The route's pattern, for the audit log. The path itself may hold a one-time link.
    pattern: String,
}

impl Exchange {
    async fn answer(&mut self, route: Route, request: Request) -> Result<Response> {
        self.authenticate().await?;
        let is_get = request.method() == Method::GET;
        if route.role.is_some() && self.frame.user.is_none() {
            let here = request.uri().path_and_query().map(|here| here.as_str());
            let next = here.filter(|here| is_get && *here != "/");
            let login = url("/login", &[("next", next.unwrap_or_default())]);
            return Ok(Redirect::to(&login).into_response());
        }
        if let Some(role) = route.role.filter(|role| !self.caller.actor.may(*role)) {
            // The service layer refuses this, and records it in the audit log.
            let pattern = self.pattern.clone();
            self.caller
                .run(move |node| node.require(role, AUDIT_ACTION, &pattern))
                .await?;
        }

        let (mut frame, mut upload) = (self.frame.clone(), None);
        if route.act.is_some() {
            let read = submission::read(request, &self.cookie, self.caller.actor.role).await;
            (frame.form, upload) = self.audit_forgery(read).await?;
        } else {
            let query = request.uri().query().unwrap_or_default();
            frame.form = submission::fields_of(query.as_bytes());
            frame.flash = self.caller.app.flashes.remove(&frame.csrf);
        }

        let (caller, login) = (self.caller.clone(), self.cookie.secret.clone());
        let reply = self.caller.run(move |node| {
            route.handle(&mut Context {
                node,
                caller,
                login,
                frame,
                upload,
                status: StatusCode::OK,
            })
        });
        self.send(reply.await?, is_get).await
    }

    async fn authenticate(&mut self) -> Result<()> {
        if !self.cookie.is_new {
            let login = self.cookie.secret.clone();
            self.frame.user = self.caller.authenticate_login(login).await?;
        }
        if self.frame.user.is_some() {
            self.client.mark_authenticated();
        }
        Ok(())
    }

    async fn audit_forgery<T>(&self, read: Result<T>) -> Result<T> {
        if let Some(refusal) = read.as_ref().err().and_then(Refusal::within)
            && refusal.kind == RefusalKind::Forbidden
        {
            let (route, reason) = (self.pattern.clone(), refusal.message.clone());
            self.caller
                .record_refusal(AUDIT_ACTION, route, reason)
                .await;
        }
        read
    }

    async fn send(&self, reply: Reply, is_get: bool) -> Result<Response> {
        let redirect = |to: String| Redirect::to(&to).into_response();
        let (mut response, set_cookie) = match reply {
            // Not on a POST: one from another site comes without the cookie, and would replace it.
            Reply::Ready(response) if self.cookie.is_new && is_get => {
                (response, self.cookie.set(Some(&self.cookie.secret)))
            }
            Reply::Ready(response) => (response, None),
            Reply::Later(reply) => return Box::pin(self.send(reply.await?, is_get)).await,
            Reply::Redirect { to, flash } => {
                if let Some(flash) = flash {
                    self.caller.app.flashes.insert(&self.frame.csrf, flash);
                }
                (redirect(to), None)
            }
            Reply::SetLogin { login, to } => (redirect(to), self.cookie.set(login.as_ref())),
        };
        let set_cookie = set_cookie.map(|value| (header::SET_COOKIE, value));
        response.headers_mut().extend(set_cookie);
        Ok(response)
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    title: &'static str,
    message: String,
}

fn error_page(frame: Frame, problem: Problem) -> Response {
    let status = status_of(&problem);
    let title = match status.as_u16() {
        403 => "That is not allowed",
        404 => "Not found",
        409 => "That cannot be done now",
        413 => "That is too large",
        429 | 503 => "Try again in a moment",
        400..500 => "That did not work",
        _ => "Something went wrong",
    };
    let page = ErrorPage {
        frame,
        title,
        message: problem.detail,
    };
    (status, Html(page.render().unwrap_or_default())).into_response()
}
