//! The policy, its history, and trials of a draft.

use std::io::Cursor;

use amphikey_model::config::Listener;
use amphikey_model::name::Name;
use amphikey_model::policy::{Explanation, Message, Rule};
use amphikey_model::refusal::Refusal;
use amphikey_service::paging::{Page, Paging};
use amphikey_service::policy;
use amphikey_service::policy::{
    Applied, PolicyDiff, PolicyEdit, PolicyRevision, Preview, RuleReview, StoredPolicy,
};
use amphikey_tools::rehearsal::Rehearsal;
use data_encoding::BASE64_MIME;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::upload::Upload;
use super::{Caller, Json, JsonResult, Path, Problem, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(get_policy, apply_policy))
        .routes(routes!(list_rules))
        .routes(routes!(preview_policy))
        .routes(routes!(explain_message))
        .routes(routes!(explain_apdu))
        .routes(routes!(rehearse_policy))
        .routes(routes!(list_policy_revisions))
        .routes(routes!(get_policy_revision))
        .routes(routes!(diff_policy_revision))
        .routes(routes!(roll_back_policy))
        .routes(routes!(review_policy))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewPolicy {
    toml: String,
    /// The revision that this is an edit of. If another is in force by now, the answer is 409.
    base: i64,
    /// Why, for the history.
    note: Option<String>,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rollback {
    /// The revision to go back to.
    revision: i64,
    /// The revision to go back from. If another is in force by now, the answer is 409.
    base: i64,
    note: Option<String>,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PolicyReview {
    decision: RuleReview,
    /// By number. Without any, all that have `reviewed = false`.
    #[serde(default)]
    rules: Vec<usize>,
    /// The revision that was reviewed. If another is in force by now, the answer is 409.
    base: i64,
    note: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PolicyDraft {
    toml: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MessageTrial {
    /// A draft. Without it, the policy in force.
    toml: Option<String>,
    message: Message,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ApduTrial {
    /// A draft. Without it, the policy in force.
    toml: Option<String>,
    hex: String,
    /// Without it, `default`.
    listener: Option<Name>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CaptureTrial {
    /// A draft. Without it, the policy in force.
    toml: Option<String>,
    /// A pcap or pcapng file, or raw APDUs, of at most 32 MiB, in base64. It is not stored.
    capture: String,
    /// Without it, `default`.
    listener: Option<Name>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Since {
    /// The revision to compare with. Without it, the one before.
    #[param(nullable = false)]
    from: Option<i64>,
}

/// Show the policy in force
#[utoipa::path(get, path = "/api/v1/policy", tag = "policy", security(("token" = ["viewer"])),
    responses((status = OK, description = "Its text and revision", body = StoredPolicy)))]
async fn get_policy(caller: Caller) -> JsonResult<StoredPolicy> {
    caller.json(|node| policy::show(node, None)).await
}

/// List the rules in force
#[utoipa::path(get, path = "/api/v1/policy/rules", tag = "policy", security(("token" = ["viewer"])),
    responses((status = OK, description = "All of them, in order", body = Vec<Rule>)))]
async fn list_rules(caller: Caller) -> JsonResult<Vec<Rule>> {
    let policy = caller.run(policy::draft).await?;
    Ok(Json(policy.rules().to_vec()))
}

/// Replace the policy, if it is sound and its tests pass
#[utoipa::path(put, path = "/api/v1/policy", tag = "policy", security(("token" = ["operator"])),
    request_body = NewPolicy,
    responses((status = OK, description = "It is in force", body = Applied)))]
async fn apply_policy(caller: Caller, Json(new): Json<NewPolicy>) -> JsonResult<Applied> {
    let edit = PolicyEdit {
        base: Some(new.base),
        note: new.note,
        allow_denied: new.allow_denied,
    };
    caller
        .json(move |node| policy::apply(node, &new.toml, &edit))
        .await
}

/// Run a draft's tests, and show what it would change
#[utoipa::path(post, path = "/api/v1/policy/preview", tag = "policy", security(("token" = ["viewer"])),
    request_body = PolicyDraft,
    responses((status = OK, description = "Sound or not. Nothing has changed", body = Preview)))]
async fn preview_policy(caller: Caller, Json(draft): Json<PolicyDraft>) -> JsonResult<Preview> {
    caller
        .json(move |node| policy::preview(node, &draft.toml))
        .await
}

/// Name the rule that a described message would meet
#[utoipa::path(post, path = "/api/v1/policy/explain", tag = "policy", security(("token" = ["viewer"])),
    request_body = MessageTrial,
    responses((status = OK, description = "The rule and its result", body = Explanation)))]
