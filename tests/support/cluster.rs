//! Hubs on one PostgreSQL server, set up through the command line alone.

use std::net::SocketAddr;

use amphikey_testkit::Postgres;
use serde_json::{Value, json};

use super::node::{Node, any_web_port};
use super::passphrase::run_with;
use super::tools::Finished;
use super::{LOCALHOST, eventually, free_address};

pub const PASSPHRASE: &str = "a long way to the next hub";

pub struct Cluster {
    /// Each is named after its place here, by [`name`].
    pub hubs: Vec<Node>,
    pub wans: Vec<SocketAddr>,
    /// Where they dial each other.
    pub ports: Vec<SocketAddr>,
    pub database: Postgres,
    /// The file that all but the first have joined with.
    pub invitation: String,
}

pub fn name(hub: usize) -> String {
    format!("hub-{hub}")
}

fn places(names: &Value) -> Vec<usize> {
    let place = |name: &Value| name.as_str().unwrap()["hub-".len()..].parse().unwrap();
    names.as_array().unwrap().iter().map(place).collect()
}

impl Node {
    /// Returns the path of a new invitation.
    pub fn invite(&self, file: &str) -> String {
        let path = self.file(file, "");
        run_with(self, PASSPHRASE, &["cluster", "invite", "--out", &path]).success();
        path
    }

    pub fn join(&self, invitation: &str, wan: SocketAddr, options: &[&str]) -> Finished {
        let (wan, lan) = (wan.to_string(), self.lan.to_string());
        let init = [
            "init", "hub", "--join", invitation, "--wan", &wan, "--lan", &lan,
        ];
        run_with(
            self,
            PASSPHRASE,
            &[&init, any_web_port(options), options].concat(),
        )
    }

    /// Asks what a command asks of its own hub after a change.
    fn catch_up(&self) {
        assert_eq!(self.ask("catch-up"), Some(Value::Null));
    }

    /// The state of each hub, as this one sees it. Empty if it does not answer.
    pub fn hub_states(&self) -> Vec<String> {
        let status = self.ask("cluster").unwrap_or_default();
        let hubs = status["hubs"].as_array().into_iter().flatten();
        hubs.map(|hub| hub["state"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The places of the hubs that hold a device, as this one sees it.
    pub fn holders(&self, device: &str) -> Vec<usize> {
        places(&self.json(&["device", "show", device])["held_by"])
    }
}

impl Cluster {
    /// Not started yet. `options` are for the first hub. `None` means that the test skips.
    pub fn new(size: usize, options: &[&str]) -> Option<Self> {
        let database = Postgres::start()?;
        let addresses = || Vec::from_iter((0..size).map(|_| free_address(LOCALHOST)));
        let (wans, ports) = (addresses(), addresses());
        let (url, port) = (database.url(), ports[0].to_string());
        let own = ["--database", &url, "--name", &name(0), "--cluster", &port];
        let mut hubs = vec![Node::hub(wans[0], &[&own, options].concat())];
        // The invitation takes this to the others.
        hubs[0].set_limits("session_wait_seconds = 60");
        let invitation = hubs[0].invite("invitation.pem");
        for place in 1..size {
            let hub = Node::empty(LOCALHOST);
            let own = [
                "--name",
                &name(place),
                "--cluster",
                &ports[place].to_string(),
            ];
            hub.join(&invitation, wans[place], &own).success();
            hubs.push(hub);
        }
        Some(Self {
            hubs,
            wans,
            ports,
            database,
            invitation,
        })
    }

    /// Three hubs that run, and have their links.
    pub fn of_three() -> Option<Self> {
        Self::new(3, &[]).map(Self::start)
    }

    pub fn start(mut self) -> Self {
        self.hubs.iter_mut().for_each(Node::start);
        self.wait_for_links();
        self
    }

    #[track_caller]
    pub fn wait_for_links(&self) {
        let ready = vec!["ready"; self.hubs.len()];
        for hub in &self.hubs {
            eventually("the links between hubs", || {
                (hub.hub_states() == ready).then_some(())
            });
        }
    }

    fn running(&self) -> impl Iterator<Item = &Node> {
        self.hubs.iter().filter(|hub| hub.process.is_some())
    }

    /// Puts all changes so far in force on every running hub. A command waits only for its own.
    pub fn catch_up(&self) {
        self.running().for_each(Node::catch_up);
    }

    /// Adds a meter on every hub at once.
    pub fn add_meter(&self, ap_title: &str, device: &str, url: &str) {
        self.hubs[0].add_meter(ap_title, device, url);
        self.catch_up();
    }

    /// Freezes a hub between two transactions, so that it keeps no lock in the database.
    #[track_caller]
    pub fn freeze(&self, hub: usize) {
        let busy =
            "SELECT pid FROM pg_stat_activity WHERE usename = 'amphikey' AND state <> 'idle'";
        eventually("a moment with no transaction", || {
            self.hubs[hub].freeze();
            let is_clear = self.database.sql(busy).is_empty();
            if !is_clear {
                self.hubs[hub].thaw();
            }
            is_clear.then_some(())
        });
    }

    /// A field gateway that is trusted as `device`, and has the addresses of these hubs over
    /// `scheme`. It is not started yet.
    pub fn gateway(&self, device: &str, scheme: &str, hubs: &[usize]) -> Node {
        let urls = Vec::from_iter(
            hubs.iter()
                .map(|hub| format!("{scheme}://{}", self.wans[*hub])),
        );
        let more = Vec::from_iter(urls[1..].iter().flat_map(|url| ["--hub", url]));
        let field = Node::field(LOCALHOST, &urls[0], &self.hubs[0].key_file(), &more);
        self.hubs[0].add_device(device, &field.key_file());
        self.catch_up();
        field
    }

    /// Waits until all running hubs agree that so many hold a device, and returns their places.
    #[track_caller]
    pub fn wait_for_holders(&self, device: &str, count: usize) -> Vec<usize> {
        let view = |hub: &Node| {
            let links = hub.ask(json!({ "links": [device] }))?;
            Some(places(&links[0]["held_by"]))
        };
        eventually("the hubs to agree on who holds a device", || {
            let views: Vec<_> = self.running().map(view).collect::<Option<_>>()?;
            let first = views.first().filter(|holders| holders.len() == count)?;
            views
                .iter()
                .all(|view| view == first)
                .then(|| first.clone())
        })
    }
}
