//! A database server or a writer that stops without closing its connection.

use std::net::TcpListener;

use amphikey_model::config::database_url::DatabaseUrl;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_store::registry::{Postgres, Registry, Tables};
use amphikey_testkit::Postgres as Server;

fn database(url: &str) -> Postgres {
    let (url, password) = DatabaseUrl::split(url).unwrap();
    Postgres::new(url, move || Ok(password.clone()))
}

fn add_policy(tables: &Tables<'_>) -> anyhow::Result<i64> {
    tables.insert_policy("", "", None)
}

#[test]
fn a_frozen_server_is_given_up_for_the_next_and_a_restart_goes_unnoticed() {
    let Some(mut server) = Server::start() else {
        return;
    };
    let frozen = TcpListener::bind("127.0.0.1:0").unwrap();
    let both = server
        .url()
        .replace('@', &format!("@{},", frozen.local_addr().unwrap()));
    Registry::create_in(database(&both)).unwrap();

    let mut registry = Registry::open_in(database(&server.url()));
    assert_eq!(registry.write(add_policy).unwrap(), 1);
    server.stop();
    server.resume();
    assert_eq!(registry.write(add_policy).unwrap(), 2);

    server.stop();
    let error = Registry::open_in(database(&both))
        .write(add_policy)
        .unwrap_err();
    assert_eq!(
        Refusal::within(&error).unwrap().kind,
        RefusalKind::Unavailable
    );
    assert!(
        error.to_string().contains("no answer within 5 s"),
        "{error}"
    );
}

#[test]
fn a_frozen_writer_loses_its_turn_and_its_change() {
    let Some(server) = Server::start() else {
        return;
    };
    let [mut frozen, mut other] =
        [(); 2].map(|()| Registry::create_in(database(&server.url())).unwrap());
    let lost = frozen.write(|tables| {
        add_policy(tables)?;
        other.write_unlocked(|_| Ok(()))?;
        let error = other.write(add_policy).unwrap_err();
        assert!(error.to_string().contains("has it locked"), "{error}");
        assert_eq!((0..5).find_map(|_| other.write(add_policy).ok()), Some(1));
        Ok(())
    });
    assert!(lost.is_err());
    assert_eq!(frozen.write(add_policy).unwrap(), 2);
}
