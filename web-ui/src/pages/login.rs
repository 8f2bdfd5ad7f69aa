//! The first admin, logging in, and logging out.

use amphikey_model::refusal::Refusal;
use amphikey_service::access::{Bearer, logins};
use anyhow::{Result, ensure};
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{ANYONE, Context, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/login", ANYONE.form(login_page, log_in))
        .route("/login/{link}", ANYONE.page(log_in_by_link))
        .route("/logout", VIEWER.action(log_out, login_page))
        .route("/setup/{link}", ANYONE.form(setup_page, set_up))
}

#[derive(Template)]
#[template(path = "login/login.html")]
struct Login {
    frame: Frame,
}

/// Replaces the login page while the node has no admin.
#[derive(Template)]
#[template(path = "login/no_admin.html")]
struct NoAdmin {
    frame: Frame,
}

fn login_page(cx: &mut Context<'_>) -> Result<Reply> {
    if cx.frame.user.is_some() {
        Ok(Reply::redirect(destination(&cx.text("next"))))
    } else if logins::has_admin(cx.node)? || cx.is_set("existing") || cx.form().error.is_some() {
        cx.show(|frame| Login { frame })
    } else {
        cx.show(|frame| NoAdmin { frame })
    }
}

fn log_in(cx: &mut Context<'_>) -> Result<Reply> {
    let [name, password, code] = ["name", "password", "code"].map(|field| cx.text(field));
    let login = logins::log_in(cx.node, &name, &password, &code)?;
    Ok(Reply::log_in(login, destination(&cx.text("next"))))
}

fn log_in_by_link(cx: &mut Context<'_>) -> Result<Reply> {
    if cx.frame.user.is_some() {
        return Ok(Reply::redirect("/"));
    }
    Ok(Reply::log_in(
        logins::log_in_by_link(cx.node, &link(cx))?,
        "/",
    ))
}

fn log_out(cx: &mut Context<'_>) -> Result<Reply> {
    logins::log_out(cx.node, &cx.login)?;
    let to = "/login".into();
    Ok(Reply::SetLogin { login: None, to })
}

#[derive(Template)]
#[template(path = "login/setup.html")]
struct Setup {
    frame: Frame,
}

fn setup_page(cx: &mut Context<'_>) -> Result<Reply> {
    if logins::has_admin(cx.node)? {
        return Ok(Reply::redirect("/"));
    }
    let stale =
        "this link was replaced, or is over an hour old; `amphikey user link` prints a new one";
    ensure!(
        logins::is_valid_setup_link(cx.node, &link(cx))?,
        Refusal::not_found(stale)
    );
    cx.show(|frame| Setup { frame })
}

fn set_up(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, password) = (cx.required("name")?, cx.new_password()?);
    let login = logins::set_up_admin(cx.node, &link(cx), &name, &password)?;
    Ok(Reply::log_in(login, "/"))
}

/// The secret at the end of a one-time link.
fn link(cx: &Context<'_>) -> Bearer {
    Bearer::from_text(cx.frame.path.rsplit('/').next().unwrap_or_default())
}

/// Where to go after the login. Only a local path is accepted, to prevent an open redirect.
fn destination(next: &str) -> &str {
    let is_local = matches!(next.as_bytes(), [b'/', second, ..] if second.is_ascii_lowercase())
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    if is_local { next } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::destination;

    #[test]
    fn a_login_never_leads_to_another_site() {
        assert_eq!(destination("/device?name=a%2Fb"), "/device?name=a%2Fb");
        for next in [
            "",
            "//a.test",
            "/\\a.test",
            "/\t/a.test",
            "https://a.test",
            "/a\r\nb",
        ] {
            assert_eq!(destination(next), "/");
        }
    }
}
