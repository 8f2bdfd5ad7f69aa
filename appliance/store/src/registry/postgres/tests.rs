use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use amphikey_testkit::Postgres as Server;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::registry::tests::database;
use crate::registry::{Registry, Tables};

fn add_policy(tables: &Tables<'_>) -> anyhow::Result<i64> {
    tables.insert_policy("", "", None)
}

#[track_caller]
fn assert_refused(url: &str, expected: &str) {
    let error = format!("{:#}", Registry::create_in(database(url)).unwrap_err());
    assert!(
        error.contains(expected) && !error.contains(Server::PASSWORD),
        "{error}"
    );
}

#[test]
fn a_database_that_will_not_do_is_refused_and_left_alone() {
    let Some(server) = Server::start() else {
        return;
    };
    let url = server.url();
    assert_refused(&url.replace("@", "x@"), "password authentication failed");
    assert_refused(&format!("{url}x"), "\"amphikeyx\" does not exist");
    server.sql("CREATE DATABASE amphikey1 OWNER amphikey TEMPLATE template0 ENCODING LATIN1");
    assert_refused(&format!("{url}1"), "its encoding is LATIN1");

    let empty = Registry::open_in(database(&url))
        .read(|_| Ok(()))
        .unwrap_err();
    assert!(
        format!("{empty:#}").contains("holds no registry"),
        "{empty:#}"
    );
    server.sql("ALTER DATABASE amphikey OWNER TO postgres");
    assert_refused(&url, "the user must own the database, or a schema");
    server.sql("CREATE SCHEMA amphikey AUTHORIZATION amphikey; CREATE TABLE orders (id INT)");
    assert_refused(&url, "another program's");

    server.sql("DROP TABLE orders");
    Registry::create_in(database(&url))
        .unwrap()
        .write(add_policy)
        .unwrap();
    server.sql("UPDATE amphikey_format SET version = 99");
    Registry::create_in(database(&url)).unwrap();
    server.sql("UPDATE amphikey_format SET oldest_usable = 99");
    assert_refused(&url, "version 99 needs a later release");
    assert_eq!(server.sql("SELECT version FROM amphikey_format"), "99");
}

#[test]
fn tls_is_required_and_verified_as_the_url_says() {
    let Some(mut server) = Server::start() else {
        return;
    };
    assert_refused(
        &format!("{}?sslmode=require", server.url()),
        "does not support TLS",
    );

    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["ours", "theirs"].map(|name| {
        let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(rcgen::DnType::CommonName, name);
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        fs::write(folder.path().join(name), authority.pem()).unwrap();
        authority
    });
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["localhost".into()]).unwrap();
    server.use_tls(
        &params.signed_by(&key, &ours).unwrap().pem(),
        &key.serialize_pem(),
    );

    let plain = server.url();
    let url = |host: &str, mode: &str, roots: &str| {
        let roots = folder.path().join(roots);
        format!(
            "{}?sslmode={mode}&sslrootcert={}",
            plain.replace("127.0.0.1", host),
            roots.display()
        )
    };
    let is_encrypted = |url: &str| {
        let sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
        let mut registry = Registry::create_in(database(url)).unwrap();
        registry
            .read(|tables| tables.number::<bool>(sql, []))
            .unwrap()
    };
    assert!(is_encrypted(&url("localhost", "verify-full", "ours")));
    assert!(is_encrypted(&url("127.0.0.1", "verify-ca", "ours")));
    assert!(is_encrypted(&plain));
    assert!(!is_encrypted(&format!("{plain}?sslmode=disable")));
    let socket = server.socket_folder().display();
    assert!(!is_encrypted(&format!(
        "postgres://amphikey@/amphikey?host={socket}&port={}",
        server.port()
    )));
    assert_refused(
        &url("127.0.0.1", "verify-full", "ours"),
        "not valid for name",
    );
    assert_refused(
        &url("localhost", "require", "theirs"),
        "invalid peer certificate",
    );
    assert_refused(
        &format!("{plain}?sslmode=verify-full"),
        "invalid peer certificate",
    );
    assert_refused(&url("localhost", "verify-full", "missing"), "cannot read");

    server.use_tls(&theirs.pem(), &theirs.key().serialize_pem());
    assert!(is_encrypted(&url("127.0.0.1", "verify-full", "theirs")));
    assert_refused(
        &url("127.0.0.1", "verify-full", "ours"),
        "invalid peer certificate",
    );
}

#[test]
fn a_change_is_announced_and_one_with_a_failed_step_is_not_committed() {
    let Some(server) = Server::start() else {
        return;
    };
    let mut registry = Registry::create_in(database(&server.url())).unwrap();
    let careless = registry.write(|tables| {
        add_policy(tables)?;
        assert!(tables.execute("SELECT 1 / 0", []).is_err());
        tables.must_notify.set(false);
        Ok(())
    });
    assert!(careless.is_err());

    let (notify, heard) = mpsc::channel();
    let listener = database(&server.url());
    let _subscription = listener
        .subscribe(move || notify.send(()).unwrap_or_default())
        .unwrap();
    assert_eq!(registry.write(add_policy).unwrap(), 1);
    heard.recv_timeout(Duration::from_secs(90)).unwrap();
}
