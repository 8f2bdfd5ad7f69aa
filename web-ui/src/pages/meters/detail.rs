//! One meter: the path to it, and a test read.

use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::policy::Table;
use amphikey_model::refusal::Refusal;
use amphikey_service::doctor::{self, Probe, TestRead};
use amphikey_service::status;
use anyhow::Result;
use axum::Router;
use serde_json::Value;

use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::{meters, views};
use crate::views::diagnosis::{Diagnosis, Place, Stop, Verdict};
use crate::views::meters::{Meter, Reading};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/meter", VIEWER.page(page))
        .route("/meter/check", VIEWER.action(check, page))
        .route("/meter/read", OPERATOR.action(read, page))
}

/// Looking at a meter sends nothing to it. With its device offline nothing can be sent, so then the
/// path is checked unasked.
fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    let ap_title = visit.required("ap_title")?;
    let device = amphikey_service::meters::show(&mut visit.node, &ap_title)?
        .meter
        .device;
    let is_up = visit.frame.is_field
        || status::device_links(&mut visit.node, &[device])?
            .iter()
            .any(|link| link.up);
    let diagnosis = if is_up {
        untested()
    } else {
        diagnose(visit, &probe(visit)?)?
    };
    show(visit, diagnosis, None)
}

fn check(visit: &mut Visit<'_>) -> Result<Reply> {
    let diagnosis = diagnose(visit, &probe(visit)?)?;
    show(visit, diagnosis, None)
}

fn read(visit: &mut Visit<'_>) -> Result<Reply> {
    let probe = Probe {
        table: Some(visit.required::<Table>("table")?.0),
        ..probe(visit)?
    };
    let credentials = TypedCredentials {
        key: visit.text("key"),
        password: visit.text("password"),
        user_id: visit.optional("user_id")?.unwrap_or_default(),
    };
    let mut read = doctor::test_read(&mut visit.node, &probe, credentials)?;
    let diagnosis = diagnose(visit, &probe)?;
    let Some(failure) = read.failure.take() else {
        return show(visit, diagnosis, Some(reading(read)?));
    };
    let remedy = failure.remedy.unwrap_or_default();
    visit.reject(Refusal::conflict(format!(
        "{} was not read. {} {remedy}",
        read.table, failure.text
    )));
    show(visit, diagnosis, None)
}

fn show(visit: &mut Visit<'_>, diagnosis: Diagnosis, reading: Option<Reading>) -> Result<Reply> {
    let ap_title = visit.required("ap_title")?;
    let meter = meters::detail(amphikey_service::meters::show(&mut visit.node, &ap_title)?);
    visit.form().suggest("table", "ST1");
    visit.show(Meter {
        frame: visit.frame(),
        meter,
        diagnosis,
        reading,
    })
}

fn probe(visit: &Visit<'_>) -> Result<Probe> {
    visit.required("ap_title").map(Probe::of)
}

fn diagnose(visit: &mut Visit<'_>, probe: &Probe) -> Result<Diagnosis> {
    let path = doctor::diagnose(&mut visit.node, Some(probe))?.path;
    Ok(Diagnosis {
        stops: path.iter().map(views::stop).collect(),
        checks: path.iter().map(|hop| views::check(&hop.finding)).collect(),
    })
}

fn untested() -> Diagnosis {
    let places = [
        Place::HeadEnd,
        Place::Hub,
        Place::Link,
        Place::Gateway,
        Place::Meter,
    ];
    Diagnosis {
        stops: places
            .map(|place| Stop {
                place,
                verdict: Verdict::Untested,
            })
            .into(),
        checks: Vec::new(),
    }
}

fn reading(read: TestRead) -> Result<Reading> {
    let mut fields = Vec::new();
    if let Some(decoded) = &read.fields {
        flatten("", decoded, &mut fields);
    }
    Ok(Reading {
        table: read
            .name
            .map_or(read.table.clone(), |name| format!("{}: {name}", read.table)),
        mode: read.mode.as_deref().map(views::mode),
        fields,
        bytes: hex::decode(read.hex.unwrap_or_default())?,
    })
}

/// One row for each value, or list of plain values, named by the way to it.
fn flatten(name: &str, value: &Value, rows: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) => {
            for (field, value) in fields {
                let separator = if name.is_empty() { "" } else { " › " };
                flatten(
                    &format!("{name}{separator}{}", field.replace('_', " ")),
                    value,
                    rows,
                );
            }
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            for (item, number) in items.iter().zip(1..) {
                flatten(&format!("{name} {number}"), item, rows);
            }
        }
        plain => rows.push((name.into(), in_words(plain))),
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(in_words).collect::<Vec<_>>().join(", ")
        }
        Value::Array(_) | Value::Null => "none".into(),
        Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
