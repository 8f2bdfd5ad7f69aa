//! The first administrator, logging in, and logging out.

use amphikey_model::refusal::Refusal;
use amphikey_service::access::{Bearer, logins};
use anyhow::{Result, ensure};
use axum::Router;

use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::{ANYONE, VIEWER};
use crate::views::access::{Login, Setup, Unclaimed};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/login", ANYONE.form(login_page, log_in))
        .route("/login/{link}", ANYONE.page(log_in_by_link))
        .route("/logout", VIEWER.action(log_out, login_page))
        .route("/setup/{link}", ANYONE.form(setup_page, set_up))
}

fn login_page(visit: &mut Visit<'_>) -> Result<Reply> {
    if visit.frame.user.is_some() {
        return Ok(Reply::go(destination(visit.frame.form.value("next"))));
    }
    let frame = visit.frame();
    match logins::has_admin(&mut visit.node)?
        || visit.is_set("existing")
        || frame.form.error.is_some()
    {
        true => visit.show(Login { frame }),
        false => visit.show(Unclaimed { frame }),
    }
}

fn log_in(visit: &mut Visit<'_>) -> Result<Reply> {
    let [name, password, code] = ["name", "password", "code"].map(|field| visit.text(field));
    let login = logins::log_in(
        &mut visit.node,
        &visit.caller.app.throttle,
        &name,
        &password,
        &code,
    )?;
    Ok(Reply::Change {
        login: Some(login),
        to: destination(&visit.text("next")).into(),
    })
}

fn log_in_by_link(visit: &mut Visit<'_>) -> Result<Reply> {
    if visit.frame.user.is_some() {
        return Ok(Reply::go("/"));
    }
    let link = link(visit);
    let login = logins::log_in_by_link(&mut visit.node, &link)?;
    Ok(Reply::Change {
        login: Some(login),
        to: "/".into(),
    })
}

fn log_out(visit: &mut Visit<'_>) -> Result<Reply> {
    logins::log_out(&mut visit.node, &visit.login)?;
    Ok(Reply::Change {
        login: None,
        to: "/login".into(),
    })
}

fn setup_page(visit: &mut Visit<'_>) -> Result<Reply> {
    if logins::has_admin(&mut visit.node)? {
        return Ok(Reply::go("/"));
    }
    let link = link(visit);
    ensure!(
        logins::is_good_link(&mut visit.node, &link)?,
        Refusal::not_found(
            "this link was replaced, or is over an hour old; `amphikey user link` prints a new one"
        )
    );
    visit.show(Setup {
        frame: visit.frame(),
    })
}

fn set_up(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, password) = (visit.required("name")?, new_password(visit)?);
    let link = link(visit);
    let login = logins::set_up_admin(&mut visit.node, &link, &name, &password)?;
    Ok(Reply::Change {
        login: Some(login),
        to: "/".into(),
    })
}

pub fn new_password(visit: &Visit<'_>) -> Result<String> {
    let password = visit.text("password");
    ensure!(
        password == visit.text("repeat"),
        Refusal::invalid("the two passwords differ").at("repeat")
    );
    Ok(password)
}

fn link(visit: &Visit<'_>) -> Bearer {
    Bearer::shown(visit.frame.path.rsplit('/').next().unwrap_or_default())
}

/// A login leads on to a page of ours, and nowhere else.
fn destination(next: &str) -> &str {
    let is_ours = matches!(next.as_bytes(), [b'/', second, ..] if second.is_ascii_lowercase())
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    if is_ours { next } else { "/" }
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
