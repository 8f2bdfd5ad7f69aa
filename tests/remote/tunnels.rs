//! Tunnels that are managed at the hub.

mod behind_firewall;

use std::io;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::cluster::Cluster;
use crate::support::foreign::{Connection, udp_client};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::tunnel::{
    MODES, assert_refused, assert_reset, client, echo, echo_server, finish,
};
use crate::support::{LOCALHOST, eventually, free_address};

const FROM_DEVICE: &str = "--from-device";

impl Node {
    fn run_line(&self, line: &str) -> Finished {
        self.run(&Vec::from_iter(line.split_whitespace()))
    }

    /// `rest` follows `--device`.
    pub fn try_tunnel(&self, name: &str, rest: &str) -> Finished {
        self.run_line(&format!("tunnel add {name} --device {rest}"))
    }

    /// Adds a tunnel that the gateway agrees to, and returns where it listens.
    #[track_caller]
    pub fn add_tunnel(
        &self,
        name: &str,
        scheme: &str,
        target: SocketAddr,
        options: &str,
    ) -> SocketAddr {
        let listen = free_address(LOCALHOST);
        let way = format!("--listen {scheme}://{listen} --target {scheme}://{target}");
        let added = self.try_tunnel(name, &format!("{DEVICE} {way} {options}"));
        added.success();
        assert!(!added.stderr.contains("warning"), "{added:?}");
        listen
    }

    fn tunnel(&self, name: &str) -> Value {
        let all = self.json(&["tunnel", "list"]);
        let mut all = all.as_array().unwrap().iter();
        all.find(|it| it["name"] == name).unwrap().clone()
    }

    /// The newest first.
    fn connections(&self, tunnel: &str) -> Value {
        self.json(&["tunnel", "connections", tunnel])
    }
}

/// A client whose connection has reached an echo server.
#[track_caller]
fn open(address: SocketAddr) -> TcpStream {
    let mut client = client(address);
    echo(&mut client).unwrap();
    client
}

/// On a busy machine a datagram may be late, and so is sent again.
fn pass_datagram(send: impl Fn() -> io::Result<usize>, to: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    to.set_read_timeout(Some(Duration::from_secs(2))).unwrap();
    eventually("a datagram", || {
        send().unwrap();
        let mut buffer = vec![0; 65_536];
        let (len, from) = to.recv_from(&mut buffer).ok()?;
        Some((buffer[..len].to_vec(), from))
    })
}

