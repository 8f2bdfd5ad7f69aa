//! One suite for both databases.

use std::collections::BTreeSet;
use std::{fs, thread};

use amphikey::{Algorithm, Epoch, Identity};
use amphikey_c1222::Traffic;
use amphikey_model::activity::{SeenBy, Unregistered};
use amphikey_model::config::database_url::DatabaseUrl;
use amphikey_model::device::{DeviceKey, KeyState, Trust};
use amphikey_model::name::Name;
use amphikey_model::role::UserRole;
use amphikey_model::usage::{MEGABYTE, Month};
use amphikey_model::vitals::{Heard, Vitals};
use amphikey_testkit as testkit;
use jiff::Timestamp;

use self::tunnels::*;
use super::*;

mod tunnels;

/// Opens one more connection to the same registry.
type Open<'a> = &'a (dyn Fn() -> Registry + Sync);

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod in_sqlite {$(
            #[test]
            fn $test() {
                let folder = tempfile::tempdir().unwrap();
                let path = folder.path().join("registry.db");
                super::$test(&|| super::Registry::create(&path).unwrap()).unwrap();
            }
        )*}
        mod in_postgres {$(
            #[test]
            fn $test() {
                let Some(server) = amphikey_testkit::Postgres::start() else { return };
                let url = server.url();
                super::$test(&|| super::Registry::create_in(super::database(&url)).unwrap()).unwrap();
            }
        )*}
    };
}

on_both!(
    trust_and_its_totals_follow_the_keys,
    devices_are_listed_by_ascii_letters_in_either_case_and_then_by_bytes,
    a_removed_device_is_remembered_with_its_keys,
    usage_adds_up_is_ranked_and_is_held_against_budgets,
    the_latest_vitals_stay_whichever_hub_stores_last,
    meters_are_counted_moved_and_found,
    meter_activity_adds_up_and_the_oldest_go,
    only_the_newest_logins_stay,
    a_change_to_a_tunnel_is_one_to_its_device,
    connections_are_updated_paged_and_deleted_and_leave_no_mark,
    tokens_and_policies_are_numbered_without_gaps,
    any_text_comes_back_as_it_went_in,
    writers_take_locks_and_a_reader_sees_one_moment,
);

