//! What sets a node up: enrolment tokens, the configuration, the policy and an assignment.

use amphikey::Algorithm;
use amphikey_model::assignment::{Assignment, Comparison, Meters, Search, Step, Update};
use amphikey_model::config::Config;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::{Handover, Notice, Piece, Token};
use amphikey_model::name::Name;
use amphikey_model::policy::{DEFAULT_POLICY, Draft, Policy, RuleKeys};
use amphikey_model::toml_file::LineError;
use c1222::BaseOid;
use data_encoding::BASE32_NOPAD;

use crate::Case;
use crate::apdu::samples::title;
use crate::fixtures::{checksum, epoch, identity, link_secret};

pub const CASES: &[Case] = &[
    Case::new(token_text, || vec![token().to_text().as_bytes().to_vec()]),
    Case::new(token_body, token_body_seeds),
    Case::new(config, config_seeds),
    Case::new(policy, || vec![DEFAULT_POLICY.into(), POLICY.into()]),
    Case::new(assignment, assignment_seeds),
    Case::new(update, update_seeds),
    Case::new(notice, notice_seeds),
    Case::new(words, || {
        vec!["tcp://[::1]:1154".into(), "udp://hub.example:1".into()]
    }),
];

const TOKEN_PREFIX: &str = "amphikey-enrol1-";

fn token() -> Token {
    Token {
        hub: [1; 32].into(),
        secret: link_secret().derive_token(epoch(1)),
        hub_ap_title: title(".1.2"),
        urls: ["tcp://hub.example:1154", "udp://[::1]:9"]
            .map(|url| url.parse().unwrap())
            .into(),
        release_key: None,
    }
}

/// No input proves a key that the seed does not.
fn notice(input: &[u8]) {
    let _ = Piece::parse(input);
    if let Some(notice) = Notice::parse(input) {
        let proved = notice.proved_former_keys(&[link_secret()]);
        assert!(proved.is_empty() || proved == [[1; 32].into()]);
    }
}

fn notice_seeds() -> Vec<Vec<u8>> {
    let key = identity(Algorithm::MlDsa65, 0).public_key();
    let (old, new) = ([1; 32].into(), key.fingerprint());
    let handover = Handover::new(old, &link_secret().derive(&old, epoch(1)), &new);
    let link_key = link_secret().derive(&new, epoch(1));
    let notice = Notice::new(key.clone(), &[handover], &link_key);
    let mut seeds = notice.to_apdus(&title(".1"), &title(".2"));
    let pieces = seeds.iter().filter_map(|apdu| Piece::parse(apdu));
    let whole = pieces.flat_map(|piece| piece.bytes).collect();
    seeds.push(whole);
    seeds
}

fn token_text(input: &[u8]) {
    if let Ok(token) = String::from_utf8_lossy(input).parse::<Token>() {
        assert!(!token.urls.is_empty());
        assert_eq!(token.to_text().parse(), Ok(token));
    }
}

/// The input is what stands behind the base32 and the checksum.
fn token_body(input: &[u8]) {
    let code = BASE32_NOPAD.encode(&[input, &checksum::<4>(input)].concat());
    token_text(format!("{TOKEN_PREFIX}{code}").as_bytes());
}

fn token_body_seeds() -> Vec<Vec<u8>> {
    let code = token()
        .to_text()
        .strip_prefix(TOKEN_PREFIX)
        .unwrap()
        .to_uppercase();
    let bytes = BASE32_NOPAD.decode(code.as_bytes()).unwrap();
    vec![bytes[..bytes.len() - 4].to_vec()]
}

/// An error must name a line of the text.
fn accepted<T>(text: &str, result: Result<T, LineError>) -> Option<T> {
    let lines = 1..=text.split('\n').count();
    result
        .inspect_err(|error| assert!(lines.contains(&error.line), "{error}"))
        .ok()
}

fn config(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Some(mut config) = accepted(&text, Config::parse(&text)) {
        // These are set by hand, and a new node's file has them only as comments.
        (config.tunnels, config.limits, config.web) = Default::default();
        assert_eq!(Config::parse(&config.to_commented_toml()), Ok(config));
    }
}

