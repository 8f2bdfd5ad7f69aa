//! Enrolment tokens.

use amphikey_service::devices::enrolment::{self, NewToken, TokenPurpose, TokenState};
use anyhow::Result;
use axum::Router;

use crate::Time;
use crate::app::App;
use crate::handler::context::{Reply, Visit, rename};
use crate::handler::route::OPERATOR;
use crate::pages::devices::replace_page;
use crate::views::devices::{Enrol, OpenToken, TokenIssued};

const DAY_IN_SECONDS: u32 = 24 * 3600;

pub fn routes() -> Router<App> {
    Router::new()
        .route(
            "/devices/enrol",
            OPERATOR.form(page, |visit| issue(visit, TokenPurpose::Enrol)),
        )
        .route("/devices/enrol/cancel", OPERATOR.action(cancel, page))
        .route(
            "/device/replace/token",
            OPERATOR.action(|visit| issue(visit, TokenPurpose::Replace), replace_page),
        )
}

fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.frame.path = "/devices/enrol".into();
    let paging = visit.paging();
    let mut tokens = enrolment::list(&mut visit.node, &paging)?;
    tokens.items.retain(|token| token.state == TokenState::Open);
    let open = visit.listing(tokens, &[], |token| OpenToken {
        id: token.id.to_string(),
        device: token.device.to_string(),
        expires: Time(token.expires_at),
    });
    visit.form().suggest("seconds", DAY_IN_SECONDS);
    visit.show(Enrol {
        frame: visit.frame(),
        open,
    })
}

fn issue(visit: &mut Visit<'_>, purpose: TokenPurpose) -> Result<Reply> {
    let new = NewToken {
        device: visit.required("name")?,
        purpose,
        seconds: visit.optional("seconds")?,
        urls: visit.optional("hub")?.into_iter().collect(),
    };
    let issued = enrolment::issue(&mut visit.node, new).map_err(rename("urls", "hub"))?;
    visit.show(TokenIssued {
        frame: visit.frame(),
        device: issued.about.device.to_string(),
        token: issued.token.expose().into(),
        urls: issued.urls,
        needs_approval: issued.needs_approval,
        expires: Time(issued.about.expires_at),
    })
}

fn cancel(visit: &mut Visit<'_>) -> Result<Reply> {
    let id = visit.required("id")?;
    enrolment::revoke(&mut visit.node, id)?;
    Ok(Reply::done("/devices/enrol", "The token is cancelled."))
}
