//! The way of every request to a page: login, role, CSRF token, handler, and error page.

use std::sync::Arc;

use amphikey_model::config::Role;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_service::node::Actor;
use anyhow::Result;
use axum::Extension;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};

use crate::app::problem::Problem;
use crate::app::{App, Caller};
use crate::handler::context::{Handler, Reply, Visit, address, status_of};
use crate::handler::cookie::Cookie;
use crate::handler::submission;
use crate::pages::{Desk, views};
use crate::server::connection::Client;
use crate::views::access;
use crate::{Frame, Template, User};

/// Who may use a route. The service layer checks each operation again.
#[derive(Debug, Clone, Copy)]
pub struct Access(Option<UserRole>);

pub const ANYONE: Access = Access(None);
pub const VIEWER: Access = Access(Some(UserRole::Viewer));
pub const OPERATOR: Access = Access(Some(UserRole::Operator));
pub const ADMIN: Access = Access(Some(UserRole::Admin));

#[derive(Clone, Copy)]
struct Route {
    access: Access,
    act: Option<Handler>,
    show: Handler,
}

impl Access {
    pub fn page(self, show: Handler) -> MethodRouter<App> {
        Route {
            access: self,
            act: None,
            show,
        }
        .on(MethodFilter::GET)
    }

    /// A POST. If `act` is refused, `show` draws the form again, with the error and what was typed.
    pub fn action(self, act: Handler, show: Handler) -> MethodRouter<App> {
        Route {
            access: self,
            act: Some(act),
            show,
        }
        .on(MethodFilter::POST)
    }

    /// A page that posts to its own address.
    pub fn form(self, show: Handler, act: Handler) -> MethodRouter<App> {
        self.page(show).merge(self.action(act, show))
    }
}

pub async fn not_found(
    State(app): State<App>,
    Extension(desk): Extension<Arc<Desk>>,
    Extension(client): Extension<Client>,
    request: Request,
) -> Response {
    let route = Route {
        access: ANYONE,
        act: None,
        show: |_| Err(Refusal::not_found("there is no page at this address").into()),
    };
    route.serve(app, desk, client, request).await
}

impl Route {
    fn on(self, method: MethodFilter) -> MethodRouter<App> {
        on(
            method,
            async move |State(app): State<App>,
                        Extension(desk),
                        Extension(client),
                        request: Request| {
                self.serve(app, desk, client, request).await
            },
        )
    }

    async fn serve(self, app: App, desk: Arc<Desk>, client: Client, request: Request) -> Response {
        let cookie = Cookie::of(request.headers(), client.is_https);
        let frame = Frame {
            is_field: matches!(app.gateway.config().borrow().role, Role::Field(_)),
            is_in_cluster: app.gateway.config().borrow().role.database().is_some(),
            path: request.uri().path().into(),
            csrf: cookie.csrf_token(),
            ..Frame::default()
        };
        let caller = app.caller(Actor::stranger(client.address));
        let route = request.extensions().get::<MatchedPath>();
        let route = route.map_or("", MatchedPath::as_str).into();
        let mut exchange = Exchange {
            client,
            caller,
            desk,
            cookie,
            frame,
            route,
        };
        match exchange.answer(self, request).await {
            Ok(response) => response,
            Err(error) => exchange.error_page(error),
        }
    }
}

struct Exchange {
    client: Client,
    caller: Caller,
    desk: Arc<Desk>,
    cookie: Cookie,
    frame: Frame,
    /// The path as the router has it, which holds no link's secret.
    route: String,
}

impl Exchange {
    async fn answer(&mut self, route: Route, request: Request) -> Result<Response> {
        self.identify().await?;
        let is_get = request.method() == Method::GET;
        if route.access.0.is_some() && self.frame.user.is_none() {
            let here = request.uri().path_and_query().map(|here| here.as_str());
            let next = here
                .filter(|here| is_get && *here != "/")
                .unwrap_or_default();
            return Ok(Redirect::to(&address("/login", &[("next", next)])).into_response());
        }
        if let Some(role) = route.access.0.filter(|role| !self.caller.actor.may(*role)) {
            let path = self.route.clone();
            self.caller
                .run(move |node| node.require(role, "page.request", &path))
                .await?;
        }

        let mut frame = self.frame.clone();
        let mut upload = None;
        if route.act.is_some() {
            let read = submission::read(request, &self.cookie, self.caller.actor.role).await;
            (frame.form, upload) = self.audit_forgery(read).await?;
        } else {
            frame.form =
                submission::fields_of(request.uri().query().unwrap_or_default().as_bytes());
            frame.flash = self.desk.flashes.take(&frame.csrf);
        }

        let (caller, desk, login) = (
            self.caller.clone(),
            self.desk.clone(),
            self.cookie.secret.clone(),
        );
        let reply = self.caller.run(move |node| {
            let mut visit = Visit {
                node,
                caller,
                desk: &desk,
                login,
                frame,
                upload,
                status: StatusCode::OK,
            };
            match route
                .act
                .map(|act| visit.attempt(act))
                .transpose()?
                .flatten()
            {
                Some(reply) => Ok(reply),
                None => (route.show)(&mut visit),
            }
        });
        self.send(reply.await?, is_get).await
    }

    async fn identify(&mut self) -> Result<()> {
        if self.cookie.is_new {
            return Ok(());
        }
        let login = self.cookie.secret.clone();
        let user = self.caller.show_login(login).await?;
        if user.is_some() {
            self.client.note_credentials();
        }
        self.frame.user = user.map(|user| User {
            name: user.name.to_string(),
            role: views::role(user.role),
        });
        Ok(())
    }

    async fn audit_forgery<T>(&self, read: Result<T>) -> Result<T> {
        if let Some(refusal) = read.as_ref().err().and_then(Refusal::within)
            && refusal.kind == RefusalKind::Forbidden
        {
            let (path, reason) = (self.route.clone(), refusal.message.clone());
            self.caller
                .record_refusal("page.request", path, reason)
                .await;
        }
        read
    }

    async fn send(&self, reply: Reply, is_get: bool) -> Result<Response> {
        let (mut response, set_cookie) = match reply {
            // Never on a POST: one from another site comes without the cookie, and would replace it.
            Reply::Ready(response) if self.cookie.is_new && is_get => {
                (response, self.cookie.set(Some(&self.cookie.secret)))
            }
            Reply::Ready(response) => (response, None),
            Reply::Later(reply) => return Box::pin(self.send(reply.await?, is_get)).await,
            Reply::Go { to, flash } => {
                if let Some(flash) = flash {
                    self.desk.flashes.put(&self.frame.csrf, flash);
                }
                (Redirect::to(&to).into_response(), None)
            }
            Reply::Change { login, to } => (
                Redirect::to(&to).into_response(),
                self.cookie.set(login.as_ref()),
            ),
        };
        response
            .headers_mut()
            .extend(set_cookie.map(|value| (header::SET_COOKIE, value)));
        Ok(response)
    }

    fn error_page(self, error: anyhow::Error) -> Response {
        let problem = Problem::from(error);
        let status = status_of(&problem);
        let page = access::Problem {
            frame: self.frame,
            status: status.as_u16(),
            message: problem.detail,
        };
        (status, Html(page.render().unwrap_or_default())).into_response()
    }
}
