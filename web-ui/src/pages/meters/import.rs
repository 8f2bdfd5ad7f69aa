//! Importing meters from a file, after a preview.

use amphikey_service::inventory::ListOptions;
use amphikey_service::meters;
use amphikey_service::meters::MeterImport;
use amphikey_service::policy::ALLOW_DENIED;
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::{App, meter_import};
use crate::handler::{Context, OPERATOR, Reply};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/meters/import", OPERATOR.form(page, preview))
        .route("/meters/import/apply", OPERATOR.action(apply, page))
}

#[derive(Template)]
#[template(path = "meters/import.html")]
struct Import {
    frame: Frame,
    /// Why the last file was refused, by line.
    problems: Vec<String>,
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let problems = Vec::new();
    cx.show(|frame| Import { frame, problems })
}

#[derive(Template)]
#[template(path = "meters/preview.html")]
struct Preview {
    frame: Frame,
    file_name: String,
    /// Sent back to apply the preview.
    id: String,
    report: MeterImport,
}

impl Preview {
    fn changes(&self) -> usize {
        self.report.added + self.report.changed
    }
}

fn preview(cx: &mut Context<'_>) -> Result<Reply> {
    let file = cx.file()?;
    let (sheet, device) = (cx.optional("sheet")?, cx.optional("device")?);
    let options = ListOptions { sheet, device };
    let preview = meters::preview_import(cx.node, &file.bytes, &options, &mut |_, _| {})?;
    let report = preview.report().clone();
    if report.problem_count > 0 {
        let problems = report.problems.iter().map(ToString::to_string).collect();
        cx.set_file_error(report.problem_count);
        return cx.show(|frame| Import { frame, problems });
    }
    let id = cx.caller.app.previews.hold(&cx.caller.actor.name, preview);
    cx.show(|frame| Preview {
        frame,
        file_name: file.name,
        id,
        report,
    })
}

fn apply(cx: &mut Context<'_>) -> Result<Reply> {
    let (caller, id) = (cx.caller.clone(), cx.text("upload"));
    let allow_denied = cx.is_set(ALLOW_DENIED);
    Ok(Reply::Later(Box::pin(async move {
        let report = meter_import::apply(&caller, &id, allow_denied).await?;
        let (added, changed) = (report.added.of("meter"), report.changed.grouped());
        let message = format!("Imported: {added} added, and {changed} changed.");
        Ok(Reply::done("/meters", message))
    })))
}
