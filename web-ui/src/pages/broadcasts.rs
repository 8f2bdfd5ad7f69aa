//! Recent broadcasts, and the group ApTitles that the policy declares.

use std::fmt::Display;
use std::str::FromStr;

use amphikey_model::broadcast::BroadcastSummary;
use amphikey_model::refusal::Refusal;
use amphikey_service::broadcasts::{self, Recipient, RecipientFilter};
use amphikey_service::policy::multicasts::{self, Members, MulticastChange, MulticastEntry};
use amphikey_service::policy::{self, PolicyEdit};
use anyhow::{Result, ensure};
use askama::Template;
use axum::Router;
use c1222::ApTitle;

use crate::app::{App, parse};
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

const MULTICASTS: &str = "/broadcasts/multicasts";
const MEMBERS_SHOWN: usize = 5;

const RESULTS: &[(&str, &str)] = &[
    ("", "Any"),
    ("reached", "Reached"),
    ("left-out", "Left out"),
    ("failed", "Failed"),
    ("unknown", "Unknown"),
];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/broadcasts", VIEWER.page(list))
        .route("/broadcast", VIEWER.page(show))
        .route("/broadcasts/multicasts", VIEWER.page(list_multicasts))
        .route("/broadcasts/multicast", OPERATOR.form(edit_page, save))
        .route(
            "/broadcasts/multicast/delete",
            OPERATOR.action(delete, edit_page),
        )
}

#[derive(Template)]
#[template(path = "broadcasts/list.html")]
struct List {
    frame: Frame,
    broadcasts: Listing<BroadcastSummary>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let page = broadcasts::list(cx.node, &cx.paging())?;
    let broadcasts = cx.listing(page, &[]);
    cx.show(|frame| List { frame, broadcasts })
}

#[derive(Template)]
#[template(path = "broadcasts/broadcast.html")]
struct Show {
    frame: Frame,
    broadcast: BroadcastSummary,
    meters: Listing<Recipient>,
}

fn show(cx: &mut Context<'_>) -> Result<Reply> {
    let filter = cx.attempt(|cx| {
        let (result, meter) = (cx.choice("result")?, cx.optional("meter")?);
        Ok(RecipientFilter { result, meter })
    })?;
    let (id, filter) = (cx.text("id"), filter.unwrap_or_default());
    let detail = broadcasts::show(cx.node, &id, &filter, &cx.paging())?;
    let meters = cx.listing(detail.meters, &["id", "result", "meter"]);
    cx.show(|frame| Show {
        frame,
        broadcast: detail.summary,
        meters,
    })
}

#[derive(Template)]
#[template(path = "broadcasts/multicasts.html")]
struct Multicasts {
    frame: Frame,
    multicasts: Vec<MulticastEntry>,
}

fn list_multicasts(cx: &mut Context<'_>) -> Result<Reply> {
    let multicasts = multicasts::list(cx.node)?;
    cx.show(|frame| Multicasts { frame, multicasts })
}

#[derive(Template)]
#[template(path = "broadcasts/multicast.html")]
struct Edit {
    frame: Frame,
    is_new: bool,
}

fn edit_page(cx: &mut Context<'_>) -> Result<Reply> {
    // Read first, so that a change in between is refused on saving, and not undone.
    let base = policy::show(cx.node, None)?.about.revision;
    let is_new = cx.is_set("new") || !cx.is_set("ap_title");
    if !is_new {
        let (title, all) = (cx.text("ap_title"), multicasts::list(cx.node)?);
        let missing = || Refusal::not_found(format!("there is no multicast {title}"));
        let found = all.iter().find(|it| it.ap_title == title);
        let members = &found.ok_or_else(missing)?.members;
        cx.form().prefill("meters", as_lines(&members.meters));
        cx.form().prefill("groups", as_lines(&members.groups));
    }
    cx.form().prefill("base", base);
    cx.show(|frame| Edit { frame, is_new })
}

fn save(cx: &mut Context<'_>) -> Result<Reply> {
    let title: ApTitle = cx.required("ap_title")?;
    ensure!(
        !(cx.is_set("new") && multicasts::is_declared(cx.node, &title)?),
        Refusal::conflict(format!("there is a multicast {title} already")).at("ap_title")
    );
    let change = MulticastChange {
        add: Members {
            meters: lines(cx, "meters")?,
            groups: lines(cx, "groups")?,
        },
        remove: Members::default(),
        replace: true,
    };
    let edit = edit(cx)?;
    multicasts::change(cx.node, &title, &change, &edit)?;
    Ok(Reply::done(
        MULTICASTS,
        format!("The multicast {title} is in force."),
    ))
}

fn delete(cx: &mut Context<'_>) -> Result<Reply> {
    let (title, edit): (ApTitle, _) = (cx.required("ap_title")?, edit(cx)?);
    multicasts::delete(cx.node, &title, &edit)?;
    Ok(Reply::done(
        MULTICASTS,
        format!("The multicast {title} is deleted."),
    ))
}

fn edit(cx: &Context<'_>) -> Result<PolicyEdit> {
    Ok(PolicyEdit {
        base: cx.optional("base")?.filter(|_| !cx.is_set("new")),
        ..PolicyEdit::default()
    })
}

fn as_lines(values: &[impl ToString]) -> String {
    Vec::from_iter(values.iter().map(ToString::to_string)).join("\n")
}

fn lines<T: FromStr<Err: Display>>(cx: &Context<'_>, field: &'static str) -> Result<Vec<T>> {
    let text = cx.text(field);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| Ok(parse(field, line)?)).collect()
}