fn config_seeds() -> Vec<Vec<u8>> {
    let hub = "[hub]\nwan = '0.0.0.0:1154'\npublic_urls = ['tcp://h:1']\nhead_end = 'udp://h:2'\n";
    let field = "[field]\nhub = 'tcp://h:1'\nhub_ap_title = '.1'\n\
        [[tunnel]]\nlisten = '[::1]:502'\nmode = 'deniable'\ntarget = 'plc:502'\n";
    let rest = "[[lan]]\nname = 'a'\nlisten = '192.0.2.1:1153'\nallow = ['192.0.2.0/24']\n\
        [web]\nlisten = '127.0.0.1:8080'\n[limits]\nwan_apdu_bytes = 200\n";
    let texts = [hub, field].map(|role| format!("version = 1\nap_title = '.1.2'\n{role}{rest}"));
    let written = texts
        .iter()
        .map(|text| Config::parse(text).unwrap().to_commented_toml());
    written
        .chain(texts.clone())
        .map(String::into_bytes)
        .collect()
}

const POLICY: &str = "version = 1
[groups]
north = ['pole-7']
[[rule]]
group = 'north'
meter = '.5'
direction = 'to-meter'
listener = 'lan'
calling = '.2'
key_id = [0, 2]
class = 'control'
tables = ['ST7', 'MT2']
action = 'authenticated'
sign = 'before-delivery'
sign_answer = true
reason = 'commands'
[[rule]]
device = 'pole-7'
class = 'tunnel'
action = 'both'
[[test]]
name = 'reads'
meter = '.5.9'
class = 'telemetry'
tables = ['ST1']
expect = ['deny']
";

fn assignment_of(policy: &Policy) -> Assignment {
    let device = Name::fixed("pole-7");
    let meter = serde_json::json!([{ "ap_title": "2.5.9", "address": "tcp://m:1", "serial": "7" }]);
    let (rules, meters) = (
        policy.part_of(&device, RuleKeys::All),
        serde_json::from_value(meter).unwrap(),
    );
    Assignment::new(device, BaseOid::default(), rules, meters)
}

/// A policy that a hub takes reaches a device unchanged, and means the same after the editor.
fn policy(input: &[u8]) {
    let (text, base) = (String::from_utf8_lossy(input), BaseOid::default());
    let draft = accepted(&text, text.parse::<Draft>());
    let Some(policy) = accepted(&text, Policy::parse(&text, &base)) else {
        return;
    };
    drop((policy.warnings(&[]), policy.run_tests()));
    let sent = assignment_of(&policy);
    assert_eq!(
        Assignment::parse(&sent.to_bytes()).unwrap().rules,
        sent.rules
    );

    let mut draft = draft.expect("the editor opens every valid policy");
    assert_eq!(Policy::parse(&draft.to_string(), &base), Ok(policy));
    let mut rules = draft.rules().to_vec();
    if let Some(first) = rules.first().cloned() {
        draft.move_rule(0, rules.len() - 1).unwrap();
        rules.rotate_left(1);
        if draft.insert_rule(0, first.clone()).is_ok() {
            rules.insert(0, first);
        }
        assert_eq!(draft.to_string().parse::<Draft>().unwrap().rules(), rules);
    }
}

fn assignment(input: &[u8]) {
    if let Ok(assignment) = Assignment::parse(input) {
        let encoded = assignment.to_bytes();
        assert_eq!(Assignment::parse(&encoded).unwrap().to_bytes(), encoded);
    }
}

/// Any update can be applied, and any comparison answered.
fn update(input: &[u8]) {
    let meters = Meters::from(assignment_of(&Policy::default()).meters);
    if let Ok(update) = Update::parse(input) {
        let edited = update.apply_to(&meters);
        assert_eq!(edited.hash(), Meters::from(edited.to_vec()).hash());
        Search::new(&update.splits, &edited).ask(0, &edited);
    }
    if let Ok(Comparison::Meters(number, splits)) = Comparison::parse(input) {
        let answer = Update::answering([0; 32], (number, &splits), &meters, &meters);
        assert!(Update::parse(&answer.to_bytes()).is_ok());
    }
}

fn update_seeds() -> Vec<Vec<u8>> {
    let (none, meters) = (Meters::default(), assignment_of(&Policy::default()).meters);
    let mut update = Update::new([0; 32], Step::Complete);
    update.add_differences(&none, &meters.into());
    vec![
        update.to_bytes(),
        Search::for_all().ask(0, &none).to_bytes(),
    ]
}

fn assignment_seeds() -> Vec<Vec<u8>> {
    let encoded =
        |text| assignment_of(&Policy::parse(text, &BaseOid::default()).unwrap()).to_bytes();
    [DEFAULT_POLICY, POLICY].map(encoded).into()
}

fn words(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(endpoint) = text.parse::<Endpoint>() {
        assert_eq!(endpoint.to_string().parse().ok(), Some(endpoint));
    }
    if let Ok(name) = text.parse::<Name>() {
        assert!(!name.as_str().is_empty() && !name.as_str().contains(char::is_control));
    }
}
