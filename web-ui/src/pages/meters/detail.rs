//! One meter: the path to it, and a test read.

use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::policy::Table;
use amphikey_model::refusal::Refusal;
use amphikey_service::doctor::{Place, Probe, TestRead, Verdict};
use amphikey_service::meters::MeterDetail;
use amphikey_service::{doctor, status};
use anyhow::Result;
use askama::Template;
use axum::Router;
use serde_json::Value;

use super::named_meter;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/meter", VIEWER.page(page))
        .route("/meter/check", VIEWER.action(check, page))
        .route("/meter/read", OPERATOR.action(read, page))
}

#[derive(Template)]
#[template(path = "meters/meter.html")]
struct Detail {
    frame: Frame,
    detail: MeterDetail,
    diagnosis: PathDiagram,
    reading: Option<TestRead>,
}

/// Opening the page must send nothing to the meter. So the path is checked at once only if the
/// device is offline, when nothing can reach the meter.
fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let device = named_meter(cx)?.meter.device;
    if !cx.frame.is_field
        && !status::device_links(cx.node, &[device])?
            .iter()
            .any(|link| link.up)
    {
        return check(cx);
    }
    let places = [
        Place::HeadEnd,
        Place::Hub,
        Place::Link,
        Place::FieldGateway,
        Place::Meter,
    ];
    let hops = places.map(|place| (place, Verdict::Untested)).into();
    let findings = Vec::new();
    show(cx, PathDiagram { hops, findings }, None)
}

fn check(cx: &mut Context<'_>) -> Result<Reply> {
    let diagnosis = diagnose(cx, &Probe::of(cx.required("ap_title")?))?;
    show(cx, diagnosis, None)
}

fn read(cx: &mut Context<'_>) -> Result<Reply> {
    let meter = cx.optional("below")?.unwrap_or(cx.required("ap_title")?);
    let probe = Probe {
        table: Some(cx.required::<Table>("table")?.0),
        ..Probe::of(meter)
    };
    let credentials = TypedCredentials {
        key: cx.text("key"),
        password: cx.text("password"),
        user_id: cx.optional("user_id")?.unwrap_or_default(),
    };
    let mut read = doctor::test_read(cx.node, &probe, credentials)?;
    let diagnosis = diagnose(cx, &probe)?;
    let Some(failure) = read.failure.take() else {
        return show(cx, diagnosis, Some(read));
    };
    let remedy = failure.remedy.unwrap_or_default();
    let message = format!("{} was not read. {} {remedy}", read.table, failure.text);
    cx.set_error(Refusal::conflict(message));
    show(cx, diagnosis, None)
}

fn show(cx: &mut Context<'_>, diagnosis: PathDiagram, reading: Option<TestRead>) -> Result<Reply> {
    let detail = named_meter(cx)?;
    cx.form().prefill("table", "ST1");
    cx.show(|frame| Detail {
        frame,
        detail,
        diagnosis,
        reading,
    })
}

fn diagnose(cx: &mut Context<'_>, probe: &Probe) -> Result<PathDiagram> {
    let path = doctor::diagnose(cx.node, Some(probe))?.path.into_iter();
    let hops = path.map(|hop| ((hop.place, hop.finding.verdict), hop.finding));
    let (hops, findings) = hops.unzip();
    Ok(PathDiagram { hops, findings })
}

/// The table's bytes, each as two hex digits.
fn raw_bytes(read: &TestRead) -> Vec<String> {
    let digits = Vec::from_iter(read.hex.iter().flat_map(|hex| hex.chars()));
    digits.chunks(2).map(String::from_iter).collect()
}

/// The name and value of each field that was decoded.
fn decoded_fields(read: &TestRead) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    if let Some(fields) = &read.fields {
        flatten("", fields, &mut rows);
    }
    rows
}

/// Adds a row for each scalar or list of scalars, named by its path.
fn flatten(path: &str, value: &Value, rows: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) => {
            let separator = if path.is_empty() { "" } else { " › " };
            for (field, value) in fields {
                let field = field.replace('_', " ");
                flatten(&format!("{path}{separator}{field}"), value, rows);
            }
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            for (item, number) in items.iter().zip(1..) {
                flatten(&format!("{path} {number}"), item, rows);
            }
        }
        plain => rows.push((path.into(), in_words(plain))),
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Array(items) if !items.is_empty() => {
            Vec::from_iter(items.iter().map(in_words)).join(", ")
        }
        Value::Array(_) | Value::Null => "none".into(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
