use amphikey_model::meter_key::MeterKey;
use c1222::TableId;
use c1222::security::{IvRule, Key};
use c1222::service::{Password, UserName};

use super::*;

const READ: Request<'static> = Request::FullRead { table: TableId(1) };

fn meter(change: impl FnOnce(&mut Settings)) -> Meter {
    let mut settings = Settings::new(".123.1".parse().unwrap(), "S1");
    change(&mut settings);
    Meter::new(Model::new(settings), None, Duration::ZERO)
}

fn logon() -> Request<'static> {
    Request::Logon {
        user_id: 2,
        user: UserName::new(b"test").unwrap(),
        idle_timeout: 10,
    }
}

fn security(password: &str) -> Request<'static> {
    Request::Security {
        password: Password::new(password.as_bytes()).unwrap(),
        user_id: None,
    }
}

/// The encoding that `encode` gives a request from head-end number `caller`.
fn request(caller: u8, epsem: &EpsemBuf, encode: impl Fn(&Apdu<'_>) -> Vec<u8>) -> Vec<u8> {
    let [to, from] = [".123.1", &format!(".{caller}")].map(|it| it.parse::<ApTitle>().unwrap());
    encode(&Apdu::request(&to, &from, 1.into(), epsem.as_epsem()))
}

fn codes(epsem: Epsem<'_>) -> String {
    let codes = epsem
        .services()
        .map(|it| it.unwrap().response_code().unwrap().to_string());
    codes.collect::<Vec<_>>().join(" ")
}

fn ask(meter: &mut Meter, caller: u8, seconds: u64, requests: &[Request<'_>]) -> String {
    let bytes = request(caller, &EpsemBuf::from_requests(requests).unwrap(), |it| {
        it.to_vec()
    });
    let reply = meter.handle(&bytes, Duration::from_secs(seconds)).unwrap();
    codes(Apdu::parse(&reply).unwrap().epsem().unwrap())
}

#[test]
fn a_password_lasts_for_its_apdu_or_its_session() {
    let meter = &mut meter(|it| it.password = Password::new(b"right").ok());
    assert_eq!(ask(meter, 1, 0, &[security("wrong"), READ]), "isc isc");
    assert_eq!(ask(meter, 1, 0, &[security("right"), READ]), "ok ok");
    assert_eq!(ask(meter, 1, 0, &[Request::Identify, READ]), "ok isc");

    assert_eq!(ask(meter, 1, 0, &[logon(), security("right")]), "ok ok");
    assert_eq!(ask(meter, 2, 0, &[READ]), "isc");
    assert_eq!(
        ask(meter, 1, 0, &[READ, Request::Logoff, READ]),
        "ok ok isc"
    );
}

#[test]
fn an_idle_session_ends_and_a_wait_delays_that_once() {
    let meter = &mut meter(|it| it.sessions_only = true);
    let wait = Request::Wait { seconds: 100 };
    assert_eq!(ask(meter, 1, 0, &[logon(), logon(), wait]), "ok isss ok");
    assert_eq!(ask(meter, 1, 99, &[READ]), "ok");
    assert_eq!(ask(meter, 1, 109, &[READ, Request::Logoff]), "isss isss");
}

#[test]
fn sessions_and_services_are_limited() {
    let meter = &mut meter(|_| ());
    for caller in 0..MAX_SESSIONS {
        assert_eq!(ask(meter, caller, 0, &[logon()]), "ok");
    }
    assert_eq!(ask(meter, 99, 0, &[logon()]), "bsy");
    assert_eq!(ask(meter, 0, 0, &[Request::Terminate]), "ok");
    assert_eq!(ask(meter, 99, 0, &[logon()]), "ok");
    assert_eq!(ask(meter, 99, 0, &[READ; MAX_SERVICES + 1]), "onp");
}

#[test]
fn only_requests_that_want_an_answer_get_one() {
    let meter = &mut meter(|_| ());
    for (control, service, is_answered) in [
        (ResponseControl::OnError, READ, false),
        (ResponseControl::OnError, Request::Disconnect, true),
        (ResponseControl::Never, Request::Disconnect, false),
    ] {
        let epsem = EpsemBuf::from_requests(&[service]).unwrap();
        let bytes = request(1, &epsem.with_response_control(control), |it| it.to_vec());
        let reply = meter.handle(&bytes, Duration::ZERO);
        assert_eq!(reply.is_some(), is_answered);
        assert_eq!(reply.and_then(|it| meter.handle(&it, Duration::ZERO)), None);
    }
}

#[test]
fn a_keyed_session_follows_either_iv_rule() {
    let key = MeterKey {
        id: 2,
        key: Key::new(&[7; 16]),
    };
    let context = key.context(&c1222::BaseOid::default());
    let now = Duration::from_secs(2000);
    for (rule, mode) in [
        (IvRule::Receiver, SecurityMode::Encrypted),
        (IvRule::Sender, SecurityMode::Authenticated),
    ] {
        let meter = &mut meter(|it| it.key = Some(key.clone()));
        assert_eq!(ask(meter, 1, 0, &[READ]), "sme");

        let epsem = EpsemBuf::from_requests(&[logon()]).unwrap();
        let bytes = request(1, &epsem, |it| context.seal(it, mode, 1000).unwrap());
        let meter_iv = context
            .open(&meter.handle(&bytes, now).unwrap())
            .unwrap()
            .iv();
        let mut ivs = security::Session::new(1000, meter_iv).with_rule(rule);

        let epsem = EpsemBuf::from_requests(&[READ, Request::Logoff]).unwrap();
        let bytes = request(1, &epsem, |it| {
            context.seal_in_session(it, mode, &ivs).unwrap()
        });
        let reply = meter.handle(&bytes, now).unwrap();
        let opened = context.open_in_session(&reply, &mut ivs).unwrap();
        assert_eq!(codes(opened.epsem()), "ok ok");
        assert_eq!(opened.security_mode(), mode);
    }
}
