//! A hub, a gateway that drops inbound connections, and a substation behind it, each in a network
//! namespace of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use amphikey_testkit::{program, skip};
use serde_json::Value;

use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, free_address};

const SCRIPT: &str = include_str!("substation.py");
const HUB: &str = "198.51.100.1";
const GATEWAY: &str = "198.51.100.2";
const SUBSTATION: &str = "192.0.2.20";

/// The counters see whole IP packets, of the connections for streams and of the link alike.
const FIREWALL: &str = "table ip firewall {
    counter wan {}
    chain inbound {
        type filter hook input priority 0
        iifname wan tcp flags & (syn | ack) == syn drop
        iifname wan meta l4proto != tcp drop
        iifname wan counter name wan
    }
    chain outbound {
        type filter hook output priority 0
        oifname wan counter name wan
    }
}";
/// IPv4, and TCP with timestamps.
const HEADERS_LEN: u64 = 52;
const CONNECTIONS: u64 = 10;

/// A process that prints a line when it is ready, and ends with its standard input.
struct Resident(Child);

impl Resident {
    fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next().expect("it has started").unwrap();
        Self(child)
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Namespace(Resident);

impl Namespace {
    fn new() -> Self {
        let hold = ["--net", "sh", "-c", "ip link set lo up && echo && exec cat"];
        Self(Resident::start(Command::new("unshare").args(hold)))
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command
            .args(["--net", "--target", &self.0.0.id().to_string()])
            .arg(program);
        command
    }

    #[track_caller]
    fn run(&self, program: &str, args: &[&str], input: &str) -> String {
        let finished = Finished::run(self.command(program).args(args), input.as_bytes());
        finished.success().trim().into()
    }

    /// Joins the two with a cable, which has this name at both ends.
    fn join(&self, other: &Self, name: &str, addresses: [&str; 2]) {
        let peer = other.0.0.id();
        let cable = format!("link add {name} type veth peer name {name} netns {peer}\n");
        self.run("ip", &["-batch", "-"], &cable);
        for (end, address) in [self, other].iter().zip(addresses) {
            let up = format!("address add {address}/24 dev {name}\nlink set {name} up\n");
            end.run("ip", &["-batch", "-"], &up);
        }
    }

    fn serve(&self, node: &mut Node) {
        let mut serve = self.command(env!("CARGO_BIN_EXE_amphikey"));
        serve.args(["serve", "--dir"]).arg(&node.dir);
        node.start_as(serve);
    }

    #[track_caller]
    fn python(&self, args: &[&str]) -> String {
        self.run("python3", &[&["-c", SCRIPT], args].concat(), "")
    }

    /// The bytes and the packets that have crossed the gateway's WAN interface.
    fn counted(&self) -> [u64; 2] {
        let listed = self.run("nft", &["--json", "list counter ip firewall wan"], "");
        let listed: Value = serde_json::from_str(&listed).unwrap();
        ["bytes", "packets"].map(|it| listed["nftables"][1]["counter"][it].as_u64().unwrap())
    }
}

fn require_tools() -> Option<()> {
    for name in ["ip", "nft", "nsenter", "python3", "unshare"] {
        program(name)?;
    }
    let works =
        |name, args: &[&str]| Finished::run(Command::new(name).args(args), b"").code == Some(0);
    if !works("unshare", &["--net", "nft", "list", "ruleset"]) {
        return skip("network namespaces with a firewall need root");
    }
    if !works("python3", &["-c", "import pymodbus.simulator"]) {
        return skip("python3 cannot import pymodbus");
    }
    Some(())
}

#[test]
fn modbus_and_a_pmu_stream_cross_it_and_a_new_connection_costs_under_500_bytes() {
    let Some(()) = require_tools() else { return };
    let [office, pole, substation] = [(); 3].map(|()| Namespace::new());
    office.join(&pole, "wan", [HUB, GATEWAY]);
    pole.join(&substation, "lan", ["192.0.2.1", SUBSTATION]);
    pole.run("nft", &["--file", "-"], FIREWALL);
    let _servers = Resident::start(
        substation
            .command("python3")
            .args(["-c", SCRIPT, "serve", SUBSTATION]),
    );

    let wan = free_address(LOCALHOST);
    let (hub, public) = (
        Node::hub_on_sqlite(wan, &[]),
        format!("{HUB}:{}", wan.port()),
    );
    hub.edit_config(|config| config.replace(&wan.to_string(), &public));
    let reach = ["--reach", "192.0.2.0/24"];
    let field = Node::field(
        LOCALHOST,
        &format!("tcp://{public}"),
        &hub.key_file(),
        &reach,
    );
    hub.add_device(DEVICE, &field.key_file());
    let mut pair = Pair { hub, field, wan };
    office.serve(&mut pair.hub);
    pole.serve(&mut pair.field);
    pair.hub.wait_for_sessions(2);
    pair.field
        .wait_until("the assignment", |status| status["healthy"] == true);
    assert_eq!(office.python(&["knock", GATEWAY]), "dropped");

    let add = |name: &str, scheme: &str, port: u16| {
        let target = format!("{SUBSTATION}:{port}").parse().unwrap();
        pair.hub
            .add_tunnel(name, scheme, target, "")
            .port()
            .to_string()
    };
    let (rtu, pmu, idle) = (
        add("rtu", "tcp", 502),
        add("pmu", "udp", 4713),
        add("idle", "tcp", 9),
    );
    assert_eq!(office.python(&["poll", &rtu]), "[10, 1153, 502, 40]");
    office.python(&["connect", &idle, "1"]);

    let before = pole.counted();
    office.python(&["connect", &idle, &CONNECTIONS.to_string()]);
    let after = pole.counted();
    let [bytes, packets] = [0, 1].map(|index| after[index] - before[index]);
    let [cost, payload] = [bytes, bytes - packets * HEADERS_LEN].map(|all| all / CONNECTIONS);
    println!("a connection costs {cost} bytes with IP headers, and {payload} of TCP payload");
    assert!((1..500).contains(&cost), "{cost} bytes");

    assert_eq!(office.python(&["collect", &pmu]), "120 frames in a row");
}
