//! Reading one table of a meter through the node, to see that all is well.

use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::probe::{Read, ReadFailure, Trace};
use amphikey_model::status::Reason;
use amphikey_tools::describe::tables;
use c1222::ResponseCode;
use serde::Serialize;
use serde_json::Value;

use super::path::{Route, check_device_link, find_route};
use super::report::{Finding, Obstacle};
use super::{Probe, explain, probe_order};
use crate::prelude::*;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct TestRead {
    /// Absolute.
    pub meter: String,
    /// Such as `ST23`.
    pub table: String,
    /// What the table is called, if it is one that is decoded.
    pub name: Option<&'static str>,
    /// The mode that the last request went in.
    pub mode: Option<String>,
    /// The table's bytes. Absent if the read has failed.
    pub hex: Option<String>,
    /// The decoded table: named fields in their order, which may hold lists and further fields.
    #[schema(value_type = Option<Object>)]
    pub fields: Option<Value>,
    /// Why a table of a known kind is not decoded.
    pub undecoded: Option<String>,
    /// Why the read has failed.
    pub failure: Option<Finding>,
}

/// A read that fails on its way is reported in the result, and not as an error.
pub fn test_read(
    node: &mut Node,
    probe: &Probe,
    credentials: TypedCredentials,
) -> Result<TestRead> {
    let audited = AuditedAction::operator("meter.read", &probe.meter);
    node.perform(audited, |node, audited| {
        let invalid = |field| move |mistake| Refusal::invalid(mistake).at(field);
        credentials.key().map_err(invalid("key"))?;
        credentials.password().map_err(invalid("password"))?;
        let mut order = probe_order(node, probe)?;
        let Some(mut route) = find_route(node, &order.meter)? else {
            bail!(Refusal::not_found(format!("there is no meter {}", order.meter)).at("meter"));
        };
        check_device_link(node, &mut route, &mut order)?;

        let table = order.table;
        let Read {
            trace,
            table: outcome,
        } = node.ask(|live| live.read(order, credentials))?;
        let mut read = TestRead {
            meter: route.ap_title.clone(),
            table: table.to_string(),
            name: tables::name(table),
            mode: trace.mode.clone(),
            hex: None,
            fields: None,
            undecoded: None,
            failure: None,
        };
        match outcome {
            Ok(table) => {
                read.hex = Some(table.hex);
                read.undecoded = table.fields.as_ref().err().cloned();
                read.fields = table.fields.ok().flatten();
            }
            Err(failure) => read.failure = Some(explain_failure(failure, &trace, &route)),
        }
        audited.subject.clone_from(&read.meter);
        audited.detail = match &read.failure {
            Some(failure) => format!("{table} was not read. {}", failure.text),
            None => format!("{table} was read"),
        };
        Ok(read)
    })
}

fn explain_failure(failure: ReadFailure, trace: &Trace, route: &Route) -> Finding {
    const CHECK_KEY: &str = "Give the meter's key with its number, and check the hub's base_oid.";
    const CHECK_PASSWORD: &str = "Give the meter's password, and the user that it belongs to.";
    let refuses = |text: &str, remedy| Obstacle::MeterRefuses.found(text, remedy);
    let on_path = trace.failure.as_ref();
    let would_be_kept = trace.has_bare_password
        && on_path.is_some_and(|on_path| on_path.reason == Reason::Evidence);
    match failure {
        _ if would_be_kept => Obstacle::PolicyDenies.found(
            "The policy gives this read Authenticated Mode, whose evidence would keep the password. So it was not sent.",
            "Give the meter's key as well, which encrypts the password, or let the policy send this read in Deniable Mode.",
        ),
        _ if on_path.is_some() => route.locate(trace, true).1,
        ReadFailure::Silence => route.locate(trace, true).1,
        ReadFailure::Password => refuses("The meter refuses the password.", CHECK_PASSWORD),
        ReadFailure::Key => refuses("The answer is not protected by that key.", CHECK_KEY),
        ReadFailure::Refused(code) => match ResponseCode::new(code).unwrap_or(ResponseCode::ERR) {
            ResponseCode::UAT => explain::unknown_title(route),
            code => refuses(
                &format!("The meter answers {code} ({}).", code.meaning()),
                match code {
                    ResponseCode::SME => CHECK_KEY,
                    ResponseCode::ISC => CHECK_PASSWORD,
                    ResponseCode::IAR | ResponseCode::ONP => {
                        "Read ST0, which lists the tables that the meter has."
                    }
                    _ => "Try again in a moment.",
                },
            ),
        },
        ReadFailure::Other(error) => Obstacle::BadAnswer.found(
            format!("The read has failed: {error}."),
            "Try another table, and diagnose the path to the meter.",
        ),
    }
}
