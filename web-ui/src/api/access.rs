//! Checks each request against the role that the OpenAPI document names, before its body is read.
//! The service layer checks again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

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

use super::{ApiResult, App, Caller, document};
use crate::app::{Client, ExpiringStore};

const ACTION: &str = "api.request";

/// These must work while a cluster's database is down, although tokens cannot be checked then.
/// They read nothing from the registry.
const MONITORING_ROUTES: [&str; 3] = ["GET /metrics", "GET /api/v1/status", "GET /api/v1/alarms"];
/// A monitoring token is forgotten when it has not been used for this long.
const MONITOR_LIFETIME: Duration = Duration::from_mins(15);
const MAX_MONITORS: usize = 256;
/// How long monitoring waits for the database. Prometheus gives up after ten seconds.
const MONITOR_TIMEOUT: Duration = Duration::from_secs(3);

pub struct AccessControl {
    app: App,
    /// The lowest role for each route. `None` is public.
    roles: HashMap<(Method, String), Option<UserRole>>,
    /// By digest, the tokens that were valid when they were last used for monitoring.
    monitors: ExpiringStore<Actor>,
}

impl AccessControl {
    pub fn new(app: App) -> Self {
        Self {
            app,
            roles: HashMap::new(),
            monitors: ExpiringStore::new(MAX_MONITORS, MONITOR_LIFETIME),
        }
    }

    pub fn add_routes(&mut self, mut described: OpenApi) {
        for (path, item) in &mut described.paths.paths {
            for (method, operation) in document::operations(item) {
                self.roles
                    .insert((method, path.clone()), role_of(operation));
            }
        }
    }
}

/// A route that names no role is for admins.
fn role_of(operation: &Operation) -> Option<UserRole> {
    let security = json!(operation.security);
    let named = security[0]["token"][0]
        .as_str()
        .and_then(|role| role.parse::<TokenRole>().ok());
    (security != json!([{}])).then(|| named.map_or(UserRole::Admin, UserRole::from))
}

pub async fn check(
    State(control): State<Arc<AccessControl>>,
    Extension(client): Extension<Client>,
    path: MatchedPath,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let method = match request.method() {
        &Method::HEAD => Method::GET,
        other => other.clone(),
    };
    let route = format!("{method} {}", path.as_str());
    let needed = control.roles.get(&(method, path.as_str().into()));

    let mut caller = control.app.caller(Actor::stranger(client.address));
    if let Some(role) = needed.copied().unwrap_or(Some(UserRole::Admin)) {
        control
            .authenticate(&mut caller, bearer(request.headers()), route.clone())
            .await?;
        client.mark_authenticated();
        if !caller.actor.may(role) {
            caller
                .run(move |node| node.require(role, ACTION, &route))
                .await?;
        }
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl AccessControl {
    async fn authenticate(
        &self,
        caller: &mut Caller,
        token: Option<Bearer>,
        route: String,
    ) -> Result<()> {
        let missing = "send an API token in the header `Authorization: Bearer TOKEN`";
        let checked = match &token {
            Some(token)
                if self.app.is_in_cluster() && MONITORING_ROUTES.contains(&route.as_str()) =>
            {
                self.authenticate_monitor(caller, token).await
            }
            Some(token) => caller.authenticate_token(token.clone()).await,
            None => Err(Refusal::new(RefusalKind::Unauthenticated, missing).into()),
        };
        if let Some(refusal) = checked.as_ref().err().and_then(Refusal::within)
            && refusal.kind == RefusalKind::Unauthenticated
        {
            if let Some(token) = token {
                self.monitors.remove(&hex::encode(token.digest()));
            }
            caller
                .record_refusal(ACTION, route, refusal.message.clone())
                .await;
        }
        checked
    }

    /// Accepts a recently valid token unchecked if the database does not answer.
    async fn authenticate_monitor(&self, caller: &mut Caller, token: &Bearer) -> Result<()> {
        let is_outage = |error: &anyhow::Error| {
            Refusal::within(error).is_some_and(|refusal| refusal.kind == RefusalKind::Unavailable)
        };
        let checked = caller.authenticate_token(token.clone());
        let digest = hex::encode(token.digest());
        match self.monitors.get(&digest) {
            None => checked.await?,
            Some(known) => match timeout(MONITOR_TIMEOUT, checked).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) if !is_outage(&error) => return Err(error),
                _ => *caller = self.app.caller(known),
            },
        }
        self.monitors.insert(&digest, caller.actor.clone());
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
        .then(|| Bearer::from_text(secret))
}
