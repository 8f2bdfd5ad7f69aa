//! A gateway whose only way out is an HTTP proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use crate::support::foreign::{Listener, Peer};
use crate::support::node::{DEVICE, Node, any_web_port};
use crate::support::tunnel::{End, client, echo, echo_server};
use crate::support::{LOCALHOST, apdu, contains, eventually, free_address};

const LOGIN: &str = "gateway:open-sesame";
const ENCODED: &str = "Z2F0ZXdheTpvcGVuLXNlc2FtZQ==";

/// Only this proxy knows that `hub.invalid` is loopback. Returns what it was asked for.
fn site_proxy() -> (Listener, Arc<Mutex<Vec<String>>>) {
    let targets = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&targets);
    let listener = Listener::start(LOCALHOST, move |mut client| {
        let lines = BufReader::new(&client).lines().map_while(Result::ok);
        let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let Some(target) = lines.first().and_then(|line| line.split(' ').nth(1)) else {
            return;
        };
        noted.lock().unwrap().push(target.into());
        let port = target
            .strip_prefix("hub.invalid:")
            .map(|it| it.parse().unwrap());
        let server = port.and_then(|port| TcpStream::connect((LOCALHOST, port)).ok());
        let is_known = lines.contains(&format!("Proxy-Authorization: Basic {ENCODED}"));
        let (Some(server), true) = (server, is_known) else {
            let status = if is_known { 403 } else { 407 };
            return drop(write!(client, "HTTP/1.1 {status} {lines:?}\r\n\r\n"));
        };
        let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
        let pass = |mut from: &TcpStream, mut to: &TcpStream| {
            let _ = io::copy(&mut from, &mut to);
            let _ = to.shutdown(Shutdown::Both);
        };
        thread::scope(|scope| {
            scope.spawn(|| pass(&client, &server));
            pass(&server, &client);
        });
    });
    (listener, targets)
}

fn behind(address: SocketAddr) -> String {
    format!("hub.invalid:{}", address.port())
}

#[test]
fn a_gateway_enrols_links_and_tunnels_through_its_proxy_and_doctor_names_it() {
    let (proxy, targets) = site_proxy();
    let (wan, url) = (free_address(LOCALHOST), format!("http://{}", proxy.address));
    let [udp, tcp] = ["udp", "tcp"].map(|scheme| format!("{scheme}://{}", behind(wan)));
    let mut hub = Node::hub(wan, &["--public-url", &udp, "--public-url", &tcp]);
    hub.start();
    let token = hub
        .run(&["token", "issue", DEVICE])
        .success()
        .trim()
        .to_owned();

    let mut field = Node::empty(LOCALHOST);
    let (lan, login) = (
        field.lan.to_string(),
        hub.file("login", format!("{LOGIN}\r\n")),
    );
    let enrol = |options: &[&str]| {
        field.run(
            &[
                &["enrol", &token, "--lan", &lan],
                any_web_port(&[]),
                options,
            ]
            .concat(),
        )
    };
    enrol(&["--proxy", &url, "--hub", &udp]).assert_fails(1, "a proxy carries only TCP");
    enrol(&["--proxy", &url]).assert_fails(1, "wants a login (407)");
    let in_url = enrol(&["--proxy", &format!("http://{LOGIN}@{}", proxy.address)]);
    in_url.assert_fails(2, "--proxy-login");
    enrol(&["--proxy", &url, "--proxy-login", &login]).success();

    let meter = Peer::obliging();
    hub.add_meter(".123.1", DEVICE, &meter.url());
    field.start();
    field.wait_for_log("has sent 1 meter(s)");
    assert_eq!(hub.connect().code(&apdu::command(1)), 0);

    hub.add_rule("class = 'tunnel'\naction = 'authenticated'");
    let server = echo_server();
    let serving = End::serve_device(&hub, server.address, "authenticated");
    let to = behind(serving.address);
    let connecting = End::start(&field, &format!("connect --to {to} --mode authenticated"));
    eventually("the tunnel", || echo(&mut client(connecting.address)).ok());
    let mut asked = targets.lock().unwrap().clone();
    asked.dedup();
    assert_eq!(asked, [behind(wan), to], "the meter is dialled directly");

    let mut shown = vec![in_url.stderr, field.status().unwrap().to_string()];
    let mut expect = |cause: &str| {
        field.run(&["config", "reload"]).success();
        field.wait_until(cause, |status| {
            status["hub"]["problem"].to_string().contains(cause)
        });
        let report = field.run(&["doctor", ".123.1", "--json"]).stdout;
        assert!(
            report.contains("\"proxy-fails\"") && report.contains(cause),
            "{report}"
        );
        shown.push(report);
    };
    let secret = field.dir.join("proxy.secret");
    assert_eq!(fs::read_to_string(&secret).unwrap(), LOGIN);
    fs::write(&secret, format!("{LOGIN}-2")).unwrap();
    expect("refuses the login (407)");
    let nobody = format!("http://{}", free_address(LOCALHOST));
    field.edit_config(|text| text.replace(&url, &nobody));
    expect(&format!("the proxy {nobody} is unreachable"));

    shown.extend([
        field.log(),
        fs::read_to_string(field.dir.join("amphikey.toml")).unwrap(),
    ]);
    for text in shown {
        let has = |secret: &str| contains(text.as_bytes(), secret.as_bytes());
        assert!(!has("open-sesame") && !has(&ENCODED[..24]), "{text}");
    }
    field.edit_config(|text| text.replace(&tcp, &udp));
    (field.run(&["config", "check"])).assert_fails(1, "a proxy carries only TCP");
}

#[test]
fn a_gateway_links_through_tinyproxy() {
    let Some(tinyproxy) = amphikey_testkit::program("tinyproxy") else {
        return;
    };
    let (wan, address) = (free_address(LOCALHOST), free_address(LOCALHOST));
    let (mut hub, mut proxy) = (Node::hub(wan, &[]), Node::empty(LOCALHOST));
    let settings = format!(
        "Listen 127.0.0.1\nPort {}\nLogLevel Critical\nConnectPort {}\nBasicAuth {}\n",
        address.port(),
        wan.port(),
        LOGIN.replace(':', " ")
    );
    let mut command = std::process::Command::new(tinyproxy);
    command.args(["-d", "-c", &hub.file("tinyproxy.conf", settings)]);
    proxy.spawn(command);
    eventually("the proxy", || TcpStream::connect(address).ok());

    let (url, login) = (format!("http://{address}"), hub.file("login", LOGIN));
    let options = ["--proxy", &url, "--proxy-login", &login];
    let mut field = Node::field(
        LOCALHOST,
        &format!("tcp://{wan}"),
        &hub.key_file(),
        &options,
    );
    let meter = Peer::obliging();
    hub.add_device(DEVICE, &field.key_file());
    hub.add_meter(".123.1", DEVICE, &meter.url());
    hub.start();
    field.start();
    hub.wait_for_a_read();

    // The hub is within reach, and is not dialled directly even so.
    proxy.kill();
    field.wait_for_log(&format!("the proxy {url} is unreachable"));
}
