//! reqwest, OpenSSL and curl against one axum service.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use amphikey_rustls::{Acceptor, Listener, Remote};
use amphikey_testkit::{openssl_3_5, program};
use axum::extract::ConnectInfo;
use axum::{Router, routing};
use rcgen::{
    CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ML_DSA_65, SignatureAlgorithm,
};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::support::{MODES, Node, log};

const STANDARD_GREETING: &str = "hello, standard client";
const SECRET: &str = "4217 Wh";

async fn bind(acceptor: Acceptor) -> Listener {
    Listener::new(TcpListener::bind("127.0.0.1:0").await.unwrap(), acceptor)
}

fn greeting() -> Router {
    let greet = async |ConnectInfo(remote): ConnectInfo<Remote>| match remote.peer {
        Some(peer) => format!("hello, {peer}"),
        None => STANDARD_GREETING.to_owned(),
    };
    Router::new().route("/", routing::get(greet))
}

fn serve(listener: Listener) -> u16 {
    let app = greeting().route("/private", routing::get(async || SECRET));
    let port = listener.local_addr().unwrap().port();
    let service = app.into_make_service_with_connect_info::<Remote>();
    tokio::spawn(axum::serve(listener, service).into_future());
    port
}

/// The ports of one hub, and a folder with its `certificate.pem` for standard TLS.
struct Ports {
    /// Its greeting is open to standard clients.
    mixed: u16,
    /// It speaks standard TLS, but opens no route to it.
    closed: u16,
    strict: u16,
    folder: TempDir,
}

impl Ports {
    async fn open(hub: &Node, algorithm: &'static SignatureAlgorithm) -> Self {
        let key = KeyPair::generate_for(algorithm).unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let certificate = params.self_signed(&key).unwrap();
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("certificate.pem"), certificate.pem()).unwrap();
        fs::write(folder.path().join("request"), "GET / HTTP/1.0\r\n\r\n").unwrap();

        let standard = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key.into())
            .unwrap();
        let strict = Acceptor::new(&hub.endpoint);
        let mixed = strict.clone().with_standard_tls(Arc::new(standard));
        Self {
            mixed: serve(bind(mixed.clone()).await.with_standard_routes(greeting())),
            closed: serve(bind(mixed).await),
            strict: serve(bind(strict).await),
            folder,
        }
    }

    /// Whether the program succeeded, and all that it printed.
    async fn run(&self, program: &Path, arguments: String) -> (bool, String) {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.folder);
        command.stdin(File::open(self.folder.path().join("request")).unwrap());
        let output = tokio::task::spawn_blocking(move || command.output());
        let output = output.await.unwrap().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (output.status.success(), text)
    }

    /// Returns what the program printed at the mixed port.
    async fn assert_only_mixed_serves(
        &self,
        program: &Path,
        arguments: fn(u16) -> String,
    ) -> String {
        log::take();
        let (succeeded, served) = self.run(program, arguments(self.mixed)).await;
        assert!(succeeded && served.contains(STANDARD_GREETING), "{served}");
        assert!(log::take().contains("accepted a standard TLS client"));

        let (succeeded, refused) = self.run(program, arguments(self.strict)).await;
        assert!(
            !succeeded && refused.contains("alert handshake failure"),
            "{refused}"
        );
        let log = log::take();
        assert!(
            log.contains("offers no AmphiKey group") && log.contains("127.0.0.1:"),
            "{log}"
        );
        served
    }
}

#[tokio::test]
async fn reqwest_is_known_by_name_on_both_ports() {
    let (hub, device) = Node::pair();
    let ports = Ports::open(&hub, &PKCS_ML_DSA_65).await;
    for mode in MODES {
        let builder = reqwest::Client::builder().no_proxy();
        let client = builder
            .tls_backend_preconfigured(device.client(mode, &hub))
            .build()
            .unwrap();
        for port in [ports.mixed, ports.strict] {
            let response = client
                .get(format!("https://127.0.0.1:{port}/"))
                .send()
                .await
                .unwrap();
            let expected = format!("hello, {} ({mode})", device.name());
            assert_eq!(response.text().await.unwrap(), expected);
        }
    }
}

#[tokio::test]
async fn openssl_reaches_only_the_mixed_port_by_standard_hybrid_tls() {
    let Some(openssl) = openssl_3_5() else { return };
    let ports = Ports::open(&Node::pair().0, &PKCS_ML_DSA_65).await;
    let arguments = |port| {
        format!(
            "s_client -connect 127.0.0.1:{port} -groups X25519MLKEM768 -CAfile certificate.pem \
             -verify_return_error -ign_eof"
        )
    };
    let served = ports.assert_only_mixed_serves(&openssl, arguments).await;
    for fact in [
        "group: X25519MLKEM768",
        "signature type: mldsa65",
        "Verification: OK",
    ] {
        assert!(served.contains(fact), "{fact} is not in {served}");
    }
}

#[tokio::test]
async fn curl_reaches_only_the_mixed_port() {
    let Some(curl) = program("curl") else { return };
    let ports = Ports::open(&Node::pair().0, &PKCS_ECDSA_P256_SHA256).await;
    let arguments = |port| {
        format!(
            "-q -sS --noproxy * --max-time 60 --cacert certificate.pem https://127.0.0.1:{port}/"
        )
    };
    ports.assert_only_mixed_serves(&curl, arguments).await;
}

#[tokio::test]
async fn curl_reaches_only_the_routes_that_say_so() {
    let Some(curl) = program("curl") else { return };
    let ports = Ports::open(&Node::pair().0, &PKCS_ECDSA_P256_SHA256).await;
    for (port, path, status) in [
        (ports.closed, "/", 403),
        (ports.closed, "/private", 403),
        (ports.mixed, "/private", 404),
        (ports.mixed, "/", 200),
    ] {
        let arguments = format!(
            "-q -isS --noproxy * --max-time 60 --cacert certificate.pem \
             https://127.0.0.1:{port}{path}"
        );
        let (_, answer) = ports.run(&curl, arguments).await;
        let has_status = answer.starts_with(&format!("HTTP/1.1 {status}"));
        assert!(has_status && !answer.contains(SECRET), "{path}: {answer}");
    }
}

#[tokio::test]
async fn a_revoked_peer_is_not_served_on_its_pooled_connection() {
    for mode in MODES {
        let (hub, device) = Node::pair();
        let port = serve(bind(Acceptor::new(&hub.endpoint)).await);
        let builder = reqwest::Client::builder().no_proxy();
        let builder = builder.tls_backend_preconfigured(device.client(mode, &hub));
        let (client, url) = (
            builder.build().unwrap(),
            format!("https://127.0.0.1:{port}/private"),
        );
        let fetch = async || client.get(&url).send().await?.text().await;

        assert_eq!(fetch().await.unwrap(), SECRET);
        hub.peers.revoke(device.name());
        fetch().await.unwrap_err();
    }
}