#[test]
fn tcp_and_udp_pass_both_ways_in_both_modes_and_each_connection_is_recorded() {
    let (mut pair, server) = (Pair::on_sqlite().start(), echo_server());
    let hub = &pair.hub;
    for (mode, direction) in MODES.iter().flat_map(|it| [(it, ""), (it, FROM_DEVICE)]) {
        let (name, options) = (
            format!("{mode}{direction}"),
            format!("--mode {mode} {direction}"),
        );
        let stream = open(hub.add_tunnel(&name, "tcp", server.address, &options));
        let source = stream.local_addr().unwrap().to_string();
        assert_eq!(finish(stream).unwrap(), b"");
        let record = eventually("the connection's end", || {
            Some(hub.connections(&name)[0].take()).filter(|it| it["is_open"] == false)
        });
        let fields = [
            "device",
            "source",
            "client_bytes",
            "target_bytes",
            "failure",
        ];
        assert_eq!(
            json!(fields.map(|it| &record[it])),
            json!([DEVICE, source, 4, 4, null])
        );

        let (name, target) = (format!("udp-{name}"), free_address(LOCALHOST));
        let pmu = UdpSocket::bind(target).unwrap();
        let collector = udp_client(hub.add_tunnel(&name, "udp", target, &options));
        let (request, from) = pass_datagram(|| collector.send(b"start"), &pmu);
        let (frame, _) = pass_datagram(|| pmu.send_to(&[7; 9000], from), &collector);
        assert_eq!((request, frame), (b"start".into(), vec![7; 9000]));
    }

    // The hub stores the counts of open connections when it stops, but cannot when it is killed.
    let address = hub.add_tunnel("rtu", "tcp", server.address, "");
    let mut stream = open(address);
    assert_eq!(hub.connections("rtu")[0]["is_open"], true);
    let listed = hub.tunnel("rtu");
    let fields = ["mode", "direction", "state", "connections"].map(|it| &listed[it]);
    assert_eq!(
        json!(fields),
        json!(["authenticated", "to-device", "ready", 1])
    );
    echo(&mut stream).unwrap();
    hub.signal(rustix::process::Signal::TERM);
    pair.hub.wait_for_exit();
    assert_reset(stream);
    assert_eq!(pair.hub.connections("rtu")[0]["client_bytes"], 8);
    assert_eq!(pair.hub.tunnel("rtu")["state"], "unknown");
    let age = "UPDATE tunnel_connections SET started_at = started_at - 91 * 86400 * 1000000
               WHERE tunnel = 'deniable'";
    pair.hub.sqlite().execute(age, []).unwrap();

    pair.hub.start();
    let _lost = eventually("the tunnel", || {
        let mut stream = Connection::new(TcpStream::connect(address).ok()?).0;
        echo(&mut stream).ok().map(|()| stream)
    });
    assert_eq!(pair.hub.connections("rtu")[0]["is_open"], true);
    let kept = ["deniable", "authenticated"].map(|it| pair.hub.connections(it)[0].is_object());
    assert_eq!(kept, [false, true]);
    pair.hub.kill();
    pair.hub.start();
    let record = &pair.hub.connections("rtu")[0];
    assert_eq!(record["is_open"], false);
    assert!(
        record["failure"]
            .as_str()
            .unwrap()
            .contains("the hub was lost")
    );
}

#[test]
fn removal_the_policy_a_meter_and_revocation_each_reset_open_connections() {
    let (pair, server) = (Pair::direct("tcp", &[]).start(), echo_server());
    let hub = &pair.hub;
    let add = |name: &str, options: &str| {
        let address = hub.add_tunnel(name, "tcp", server.address, options);
        (address, open(address))
    };
    let signed = [add("in", ""), add("out", FROM_DEVICE)];

    for direction in ["", FROM_DEVICE] {
        let (address, stream) = add("gone", direction);
        hub.run_line("tunnel remove gone").success();
        assert_reset(stream);
        // Its port is free for another at once.
        let way = format!("--listen tcp://{address} --target tcp://{}", server.address);
        hub.try_tunnel("again", &format!("{DEVICE} {way} {direction}"))
            .success();
        open(address);
        hub.run_line("tunnel remove again").success();
    }
    assert_eq!(hub.connections("gone").as_array().unwrap().len(), 2);

    let deniable = [
        add("quiet-in", "--mode deniable"),
        add("quiet-out", "--mode deniable --from-device"),
    ];
    hub.add_rule("class = 'tunnel'\naction = 'authenticated'\nobserve = true");
    let report = hub.json(&["policy", "report"]);
    assert_eq!(
        report["tunnels"][0],
        json!({"name": "quiet-in", "device": DEVICE, "rule": 1})
    );
    hub.add_rule("class = 'tunnel'\naction = 'authenticated'");
    for (address, stream) in deniable {
        assert_reset(stream);
        assert_refused(address);
    }
    assert_eq!(hub.tunnel("quiet-in")["state"], "blocked");
    let totals = &hub.ask("overview").unwrap()["tunnel_totals"];
    assert_eq!(json!([totals["ready"], totals["blocked"]]), json!([2, 2]));
    let doctor = hub.run_line("doctor").stdout;
    assert!(doctor.contains("2 managed tunnel(s) are ready"), "{doctor}");

    let other = echo_server();
    let stream = open(hub.add_tunnel("meter", "tcp", other.address, ""));
    hub.add_meter(".123.1", DEVICE, &format!("udp://{}", other.address));
    assert_reset(stream);
    let problem = hub.tunnel("meter")["problem"].to_string();
    assert!(problem.contains("would bypass the policy"), "{problem}");

    let signed = signed.map(|(address, mut stream)| {
        echo(&mut stream).unwrap();
        (address, stream)
    });
    hub.run(&["device", "revoke", DEVICE]).success();
    for (address, stream) in signed {
        assert_reset(stream);
        assert_refused(address);
    }
}

