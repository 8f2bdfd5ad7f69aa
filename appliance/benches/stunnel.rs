//! Round trips through a hub and a field gateway, beside those through two stunnels.
//!
//! Both pairs stand between the same client and meter on loopback, and take turns.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const ROUNDS: usize = 20;
const ROUND: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(30);

/// A cleartext read of table 1, from .2 to the meter .123.1.
const REQUEST: &[u8] = b"\x60\x1b\xa2\x04\x80\x02\x7b\x01\xa6\x03\x80\x01\x02\xa8\x03\x02\x01\x01\
    \xbe\x09\x28\x07\x81\x05\x80\x03\x30\x00\x01";
/// Its answer, with four bytes of the table.
const ANSWER: &[u8] = b"\x60\x25\xa2\x03\x80\x01\x02\xa4\x03\x02\x01\x01\xa6\x04\x80\x02\x7b\x01\
    \xa8\x03\x02\x01\x01\xbe\x0e\x28\x0c\x81\x0a\x80\x08\x00\x00\x04\x01\x02\x03\x04\xf6";

/// A scratch folder and the processes that run in it.
struct Rig {
    folder: PathBuf,
    processes: Vec<Child>,
}

impl Rig {
    fn new() -> io::Result<Self> {
        let folder = env::temp_dir().join(format!("amphikey-stunnel-{}", std::process::id()));
        fs::create_dir(&folder)?;
        Ok(Self {
            folder,
            processes: Vec::new(),
        })
    }

    fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).args(args.split(' '));
        command
    }

    fn amphikey(&self, args: &str) -> io::Result<String> {
        let output = self
            .command(env!("CARGO_BIN_EXE_amphikey"), args)
            .output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    }

    fn spawn(&mut self, program: &str, args: &str) -> io::Result<()> {
        let spawned = self.command(program, args).stderr(Stdio::null()).spawn();
        let named = |error| io::Error::other(format!("cannot run {program}: {error}"));
        self.processes.push(spawned.map_err(named)?);
        Ok(())
    }

    fn start_gateways(&mut self, meter: SocketAddr) -> io::Result<SocketAddr> {
        let [wan, lan] = free_addresses()?;
        let any = "127.0.0.1:0";
        self.amphikey(&format!(
            "init hub --dir hub --wan {wan} --lan {lan} --web {any}"
        ))?;
        self.spawn(env!("CARGO_BIN_EXE_amphikey"), "serve --dir hub")?;
        let token = self.amphikey(&format!("token issue pole-7 --dir hub --url tcp://{wan}"))?;
        self.amphikey(&format!(
            "enrol {} --dir field --lan {any} --web {any}",
            token.trim()
        ))?;
        self.amphikey(&format!(
            "meter add .123.1 --dir hub --device pole-7 --address tcp://{meter}"
        ))?;
        self.spawn(env!("CARGO_BIN_EXE_amphikey"), "serve --dir field")?;
        Ok(lan)
    }

    /// The key is shared beforehand. Only the handshake, which is not timed, depends on that.
    fn start_stunnels(&mut self, meter: SocketAddr) -> io::Result<SocketAddr> {
        let [wan, lan] = free_addresses()?;
        fs::write(self.folder.join("psk"), "bench:only-for-this-benchmark\n")?;
        for (client, accept, connect) in [("no", wan, meter), ("yes", lan, wan)] {
            let config = format!(
                "foreground = quiet\nsyslog = no\npid =\n[link]\nclient = {client}\n\
                 accept = {accept}\nconnect = {connect}\nPSKsecrets = psk\nsslVersion = TLSv1.3\n"
            );
            fs::write(self.folder.join(client), config)?;
            self.spawn("stunnel", client)?;
        }
        Ok(lan)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill();
            let _ = process.wait();
        }
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn free_addresses() -> io::Result<[SocketAddr; 2]> {
    let (first, second) = (
        TcpListener::bind("127.0.0.1:0")?,
        TcpListener::bind("127.0.0.1:0")?,
    );
    Ok([first.local_addr()?, second.local_addr()?])
}

fn start_meter() -> io::Result<SocketAddr> {
    fn serve(mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        loop {
            stream.read_exact(&mut [0; REQUEST.len()])?;
            stream.write_all(ANSWER)?;
        }
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(|| serve(stream));
        }
    });
    Ok(address)
}

fn round_trip(stream: &mut TcpStream) -> io::Result<Duration> {
    let (start, mut answer) = (Instant::now(), [0; ANSWER.len()]);
    stream.write_all(REQUEST)?;
    stream.read_exact(&mut answer)?;
    match answer == ANSWER {
        true => Ok(start.elapsed()),
        false => Err(io::Error::other("the answer is not the meter's")),
    }
}

/// A connection through which one answer has come already.
fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let attempt = || {
        let mut stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TIMEOUT / 6))?;
        round_trip(&mut stream).map(|_| stream)
    };
    let deadline = Instant::now() + TIMEOUT;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(100)),
            outcome => return outcome,
        }
    }
}

/// The time of each round trip, with every connection asking again as soon as it is answered.
fn round(streams: &mut [TcpStream]) -> io::Result<Vec<Duration>> {
    let end = Instant::now() + ROUND;
    let ask = move |stream: &mut TcpStream| -> io::Result<Vec<_>> {
        std::iter::from_fn(|| (Instant::now() < end).then(|| round_trip(stream))).collect()
    };
    thread::scope(|scope| {
        let askers: Vec<_> = streams
            .iter_mut()
            .map(|stream| scope.spawn(move || ask(stream)))
            .collect();
        let mut times = Vec::new();
        for asker in askers {
            times.extend(asker.join().expect("nothing in it panics")?);
        }
        Ok(times)
    })
}

fn compare(pairs: [SocketAddr; 2], connections: usize) -> io::Result<()> {
    let open = |pair| {
        (0..connections)
            .map(|_| connect(pair))
            .collect::<io::Result<Vec<_>>>()
    };
    let mut streams = [open(pairs[0])?, open(pairs[1])?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (streams, times) in streams.iter_mut().zip(&mut times) {
            times.extend(round(streams)?);
        }
    }
    let [(our_rate, our_p99), (their_rate, their_p99)] = times.map(|mut times| {
        times.sort();
        let rate = times.len() as f64 / ROUND.as_secs_f64() / ROUNDS as f64;
        (rate, times[times.len() * 99 / 100].as_secs_f64() * 1e6)
    });
    println!(
        "| {connections} | {our_rate:.0} | {their_rate:.0} | {:.2} | {our_p99:.0} | {their_p99:.0} | {:.2} |",
        our_rate / their_rate,
        our_p99 / their_p99
    );
    Ok(())
}

fn main() -> io::Result<()> {
    let (mut rig, meter) = (Rig::new()?, start_meter()?);
    let pairs = [rig.start_gateways(meter)?, rig.start_stunnels(meter)?];
    println!(
        "| Connections | AmphiKey, a second | stunnel | Ratio | AmphiKey p99, µs | stunnel | Ratio |"
    );
    println!("|---:|---:|---:|---:|---:|---:|---:|");
    [1, 100]
        .into_iter()
        .try_for_each(|connections| compare(pairs, connections))
}
