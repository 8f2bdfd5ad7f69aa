//! Lets a request in by the role that the OpenAPI document names, before its body is read. The
//! service layer checks again.

use std::collections::HashMap;
use std::sync::Arc;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::{TokenRole, UserRole};
use amphikey_service::access::Bearer;
use amphikey_service::node::Actor;
use anyhow::Result;
use axum::Extension;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use serde_json::json;
use tokio::time::timeout;
use utoipa::openapi::OpenApi;
use utoipa::openapi::path::Operation;

use super::monitors::Monitors;
use super::{Answer, App, Caller, document, monitors};
use crate::server::connection::Client;

const ACTION: &str = "api.request";

#[derive(Debug)]
pub struct Gate {
    app: App,
    /// `None` is public.
    roles: HashMap<(Method, String), Option<UserRole>>,
    monitors: Monitors,
}

impl Gate {
    pub fn new(app: App) -> Self {
        Self {
            app,
            roles: HashMap::new(),
            monitors: Monitors::default(),
        }
    }

    pub fn learn(&mut self, mut described: OpenApi) {
        for (path, item) in &mut described.paths.paths {
            for (method, operation) in document::operations(item) {
                self.roles
                    .insert((method, path.clone()), role_of(operation));
            }
        }
    }
}

/// A route that does not say is for admins.
fn role_of(operation: &Operation) -> Option<UserRole> {
    let security = json!(operation.security);
    let named = security[0]["token"][0]
        .as_str()
        .and_then(|role| role.parse::<TokenRole>().ok());
    (security != json!([{}])).then(|| named.map_or(UserRole::Admin, UserRole::from))
}

pub async fn check(
    State(gate): State<Arc<Gate>>,
    Extension(client): Extension<Client>,
    path: MatchedPath,
    mut request: Request,
    next: Next,
) -> Answer<Response> {
    let method = match request.method() {
        &Method::HEAD => Method::GET,
        other => other.clone(),
    };
    let route = format!("{method} {}", path.as_str());
    let needed = gate.roles.get(&(method, path.as_str().into()));

    let mut caller = gate.app.caller(Actor::stranger(client.address));
    if let Some(role) = needed.copied().unwrap_or(Some(UserRole::Admin)) {
        gate.authenticate(&mut caller, bearer(request.headers()), route.clone())
            .await?;
        client.note_credentials();
        if !caller.actor.may(role) {
            caller
                .run(move |node| node.require(role, ACTION, &route))
                .await?;
        }
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl Gate {
    async fn authenticate(
        &self,
        caller: &mut Caller,
        token: Option<Bearer>,
        route: String,
    ) -> Result<()> {
        let missing = "send an API token in the header `Authorization: Bearer TOKEN`";
        let is_shared = self.app.gateway.config().borrow().role.database().is_some();
        let shown = match &token {
            Some(token) if is_shared && Monitors::watch(&route) => {
                self.admit_monitor(caller, token).await
            }
            Some(token) => caller.show_token(token.clone()).await,
            None => Err(Refusal::new(RefusalKind::Unauthenticated, missing).into()),
        };
        if let Some(refusal) = shown.as_ref().err().and_then(Refusal::within)
            && refusal.kind == RefusalKind::Unauthenticated
        {
            token.inspect(|token| self.monitors.forget(token));
            caller
                .record_refusal(ACTION, route, refusal.message.clone())
                .await;
        }
        shown
    }

    async fn admit_monitor(&self, caller: &mut Caller, token: &Bearer) -> Result<()> {
        let is_outage = |error: &anyhow::Error| {
            Refusal::within(error).is_some_and(|refusal| refusal.kind == RefusalKind::Unavailable)
        };
        let shown = caller.show_token(token.clone());
        match self.monitors.recall(token) {
            None => shown.await?,
            Some(known) => match timeout(monitors::PATIENCE, shown).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) if !is_outage(&error) => return Err(error),
                _ => *caller = self.app.caller(known),
            },
        }
        self.monitors.remember(token, caller.actor.clone());
        Ok(())
    }
}

fn bearer(headers: &HeaderMap) -> Option<Bearer> {
    let (scheme, secret) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| Bearer::shown(secret))
}