#[test]
fn a_gateway_keeps_to_its_reach_and_says_when_it_cannot_open_a_port() {
    let (wan, server) = (free_address(LOCALHOST), echo_server());
    let reach = ["--reach", "127.0.0.1"];
    let mut pair = Pair::dialling(wan, &format!("tcp://{wan}"), &[], &reach).start();
    let (hub, field) = (&pair.hub, &pair.field);
    assert!(
        field
            .run_line("status")
            .success()
            .contains("Reach        127.0.0.1/32")
    );

    let (free, busy) = (free_address(LOCALHOST), echo_server());
    let (inside, taken) = (server.address, busy.address);
    let outside = free_address([127, 0, 0, 2].into());
    for (listen, target, options, refusal) in [
        (
            free,
            outside,
            "",
            "is outside the gateway's reach (127.0.0.1/32)",
        ),
        (
            free,
            inside,
            "--from-device --allow 127.0.0.0/8",
            "its clients are outside",
        ),
        (free, field.lan, "", "is one of the gateway's own ports"),
        (
            field.lan,
            inside,
            FROM_DEVICE,
            "is one of the gateway's own ports",
        ),
        (
            taken,
            inside,
            FROM_DEVICE,
            "\"pole-7\" refuses: cannot listen",
        ),
    ] {
        let rest = format!("{DEVICE} --listen tcp://{listen} --target tcp://{target} {options}");
        hub.try_tunnel("refused", &rest).assert_fails(1, refusal);
    }
    assert_eq!(hub.json(&["tunnel", "list"]), json!([]));

    let inward = hub.add_tunnel("in", "tcp", inside, "");
    let outward = hub.add_tunnel("out", "tcp", inside, FROM_DEVICE);
    let streams = [inward, outward].map(open);
    let set_reach = |from: &str, to: &str| {
        let line = |network| format!("reach = [\"{network}/32\"]");
        field.edit_config(|config| config.replace(&line(from), &line(to)));
        field.run_line("config reload").success();
    };
    set_reach("127.0.0.1", "127.0.0.2");
    streams.into_iter().for_each(assert_reset);
    assert_refused(inward);
    let failure = hub.connections("in")[0]["failure"].to_string();
    assert!(
        failure.contains("outside the gateway's reach (127.0.0.2/32)"),
        "{failure}"
    );
    field.wait_until("the port", |status| {
        let tunnels = status["tunnels"].as_array().unwrap();
        tunnels.iter().all(|it| it["problem"].is_null())
    });
    assert_refused(outward);
    set_reach("127.0.0.2", "127.0.0.1");
    open(inward);

    pair.field.kill();
    eventually("the link's end", || {
        (pair.hub.tunnel("in")["state"] == "down").then_some(())
    });
    let rest = format!("{DEVICE} --listen tcp://{taken} --target tcp://{inside} --from-device");
    let added = pair.hub.try_tunnel("late", &rest);
    added.assert_fails(0, "the tunnel is unchecked");
    pair.field.start();
    pair.field
        .wait_for_alarm(&format!("cannot listen at tcp://{taken}"));
    let wait_for_state = |state: &str| {
        eventually(state, || {
            (pair.hub.tunnel("late")["state"] == state).then_some(())
        });
    };
    wait_for_state("blocked");
    assert_eq!(pair.hub.tunnel("out")["state"], "ready");
    drop(busy);
    wait_for_state("ready");
    eventually("the alarm's end", || {
        (!pair.field.has_alarm("cannot listen")).then_some(())
    });
    open(taken);
}