pub(super) fn database(url: &str) -> Postgres {
    let (url, password) = DatabaseUrl::split(url).unwrap();
    Postgres::new(url, move || Ok(password.clone()))
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn add_key(tables: &Tables<'_>, device: &str, state: KeyState) -> Result<DeviceKey> {
    let identity = Identity::generate(Algorithm::MlDsa65, &mut rand::rng())?;
    let key = DeviceKey::new(identity.public_key().clone(), state, jiff::Timestamp::now());
    tables.insert_key(&name(device), &key).map(|()| key)
}

/// Each as an ApTitle and a serial.
fn put_meters(tables: &Tables<'_>, device: &str, meters: &[(String, String)]) -> Result<()> {
    let device = name(device);
    let texts = meters.iter().map(|(ap_title, serial)| MeterText {
        ap_title,
        device: &device,
        address: "tcp://192.0.2.1:1153",
        serial: Some(serial),
        is_subtree: false,
        is_adopted: false,
    });
    tables.put_meters(texts, &BTreeSet::from([device.clone()]))
}

fn trust_and_its_totals_follow_the_keys(open: Open<'_>) -> Result<()> {
    use KeyState::{Next, Pending, Revoked, Verified};
    open().write(|tables| {
        let a = name("a");
        let expect = |trust: Trust| {
            assert_eq!(tables.find_device(&a).unwrap().unwrap().trust, trust);
            let mut totals = tables.trust_totals().unwrap();
            assert_eq!(totals.len(), 4);
            totals.retain(|(_, count)| *count != 0);
            assert_eq!(totals, [(trust, 1)]);
        };
        let first = add_key(tables, "a", Pending)?;
        expect(Trust::Unverified);
        tables.change_key_state(&a, Pending, Verified)?;
        expect(Trust::Verified);
        add_key(tables, "a", Next)?;
        add_key(tables, "a", Pending)?;
        expect(Trust::KeyChanged);
        assert_eq!(tables.count_devices_knowing(None)?, 2);
        tables.delete_key(&a, Pending)?;
        tables.change_key_state(&a, Verified, Revoked)?;
        expect(Trust::Revoked);
        let keys = tables.keys_of(&a)?;
        assert_eq!(
            Vec::from_iter(keys.iter().map(|key| key.state)),
            [Revoked; 2]
        );
        assert_eq!((&keys[0].key, keys[0].epoch), (&first.key, first.epoch));

        add_key(tables, "b", Verified)?;
        let before = tables.fleet_revision()?;
        tables.delete_device(&a)?;
        assert_eq!(
            tables.find_key(&first.key.fingerprint())?,
            Some((Revoked, None))
        );
        assert_eq!(
            tables.changes_since(before)?,
            [(tables.fleet_revision()?, a)]
        );
        Ok(())
    })
}

fn a_removed_device_is_remembered_with_its_keys(open: Open<'_>) -> Result<()> {
    use KeyState::{Next, Pending, Retired, Revoked, Verified};
    open().write(|tables| {
        let (a, b) = (name("a"), name("b"));
        let keys = [Retired, Revoked, Verified, Next, Pending]
            .map(|state| add_key(tables, "a", state).unwrap().key);
        let fingerprints = keys.each_ref().map(|key| key.fingerprint());
        let [.., in_force, _, unconfirmed] = fingerprints;
        tables.delete_device(&a)?;

        let state = |found: Result<Option<_>>| found.unwrap().map(|(state, _)| state);
        assert_eq!(
            fingerprints.map(|key| state(tables.find_key(&key))),
            [
                Some(Retired),
                Some(Revoked),
                Some(Retired),
                Some(Retired),
                None
            ]
        );
        assert_eq!(
            fingerprints.map(|key| state(tables.find_registered_key(&key))),
            [Some(Retired), Some(Revoked), None, None, None]
        );
        for key in &keys[..4] {
            assert_eq!(tables.name_of_key(&key.fingerprint())?.as_ref(), Some(&a));
            assert_eq!(tables.public_key(&key.fingerprint())?.as_ref(), Some(key));
        }
        assert_eq!(tables.name_of_key(&unconfirmed)?, None);

        let newest = add_key(tables, "a", Verified)?.key.fingerprint();
        let mut ever = [&fingerprints[..4], &[newest]].concat();
        ever.sort();
        assert_eq!(tables.keys_ever_of(&a)?, ever);

        // A key that returns goes by its latest device, unless nobody confirmed it there.
        tables.delete_device(&a)?;
        for (device, state, last) in [(&b, Pending, &a), (&b, Verified, &b), (&a, Verified, &a)] {
            tables.insert_key(
                device,
                &DeviceKey::new(keys[2].clone(), state, jiff::Timestamp::now()),
            )?;
            assert_eq!(tables.name_of_key(&in_force)?.as_ref(), Some(device));
            tables.delete_device(device)?;
            assert_eq!(tables.name_of_key(&in_force)?.as_ref(), Some(last));
        }
        assert_eq!(tables.keys_ever_of(&b)?, [in_force]);
        Ok(())
    })
}

fn the_latest_vitals_stay_whichever_hub_stores_last(open: Open<'_>) -> Result<()> {
    let alarmed = Vitals {
        alarms: vec!["storage".into()],
        ..Vitals::default()
    };
    open().write(|tables| {
        add_key(tables, "a", KeyState::Verified)?;
        add_key(tables, "revoked", KeyState::Revoked)?;
        let store = |second, release: &str, vitals: Option<&Vitals>, now| {
            let heard = Heard {
                at: at(second),
                release: Some(release.into()),
                vitals: vitals.cloned(),
            };
            let all = ["a", "revoked", "gone"].map(|it| (name(it), heard.clone()));
            tables.store_vitals(&all.into(), at(now))
        };
        store(1000, "1", Some(&alarmed), 1000)?;
        store(1001, "2", None, 1001)?;
        store(999, "0", Some(&Vitals::default()), 1002)?;
        assert_eq!(tables.release_of(&name("a"))?.unwrap(), "2");
        assert_eq!(tables.vitals_of(&name("a"))?, Some((at(1000), alarmed)));
        let troubled = [(name("a"), "reports the alarm `storage`".into())];
        assert_eq!(tables.troubled_devices(at(999))?, troubled);
        assert_eq!(tables.troubled_devices(at(1000))?, []);

        // The hub's clock has been set back.
        store(500, "3", Some(&Vitals::default()), 500)?;
        assert_eq!(tables.troubled_devices(at(0))?, []);
        Ok(())
    })
}

fn usage_adds_up_is_ranked_and_is_held_against_budgets(open: Open<'_>) -> Result<()> {
    let [may, june]: [Month; 2] = ["2026-05", "2026-06"].map(|text| text.parse().unwrap());
    let [a, b, c, gone] = ["a", "b", "c", "gone"].map(name);
    let used = |megabytes: u64| Traffic {
        from_device: megabytes * MEGABYTE,
        to_device: megabytes * MEGABYTE / 2,
    };
    open().write(|tables| {
        for device in ["a", "b", "c"] {
            add_key(tables, device, KeyState::Verified)?;
        }
        tables.add_usage(&[
            (may, &a, used(8)),
            (june, &a, used(2000)),
            (june, &c, used(6000)),
        ])
    })?;
    open().write(|tables| {
        tables.add_usage(&[
            (june, &a, used(2000)),
            (june, &b, used(4000)),
            (june, &gone, used(2)),
        ])?;
        assert_eq!(tables.usage_of(&a)?, [(june, used(4000)), (may, used(8))]);

        let names =
            |rows: Vec<UsageRow>| String::from_iter(rows.iter().map(|row| row.device.as_str()));
        assert_eq!(names(tables.usage_in(june, None, 2)?), "ca");
        assert_eq!(
            names(tables.usage_in(june, Some((6_000_000_000, "a")), 9)?),
            "b"
        );

        let over = |default| tables.usage_over_budget(june, default).map(names);
        assert_eq!([over(6000)?, over(9000)?, over(0)?], ["c", "", ""]);
        tables.set_own_budget(&c, Some(0))?;
        tables.set_own_budget(&b, Some(7000))?;
        tables.set_own_budget(&b, Some(5999))?;
        assert_eq!([over(6000)?, over(0)?], ["b", "b"]);
        tables.set_own_budget(&b, None)?;
        assert_eq!(
            [tables.own_budget(&b)?, tables.own_budget(&c)?],
            [None, Some(0)]
        );

        assert!(tables.has_usage_in(may)?);
        tables.delete_usage_before(june)?;
        assert!(!tables.has_usage_in(may)? && tables.has_usage_in(june)?);

        // SQLite gives the next device the same id.
        tables.delete_device(&c)?;
        add_key(tables, "c", KeyState::Verified)?;
        assert_eq!(
            (tables.usage_of(&c)?, tables.own_budget(&c)?),
            (vec![], None)
        );
        Ok(())
    })
}

fn devices_are_listed_by_ascii_letters_in_either_case_and_then_by_bytes(
    open: Open<'_>,
) -> Result<()> {
    let names = ["a b", "a-c", "A_", "AB", "Ab", "ab", "Z", "É", "é"];
    open().write(|tables| {
        for device in names.iter().rev() {
            add_key(tables, device, KeyState::Verified)?;
        }
        let list = |prefix, trust| {
            let mut found: Vec<Name> = Vec::new();
            while let Some(row) = tables
                .devices_by_name(prefix, trust, found.last(), 1)
                .unwrap()
                .pop()
            {
                found.push(row.name);
            }
            Vec::from_iter(found.iter().map(Name::to_string))
        };
        assert_eq!(list("", None), names);
        assert_eq!(list("aB", Some(Trust::Verified)), names[3..6]);
        assert_eq!(list("a_", None), ["A_"]);
        assert_eq!(list("é", None), ["é"]);
        assert!(list("a\0", None).is_empty() && list("", Some(Trust::Revoked)).is_empty());
        Ok(())
    })
}

fn meters_are_counted_moved_and_found(open: Open<'_>) -> Result<()> {
    // More than one statement takes.
    let meter = |n: usize| (format!("2.{n}"), format!("{}-{n}", ["Sn", "sN"][n % 2]));
    let meters = Vec::from_iter((1..=2100).rev().map(meter));
    let titles = |rows: Vec<MeterRow>| Vec::from_iter(rows.into_iter().map(|row| row.ap_title));
    open().write(|tables| {
        let (a, b) = (name("a"), name("b"));
        add_key(tables, "a", KeyState::Verified)?;
        add_key(tables, "b", KeyState::Verified)?;
        let counts = || {
            [
                tables.count_meters(),
                tables.count_meters_of(&a),
                tables.count_meters_of(&b),
            ]
            .map(Result::unwrap)
        };
        put_meters(tables, "a", &meters)?;
        put_meters(tables, "b", &[meter(10), meter(9), meter(2101)])?;
        assert_eq!(counts(), [2101, 2098, 3]);
        let of_b = &tables.meters_of_each(&[&b, &name("none")])?["b"];
        let of_b = Vec::from_iter(of_b.iter().map(|meter| meter.ap_title.to_string()));
        assert_eq!(of_b, ["2.9", "2.10", "2.2101"]);

        assert_eq!(titles(tables.meters_from("2.9", 2)?), ["2.9", "2.10"]);
        assert_eq!(
            titles(tables.meters_by_title("2.99", None, "2.99", 2)?),
            ["2.990", "2.991"]
        );
        assert_eq!(
            titles(tables.meters_by_title("2.1", Some(&b), "", 9)?),
            ["2.10"]
        );
        let after = Some(("SN-99", "2.99"));
        assert_eq!(
            titles(tables.meters_by_serial("SN-99", None, after, 2)?),
            ["2.990", "2.991"]
        );
        assert_eq!(
            titles(tables.meters_by_serial("sn", Some(&b), None, 2)?),
            ["2.10", "2.2101"]
        );

        tables.delete_meter(&tables.find_meter(&"2.9".parse()?)?.unwrap())?;
        tables.move_meters(&a, &b)?;
        assert_eq!(counts(), [2100, 0, 2100]);
        Ok(())
    })
}

fn meter_activity_adds_up_and_the_oldest_go(open: Open<'_>) -> Result<()> {
    open().write(|tables| {
        add_key(tables, "a", KeyState::Verified)?;
        put_meters(
            tables,
            "a",
            &["2.1", "2.2"].map(|title| (title.into(), "s".into())),
        )?;
        assert!(!tables.any_meter_heard()?);
        tables.note_heard([(&"2.1".parse()?, &at(50))])?;
        let silent = tables.meters_silent_since(at(60), (-1, ""), 9)?;
        assert_eq!(
            Vec::from_iter(silent.iter().map(|row| row.heard_at)),
            [None, Some(at(50))]
        );

        let witness = SeenBy::Device(name("a"));
        for (title, from, time) in [
            ("2.7", None, 1),
            ("2.8", Some("here"), 2),
            ("2.1", None, 3),
            ("2.8", None, 4),
        ] {
            let (from, first, last) = (from.map(name), at(time), at(time));
            tables.note_unregistered(
                &witness,
                &[(title.parse()?, Unregistered { from, first, last })].into(),
                2,
            )?;
        }
        let [row] = &tables.unregistered_since(at(0), ("", false, ""), 9)?[..] else {
            panic!("one has gone, and one is registered where it was seen");
        };
        let Unregistered { from, first, last } = &row.stranger;
        assert_eq!((from, *first, *last), (&Some(name("here")), at(2), at(4)));
        Ok(())
    })
}

fn only_the_newest_logins_stay(open: Open<'_>) -> Result<()> {
    open().write(|tables| {
        let user = UserRow {
            name: name("ann"),
            role: UserRole::Admin,
            password_hash: "hash".into(),
            totp_salt: None,
            totp_step: 0,
            created_at: at(1),
            last_login_at: None,
        };
        tables.store_user(&user)?;
        let good =
            || [9, 5, 7].map(|byte| tables.user_of_login(&[byte; 32], at(2)).unwrap().is_some());
        for byte in [9, 5, 7] {
            tables.insert_login(&[byte; 32], &user.name, at(3), 2)?;
        }
        assert_eq!(good(), [false, true, true]);
        tables.delete_logins_of(&user.name, Some(&[5; 32]))?;
        assert_eq!(good(), [false, true, false]);
        tables.delete_user(&user.name)?;
        assert_eq!(good(), [false; 3]);

        tables.store_login_link(&[1; 32], None, at(3))?;
        tables.store_login_link(&[2; 32], None, at(3))?;
        assert_eq!(tables.find_login_link(&[1; 32], at(2))?, None);
        assert_eq!(tables.find_login_link(&[2; 32], at(2))?, Some(None));
        Ok(())
    })
}

fn tokens_and_policies_are_numbered_without_gaps(open: Open<'_>) -> Result<()> {
    let (mut registry, hub_key) = (open(), [7; 32].into());
    let add = |tables: &Tables<'_>, purpose: &str| {
        let token = TokenRow {
            number: 0,
            id: Epoch::generate(&mut rand::rng()),
            device: name("a\"\\"),
            purpose: purpose.into(),
            hub_key,
            created_by: "ann".into(),
            created_at: at(1),
            expires_at: at(1 << 33),
            is_revoked: false,
            used_by: None,
        };
        anyhow::Ok((
            tables.insert_token(&token)?,
            tables.insert_policy("", "ann", None)?,
        ))
    };
    assert_eq!(registry.write(|tables| add(tables, "enrol"))?, (1, 1));
    let undone =
        registry.write(|tables| add(tables, "enrol").and_then(|_| add(tables, "nonsense")));
    assert!(undone.is_err());
    registry.write(|tables| {
        assert_eq!(add(tables, "replace")?, (2, 2));
        tables.revoke_tokens_of(&[name("a\"\\")], Some("replace"))?;
        assert!(tables.token_numbered(1)?.unwrap().is_revoked);
        assert_eq!(tables.count_open_tokens(&hub_key)?, 1);
        assert_eq!(tables.revoke_open_tokens(None)?, 1);
        Ok(())
    })
}

