#!/usr/bin/env python3
"""Measures the CPU time that three hubs spend on a read, at its holder and passed on.

It needs Linux and an empty PostgreSQL database. The nodes run on loopback, in a temporary folder.
"""

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

# A cleartext read of table 1, from .2 to the meter .123.1.
READ = bytes.fromhex("601ba20480027b01a603800102a803020101be09280781058003300001")
SIGNED = 'version = 1\n[[rule]]\nclass = "telemetry"\naction = "authenticated"\n'
HUBS = ["hub-a", "hub-b", "hub-c"]


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Cluster:
    def __init__(self, binary: Path, database: str, stack: ExitStack) -> None:
        self.binary, self.stack = binary, stack
        self.root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.lans = {hub: free_address() for hub in HUBS}
        self.pids: list[int] = []

        origin = f"--database {database}"
        for hub, lan in self.lans.items():
            ports = f"--wan {free_address()} --cluster {free_address()} --lan {lan}"
            self.run(hub, f"init hub {origin} --name {hub} {ports} --web 127.0.0.1:0")
            if hub == HUBS[0]:
                self.run(hub, "cluster invite --out invitation.pem")
                origin = "--join invitation.pem"
            self.pids.append(self.start(hub, "serve"))

        token, meter = self.run(HUBS[0], "token issue pole-7").strip(), free_address()
        self.run("field", f"enrol {token} --lan 127.0.0.1:0 --web 127.0.0.1:0")
        self.run(HUBS[0], f"meter add .123.1 --device pole-7 --address tcp://{meter}")
        self.start("field", f"simulate --listen {meter} --ap-title .123.1")
        self.start("field", "serve")

    def command(self, node: str, args: str) -> list[str]:
        return [str(self.binary), *args.split(), "--dir", node]

    def run(self, node: str, args: str) -> str:
        return subprocess.check_output(
            self.command(node, args),
            cwd=self.root,
            env={**os.environ, "AMPHIKEY_PASSPHRASE": "only for this measurement"},
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def start(self, node: str, args: str) -> int:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            self.command(node, args), cwd=self.root, stdout=quiet, stderr=quiet
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process.pid

    def holder_and_other(self) -> tuple[str, str]:
        for _ in range(60):
            time.sleep(1)
            held_by = json.loads(self.run(HUBS[0], "device show pole-7 --json"))
            if len(held_by := held_by.get("held_by", [])) == 2:
                return held_by[0], next(hub for hub in HUBS if hub not in held_by)
        raise SystemExit("the gateway is not held by two hubs")

    def cpu(self) -> float:
        threads = (t for pid in self.pids for t in Path(f"/proc/{pid}/task").iterdir())
        return sum(int((t / "schedstat").read_text().split()[0]) for t in threads) / 1e9

    def idle_share(self) -> float:
        before = self.cpu()
        time.sleep(3)
        return (self.cpu() - before) / 3

    def cost(self, hub: str, reads: int, pause: float, idle_share: float) -> float:
        """The microseconds of all hubs for each read, less what they use when idle."""
        host, port = self.lans[hub].split(":")
        with socket.create_connection((host, int(port)), timeout=30) as head_end:

            def read() -> None:
                head_end.sendall(READ)
                # An error is shorter than the table.
                assert len(head_end.recv(4096)) > 50, "a read has failed"
                time.sleep(pause)

            read()
            start, before = time.monotonic(), self.cpu()
            for _ in range(reads):
                read()
            idle = idle_share * (time.monotonic() - start)
            return (self.cpu() - before - idle) / reads * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("database", help="a postgres:// URL")
    args = parser.parse_args()

    with ExitStack() as stack:
        cluster = Cluster(args.binary.resolve(), args.database, stack)
        holder, other = cluster.holder_and_other()
        idle = cluster.idle_share()
        print(f"Three idle hubs: {idle:.2%} of a core")
        for way, hub in [("at its holder", holder), ("passed on", other)]:
            print(f"A Deniable read {way}: {cluster.cost(hub, 10_000, 0, idle):.0f} µs")

        (cluster.root / "signed.toml").write_text(SIGNED)
        cluster.run(holder, "policy import signed.toml")
        time.sleep(2)
        # Far enough apart that no two share a receipt.
        lone = cluster.cost(holder, 12, 1.2, idle)
        print(f"A lone Authenticated read at its holder: {lone:.0f} µs")


if __name__ == "__main__":
    main()