#[test]
fn a_stopped_hub_refuses_each_mistake_and_a_spare_takes_the_tunnels_over() {
    let (Pair { hub, wan, .. }, busy) = (Pair::direct("tcp", &[]), echo_server());
    let [used, free, rtu, meter] = [(); 4].map(|()| free_address(LOCALHOST));
    let (lan, busy, port) = (hub.lan, busy.address, free.port());
    hub.add_meter(".123.1", DEVICE, &format!("udp://{meter}"));
    hub.add_rule("class = 'tunnel'\naction = 'authenticated'");
    let way = |listen, target| format!("{DEVICE} --listen tcp://{listen} --target tcp://{target}");
    let added = hub.try_tunnel("rtu", &way(used, rtu));
    added.assert_fails(
        0,
        "unchecked, since the gateway could not be asked: the node is not running",
    );

    let anywhere = SocketAddr::from(([0, 0, 0, 0], port));
    hub.try_tunnel("rtu", &way(free, rtu))
        .assert_fails(1, "there is a tunnel \"rtu\" already");
    for (rest, refusal) in [
        (
            way(free, rtu).replace(DEVICE, "nobody"),
            "there is no device",
        ),
        (
            way(free, rtu).replacen("tcp", "udp", 1),
            "on TCP or on UDP at both ends",
        ),
        (way(anywhere, rtu), "add --allow CIDR"),
        (way(used, rtu), "the tunnel \"rtu\" listens at"),
        (way(wan, rtu), "one of the hub's own ports"),
        (way(busy, rtu), "another program listens"),
        (
            way(free, lan) + " --from-device",
            "which no gateway may use",
        ),
        (
            way(free, rtu) + " --mode deniable",
            "the policy denies deniable tunnels",
        ),
        (way(free, meter), "is the address of the meter"),
    ] {
        hub.try_tunnel("new", &rest).assert_fails(1, refusal);
    }
    let audited = hub.audited("tunnel.add");
    assert_eq!(
        audited.iter().filter(|it| it["refused"] == true).count(),
        10
    );

    hub.add_fresh_device("spare");
    let outward = way(free, rtu) + " --from-device";
    hub.try_tunnel("out", &outward).success();
    hub.try_tunnel("twin", &outward.replace(DEVICE, "spare"))
        .success();
    let replace = format!("device replace {DEVICE} spare");
    hub.run_line(&replace)
        .assert_fails(1, "the tunnel \"twin\" listens at");
    hub.run_line("tunnel remove twin").success();
    hub.run_line(&replace)
        .assert_fails(0, "2 tunnel(s) have moved too");
    assert_eq!(hub.json(&["tunnel", "list", "--device", DEVICE]), json!([]));
    hub.try_tunnel("new", &way(free, rtu))
        .assert_fails(1, "is revoked");
    hub.run_line("meter remove .123.1").success();
    hub.run_line("device remove spare")
        .assert_fails(1, "still has 2 tunnel(s)");
}