fn any_text_comes_back_as_it_went_in(open: Open<'_>) -> Result<()> {
    let text = "\0a\u{1}\u{2}\u{1}\0 ? $1 '; -- \\ \u{10ffff}\0";
    open().write(|tables| {
        tables.insert_policy(text, text, Some(text))?;
        let (row, toml) = tables.policy(None)?.unwrap();
        assert_eq!([toml, row.author, row.note.unwrap()], [text; 3]);
        assert!(tables.find_user(text)?.is_none());
        let filter = AuditFilter {
            action: Some(text),
            ..AuditFilter::default()
        };
        assert!(tables.audit_rows(&filter, 1)?.is_empty());
        Ok(())
    })
}

fn writers_take_locks_and_a_reader_sees_one_moment(open: Open<'_>) -> Result<()> {
    let count = |tables: &Tables<'_>| {
        let latest = tables.policy(None)?;
        anyhow::Ok(latest.map_or(Ok(0), |(_, text)| text.parse::<u32>())?)
    };
    let (mut reader, writers) = (open(), [open(), open(), open()]);
    reader.read(|tables| {
        assert_eq!(count(tables)?, 0);
        thread::scope(|scope| {
            for mut writer in writers {
                let step = move |tables: &Tables<'_>| {
                    tables.insert_policy(&(count(tables)? + 1).to_string(), "", None)
                };
                scope.spawn(move || {
                    (0..10)
                        .try_for_each(|_| writer.write(step).map(drop))
                        .unwrap()
                });
            }
        });
        assert_eq!(count(tables)?, 0);
        Ok(())
    })?;
    assert_eq!(reader.read(count)?, 30);
    Ok(())
}

