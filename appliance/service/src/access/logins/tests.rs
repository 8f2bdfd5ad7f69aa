use amphikey::Algorithm;
use data_encoding::BASE32_NOPAD;
use tempfile::TempDir;

use super::*;
use crate::access::users::UserChange;
use crate::access::{TotpOffer, account, users};
use crate::audit::{self, AuditQuery};
use crate::folder::Folder;
use crate::paging::Paging;
use crate::setup::{self, NewNode, NewRole};

const PASSWORD: &str = "correct horse battery";

struct Site {
    admin: Node,
    _scratch: TempDir,
}

impl Site {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let new = NewNode::on_loopback(NewRole::hub_on_loopback(0), Algorithm::MlDsa65, 0);
        Self {
            admin: setup::init(Folder::new(scratch.path().join("hub")), new).unwrap(),
            _scratch: scratch,
        }
    }

    fn with_ana() -> Self {
        let mut site = Self::new();
        users::add(&mut site.admin, &ana(), UserRole::Viewer, PASSWORD).unwrap();
        site
    }

    fn stranger(&self) -> Node {
        let actor = Actor::stranger([192, 0, 2, 1].into());
        Node::acting_for(actor, self.admin.folder.clone(), self.admin.config.clone())
    }

    fn log_in(&self, name: &str, password: &str, code: &str) -> Result<Bearer> {
        log_in(&mut self.stranger(), name, password, code)
    }

    fn role_of(&self, login: &Bearer) -> Option<UserRole> {
        let user = authenticate(&mut self.stranger(), login).unwrap();
        user.map(|user| user.role)
    }
}

fn ana() -> Name {
    Name::fixed("ana")
}

fn refusal(result: Result<impl std::fmt::Debug>) -> Refusal {
    result.unwrap_err().downcast().unwrap()
}

/// RFC 6238 written out, so that the crate is checked too.
fn code(offer: &TotpOffer, steps_ahead: i64) -> String {
    use aws_lc_rs::hmac;
    let secret = BASE32_NOPAD.decode(offer.secret.as_bytes()).unwrap();
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &secret);
    let tag = hmac::sign(&key, &(now().as_second() / 30 + steps_ahead).to_be_bytes());
    let at = usize::from(tag.as_ref()[19] & 15);
    let number = u32::from_be_bytes(tag.as_ref()[at..at + 4].try_into().unwrap());
    format!("{:06}", (number & 0x7fff_ffff) % 1_000_000)
}

#[test]
fn a_login_follows_the_role_and_ends_with_a_reset_a_removal_or_a_logout() {
    let mut site = Site::with_ana();
    let login = site.log_in("ana", PASSWORD, "").unwrap();
    let mut change = UserChange {
        role: Some(UserRole::Operator),
        ..UserChange::default()
    };
    users::update(&mut site.admin, &ana(), &change).unwrap();
    assert_eq!(site.role_of(&login), Some(UserRole::Operator));

    change.password = Some("another long password".into());
    users::update(&mut site.admin, &ana(), &change).unwrap();
    assert_eq!(site.role_of(&login), None);

    let [first, second] =
        [(); 2].map(|()| site.log_in("ana", "another long password", "").unwrap());
    log_out(&mut site.stranger(), &first).unwrap();
    assert_eq!(
        (site.role_of(&first), site.role_of(&second)),
        (None, Some(UserRole::Operator))
    );
    users::remove(&mut site.admin, &ana()).unwrap();
    assert_eq!(site.role_of(&second), None);
}

#[test]
fn an_unknown_name_is_refused_like_a_wrong_password_and_is_not_recorded() {
    let mut site = Site::with_ana();
    let wrong = refusal(site.log_in("ana", "not her password", ""));
    let unknown = refusal(site.log_in(PASSWORD, "ana", ""));
    assert_eq!(
        (wrong.message, wrong.field),
        (unknown.message, unknown.field)
    );

    let log = audit::list(&mut site.admin, &AuditQuery::default(), &Paging::default()).unwrap();
    let seen = log.items.iter().take(2);
    let seen: Vec<_> = seen
        .map(|entry| (entry.refused, &*entry.origin, &*entry.subject))
        .collect();
    assert_eq!(seen, [(true, "192.0.2.1", ""), (true, "192.0.2.1", "ana")]);
}

#[test]
fn a_second_factor_is_needed_once_proved_and_no_code_works_twice() {
    let site = Site::with_ana();
    let [login, elsewhere] = [(); 2].map(|()| site.log_in("ana", PASSWORD, "").unwrap());
    let offer = account::begin_totp(&mut site.stranger(), &login, None).unwrap();
    let enable = |password, code: &str| {
        account::enable_totp(&mut site.stranger(), &login, password, &offer.salt, code)
    };
    assert_eq!(
        refusal(enable("a guess", &code(&offer, 0))).field,
        Some("current")
    );
    assert_eq!(
        refusal(enable(PASSWORD, &code(&offer, 9))).field,
        Some("code")
    );
    enable(PASSWORD, &code(&offer, 0)).unwrap();
    assert_eq!(
        (site.role_of(&login).is_some(), site.role_of(&elsewhere)),
        (true, None)
    );
    // Its secret cannot be shown again.
    assert!(account::begin_totp(&mut site.stranger(), &login, Some(&offer.salt)).is_err());

    assert_eq!(
        refusal(site.log_in("ana", PASSWORD, "")).field,
        Some("code")
    );
    let next = code(&offer, 1);
    site.log_in("ana", PASSWORD, &next).unwrap();
    assert!(
        refusal(site.log_in("ana", PASSWORD, &next))
            .message
            .contains("used already")
    );
}

#[test]
fn the_setup_link_works_once_and_only_while_there_is_no_admin() {
    let mut site = Site::new();
    let [old, link] = [(); 2].map(|()| issue_setup_link(&mut site.admin).unwrap().unwrap());
    let set_up = |link, password| set_up_admin(&mut site.stranger(), link, &ana(), password);
    assert_eq!(
        refusal(set_up(&old, PASSWORD)).kind,
        RefusalKind::Unauthenticated
    );
    assert!(log_in_by_link(&mut site.stranger(), &link).is_err());
    assert_eq!(refusal(set_up(&link, "short")).field, Some("password"));

    let login = set_up(&link, PASSWORD).unwrap();
    assert_eq!(site.role_of(&login), Some(UserRole::Admin));
    assert_eq!(
        refusal(set_up(&link, PASSWORD)).kind,
        RefusalKind::Unauthenticated
    );
    assert!(issue_setup_link(&mut site.admin).unwrap().is_none());
    assert!(issue_login_link(&mut site.stranger(), &ana()).is_err());
}