#[test]
fn the_api_and_the_pages_manage_tunnels_and_only_an_admin_makes_the_hub_dial() {
    let (pair, server) = (Pair::direct("tcp", &[]).start(), echo_server());
    let (operator, admin) = (pair.hub.api("operator"), pair.hub.api("admin"));
    let addresses = [(); 3].map(|()| free_address(LOCALHOST));
    let listen = addresses.map(|address| format!("tcp://{address}"));
    let target = format!("tcp://{}", server.address);
    let mut new = json!({"name": "a/1", "device": DEVICE, "listen": listen[0], "target": target});
    let added = operator
        .send("POST", "/api/v1/tunnels", new.clone())
        .expect(201);
    assert_eq!(
        json!([added["is_checked"], added["state"]]),
        json!([true, "ready"])
    );
    let streams = [addresses[0]; 2].map(open);

    (new["name"], new["listen"]) = (json!("b"), json!(listen[1]));
    new["direction"] = json!("from-device");
    operator
        .send("POST", "/api/v1/tunnels", new.clone())
        .expect(403);
    admin.send("POST", "/api/v1/tunnels", new).expect(201);
    let page = operator
        .get("/api/v1/tunnels?limit=1&after=a%2F1")
        .expect(200);
    assert_eq!(
        json!([page["items"][0]["name"], page["next"]]),
        json!(["b", null])
    );
    assert_eq!(
        operator.get("/api/v1/tunnels/a%2F1").expect(200)["connections"],
        2
    );
    let mut after = String::new();
    for stream in streams.iter().rev() {
        let path = format!("/api/v1/tunnel-connections?tunnel=a%2F1&limit=1{after}");
        let page = operator.get(&path).expect(200);
        assert_eq!(
            page["items"][0]["source"],
            stream.local_addr().unwrap().to_string()
        );
        after = format!("&after={}", page["next"].as_str().unwrap_or_default());
    }
    let metrics = operator.get("/metrics").text();
    assert!(
        metrics.contains("amphikey_tunnel_connections 2"),
        "{metrics}"
    );
    operator
        .send("DELETE", "/api/v1/tunnels/a%2F1", json!({}))
        .expect(204);
    operator.get("/api/v1/tunnels/a%2F1").expect(404);

    let browser = Browser::new_user(&pair.hub, "operator");
    let add = |direction| {
        let way = [
            ("listen", &*listen[2]),
            ("target", &target),
            ("direction", direction),
        ];
        let fields = [&[("name", "<c>"), ("device", DEVICE)], &way[..]].concat();
        browser.post("/devices/tunnels/add", &fields).status
    };
    assert_eq!([add("from-device"), add("to-device")], [403, 303]);
    let stream = open(addresses[2]);
    for path in ["", "/connections", "/remove?name=%3Cc%3E"] {
        let page = browser.get(&format!("/devices/tunnels{path}")).text();
        assert!(
            page.contains("&#60;c&#62;") && !page.contains("<c>"),
            "{page}"
        );
    }
    assert_eq!(
        browser
            .post("/devices/tunnels/remove", &[("name", "<c>")])
            .status,
        303
    );
    assert_reset(stream);
}

#[test]
fn a_hub_with_no_link_to_the_gateway_serves_its_tunnel() {
    let (Some(mut cluster), server) = (Cluster::of_three(), echo_server()) else {
        return;
    };
    let mut field = cluster.gateway(DEVICE, "tcp", &[0]);
    field.edit_config(|config| config.replace("learn_hubs = true", "learn_hubs = false"));
    field.start();
    field.wait_until("the assignment", |status| status["healthy"] == true);
    assert_eq!(cluster.wait_for_holders(DEVICE, 1), [0]);

    // These hubs share one machine, so only one gets the port. It must be the last.
    cluster.hubs[1].kill();
    let outward = cluster.hubs[2].add_tunnel("out", "tcp", server.address, FROM_DEVICE);
    open(outward);
    cluster.hubs[0].kill();
    let address = free_address(LOCALHOST);
    let way = format!(
        "{DEVICE} --listen tcp://{address} --target tcp://{}",
        server.address
    );
    cluster.hubs[2].try_tunnel("rtu", &way).success();
    cluster.hubs[..2].iter_mut().for_each(Node::start);
    cluster.wait_for_links();
    assert_eq!(cluster.wait_for_holders(DEVICE, 1), [0]);
    cluster.hubs[1].wait_for_alarm(&format!("cannot listen at tcp://{address}"));

    let stream = open(address);
    assert_eq!(cluster.hubs[2].tunnel("rtu")["connections"], 1);
    assert_eq!(cluster.hubs[2].status().unwrap()["sessions"], json!([]));
    eventually("another hub to show the record", || {
        (cluster.hubs[1].connections("rtu")[0]["is_open"] == true).then_some(())
    });

    cluster.hubs[1].run_line("tunnel remove rtu").success();
    assert_reset(stream);

    // This is what a hub leaves behind that was lost four minutes ago.
    cluster.hubs[2].kill();
    let age = "UPDATE tunnel_connections SET is_open = true, counted_at = counted_at - 240000000";
    cluster.database.sql(age);
    assert_eq!(cluster.hubs[1].connections("rtu")[0]["is_open"], false);
}