#[test]
fn a_registry_goes_to_postgres_and_back_and_any_difference_is_found() -> Result<()> {
    let Some(server) = testkit::Postgres::start() else {
        return Ok(());
    };
    let folder = tempfile::tempdir()?;
    let [there, back] = ["there.db", "back.db"].map(|name| folder.path().join(name));
    fs::copy(
        concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../tests/golden/registry-2/hub.db"
        ),
        &there,
    )?;
    let mut file = Registry::open(&there)?;
    let meters = Vec::from_iter((1..=2100).map(|n| (format!("2.{n}"), n.to_string())));
    file.write(|tables| put_meters(tables, "pole-8", &meters))?;

    let mut shared = Registry::create_in(database(&server.url()))?;
    file.read(|source| shared.write(|target| target.fill_from(source)))?;
    shared.snapshot(&back)?;
    let mut back = Registry::open(&back)?;
    let compare = |a: &mut Registry, b: &mut Registry| a.read(|a| b.read(|b| a.require_same_as(b)));
    assert!(compare(&mut file, &mut shared)? > 2100);
    compare(&mut back, &mut shared)?;

    // Its counters go on where the file's stood.
    shared.write(|tables| add_key(tables, "new", KeyState::Pending))?;
    file.read(|source| shared.write(|target| target.fill_from(source)))?;
    server.sql("UPDATE meters SET serial = 'x' WHERE ap_title = '2.2100'");
    let error = compare(&mut file, &mut shared).unwrap_err();
    assert_eq!(error.to_string(), "the copy of the table meters differs");

    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name";
    let mut left_out = file.read(|tables| tables.rows(sql, [], |row| row.get::<String>(0)))?;
    left_out.retain(|table| !transfer::TABLES.contains(&table.as_str()));
    assert_eq!(
        left_out,
        [
            "assigned_meters",
            "assignment",
            "history",
            "meter_counts",
            "meter_total",
            "sqlite_sequence",
            "trust_totals"
        ]
    );
    Ok(())
}