async fn explain_message(
    caller: Caller,
    Json(trial): Json<MessageTrial>,
) -> JsonResult<Explanation> {
    caller
        .json(move |node| policy::explain(node, trial.toml.as_deref(), trial.message))
        .await
}

/// Name the rule that an APDU would meet
#[utoipa::path(post, path = "/api/v1/policy/explain-apdu", tag = "policy", security(("token" = ["viewer"])),
    request_body = ApduTrial,
    responses((status = OK, description = "The rule and its result", body = Explanation)))]
async fn explain_apdu(caller: Caller, Json(trial): Json<ApduTrial>) -> JsonResult<Explanation> {
    let listener = trial.listener.unwrap_or_else(Listener::default_name);
    caller
        .json(move |node| {
            policy::explain_apdu(node, trial.toml.as_deref(), trial.hex.into(), &listener)
        })
        .await
}

/// Show what a draft would do to recorded traffic, beside what the policy in force does
#[utoipa::path(post, path = "/api/v1/policy/rehearse", tag = "policy", security(("token" = ["viewer"])),
    request_body = CaptureTrial,
    responses((status = OK, description = "The requests, by what becomes of them", body = Rehearsal)))]
async fn rehearse_policy(caller: Caller, upload: Upload) -> JsonResult<Rehearsal> {
    // The body is too large to be parsed on the server's only async thread.
    let rehearsal = caller.run(move |node| {
        let trial = match axum::Json::<CaptureTrial>::from_bytes(upload.bytes()) {
            Ok(axum::Json(trial)) => trial,
            Err(it) => return Ok(Err(Problem::new(it.status(), it.body_text()))),
        };
        let capture = BASE64_MIME.decode(trial.capture.as_bytes());
        let capture =
            capture.map_err(|_| Refusal::invalid("the capture is not base64").at("capture"))?;
        policy::check_upload(capture.len()).map_err(|it| it.at("capture"))?;
        let listener = trial.listener.unwrap_or_else(Listener::default_name);
        policy::rehearse(node, trial.toml.as_deref(), Cursor::new(capture), &listener).map(Ok)
    });
    rehearsal.await?.map(Json)
}

/// List the policy's revisions
#[utoipa::path(get, path = "/api/v1/policy/revisions", tag = "policy", security(("token" = ["viewer"])),
    params(Paging),
    responses((status = OK, description = "The newest first", body = Page<PolicyRevision>)))]
async fn list_policy_revisions(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<PolicyRevision>> {
    caller
        .json(move |node| policy::history(node, &paging))
        .await
}

/// Show one revision
#[utoipa::path(get, path = "/api/v1/policy/revisions/{revision}", tag = "policy", security(("token" = ["viewer"])),
    params(("revision" = i64, Path)),
    responses((status = OK, description = "Its text", body = StoredPolicy)))]
async fn get_policy_revision(
    caller: Caller,
    Path(revision): Path<i64>,
) -> JsonResult<StoredPolicy> {
    caller
        .json(move |node| policy::show(node, Some(revision)))
        .await
}

/// Show what a revision changed
#[utoipa::path(get, path = "/api/v1/policy/revisions/{revision}/diff", tag = "policy", security(("token" = ["viewer"])),
    params(("revision" = i64, Path), Since),
    responses((status = OK, description = "Rule by rule, and line by line", body = PolicyDiff)))]
async fn diff_policy_revision(
    caller: Caller,
    Path(revision): Path<i64>,
    Query(since): Query<Since>,
) -> JsonResult<PolicyDiff> {
    caller
        .json(move |node| policy::diff(node, since.from, Some(revision)))
        .await
}

/// Put an earlier revision in force again, as a new one
#[utoipa::path(post, path = "/api/v1/policy/rollback", tag = "policy", security(("token" = ["operator"])),
    request_body = Rollback,
    responses((status = OK, description = "It is in force", body = Applied)))]
async fn roll_back_policy(caller: Caller, Json(back): Json<Rollback>) -> JsonResult<Applied> {
    let edit = PolicyEdit {
        base: Some(back.base),
        note: back.note,
        allow_denied: back.allow_denied,
    };
    caller
        .json(move |node| policy::roll_back(node, back.revision, &edit))
        .await
}

/// Decide on the deny rules that an upgrade has migrated
#[utoipa::path(post, path = "/api/v1/policy/review", tag = "policy", security(("token" = ["operator"])),
    request_body = PolicyReview,
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn review_policy(caller: Caller, Json(review): Json<PolicyReview>) -> JsonResult<Applied> {
    let edit = PolicyEdit {
        base: Some(review.base),
        note: review.note,
        allow_denied: false,
    };
    caller
        .json(move |node| policy::review(node, review.decision, &review.rules, &edit))
        .await
}
