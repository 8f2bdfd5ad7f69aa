//! `amphikey bench`: the shape of what it prints. No test judges a time.

use std::collections::BTreeMap;

use crate::support::tools::{Finished, amphikey};

const BACKEND_VARIABLE: &str = "AMPHIKEY_RACCOON_BACKEND";

fn bench(backend: Option<&str>, options: &[&str]) -> Finished {
    let mut command = amphikey();
    command.args(["bench", "--seconds", "1"]).args(options);
    command.envs(backend.map(|name| (BACKEND_VARIABLE, name)));
    Finished::run(&mut command, b"")
}

#[test]
fn json_is_one_flat_object_of_times() {
    let figures: BTreeMap<String, f64> =
        serde_json::from_str(bench(None, &["--json"]).success()).unwrap();
    for name in [
        "raccoon_sign",
        "raccoon_sign_32_shares",
        "raccoon_verify",
        "raccoon_verify_cold",
        "ml_dsa_sign",
        "ml_dsa_verify",
        "deniable_handshake",
        "authenticated_handshake",
        "tls_deniable_handshake",
        "tls_baseline",
        "tls_ml_dsa_baseline",
    ] {
        assert!(figures.get(name) > Some(&0.0), "{name} in {figures:?}");
    }
}

#[test]
fn the_tables_stand_beside_the_papers_and_name_the_forced_backend() {
    let finished = bench(Some("portable"), &[]);
    let tables = finished.success();
    let cells = |label: &str| {
        let row = tables.lines().find_map(|line| line.strip_prefix(label));
        Vec::from_iter(row.expect(label).split_whitespace())
    };
    let sign = cells("Raccoon sign");
    assert!(sign[0].parse::<f64>().is_ok());
    assert_eq!(sign[1..], ["1225", "4556"]);
    assert_eq!(cells("Authenticated, Raccoon"), ["12644", "12644"]);
    assert!(
        cells("raccoon_sign / ml_dsa_sign")[3]
            .parse::<f64>()
            .is_ok()
    );
    assert!(tables.contains("the portable backend"), "{tables}");
}

#[test]
fn a_backend_that_cannot_run_is_refused_by_name() {
    let foreign = if cfg!(target_arch = "aarch64") {
        "avx2"
    } else {
        "neon"
    };
    bench(Some(foreign), &[]).assert_fails(2, &format!("cannot run Raccoon's {foreign} backend"));
    bench(Some("sse"), &[]).assert_fails(2, "avx512, avx2, neon and portable");
}
