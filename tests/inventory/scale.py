#!/usr/bin/env python3
"""Measures imports of several sizes into a hub that is forwarding, and its lists afterwards.

Everything runs on loopback, in a temporary folder. It needs Linux.
"""

import argparse
import http.client
import json
import os
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

METERS_PER_DEVICE = 9_999
# A cleartext read of table 1, from .2 to the meter .123.1.
READ = bytes.fromhex("601ba20480027b01a603800102a803020101be09280781058003300001")
QUERIES = {
    "list": "meters?limit=50",
    "by ApTitle": "meters?limit=1&search=.7.42",
    "by serial": "meters?limit=50&search=S",
    "by device": "meters?limit=50&device=pole-0",
    "silent": "silent-meters?limit=50",
    "total": "meter-total",
}


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Site:
    """A hub, one live field gateway with a simulated meter, and room for `size` more meters."""

    def __init__(self, binary: Path, size: int, stack: ExitStack) -> None:
        self.binary, self.stack = binary, stack
        self.root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.lan, self.web, wan = free_address(), free_address(), free_address()
        self.run("hub", "init", "hub", "--wan", wan, "--lan", self.lan, "--web", self.web)
        hub_key = self.key_file("hub")
        for n in range(-(-size // METERS_PER_DEVICE)):
            name = f"pole-{n}"
            ports = ["--lan", free_address(), "--web", free_address()]
            self.run(
                name,
                "init",
                "field",
                "--hub",
                f"tcp://{wan}",
                "--hub-key",
                hub_key,
                *ports,
            )
            self.run("hub", "device", "add", name, "--key", self.key_file(name), "--trust")
        meter = free_address()
        self.run(
            "hub",
            "meter",
            "add",
            ".123.1",
            "--device",
            "pole-0",
            "--address",
            f"tcp://{meter}",
        )
        self.token = self.run("hub", "api-token", "create", "scale", "--role", "viewer").strip()

        self.start("pole-0", "simulate", "--listen", meter, "--ap-title", ".123.1")
        self.hub = self.start("hub", "serve")
        self.start("pole-0", "serve")
        for _ in range(120):
            time.sleep(1)
            if self.can_read(".123.1"):
                return
        raise SystemExit("the meter does not answer")

    def command(self, node: str, *args: str) -> list[str]:
        return [str(self.binary), *args, "--dir", str(self.root / node)]

    def run(self, node: str, *args: str) -> str:
        return subprocess.check_output(
            self.command(node, *args), stderr=subprocess.DEVNULL, text=True
        )

    def start(self, node: str, *args: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(self.command(node, *args), stdout=quiet, stderr=quiet)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def key_file(self, node: str) -> str:
        path = self.root / f"{node}.pem"
        path.write_text(self.run(node, "key", "show"))
        return str(path)

    def can_read(self, ap_title: str) -> bool:
        read = self.command("hub", "read", ap_title, "1", "--via", f"tcp://{self.lan}")
        return subprocess.run(read, capture_output=True, check=False).returncode == 0

    def wait_until_in_force(self) -> None:
        """Asks through the control socket, which answers once the hub has every change."""
        for _ in range(100):
            with socket.socket(socket.AF_UNIX) as control:
                control.connect(str(self.root / "hub/control.sock"))
                control.sendall(b'"catch-up"')
                control.shutdown(socket.SHUT_WR)
                if b'"answer"' in control.recv(1024):
                    return
        raise SystemExit("the hub has not caught up")

    def hub_memory(self) -> float:
        status = Path(f"/proc/{self.hub.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def query_time(self, path: str) -> float:
        """The median, in milliseconds."""
        times = []
        connection = http.client.HTTPConnection(self.web)
        for _ in range(31):
            start = time.perf_counter()
            connection.request(
                "GET",
                f"/api/v1/{path}",
                headers={"Authorization": f"Bearer {self.token}"},
            )
            response = connection.getresponse()
            body = response.read()
            times.append(time.perf_counter() - start)
            assert response.status == 200 and json.loads(body).get("items") != [], body
        connection.close()
        return statistics.median(times) * 1000


class HeadEnd(threading.Thread):
    """Reads one meter about 100 times a second, and notes each round trip in milliseconds."""

    def __init__(self, address: str) -> None:
        super().__init__(daemon=True)
        host, port = address.split(":")
        self.connection = socket.create_connection((host, int(port)))
        self.times: list[float] = []
        self.answers: list[int] = []
        self.done = threading.Event()

    def run(self) -> None:
        while not self.done.wait(0.01):
            start = time.perf_counter()
            self.connection.sendall(READ)
            self.answers.append(len(self.connection.recv(4096)))
            self.times.append((time.perf_counter() - start) * 1000)

    def finish(self) -> dict[str, float]:
        self.done.set()
        self.join()
        self.connection.close()
        return {
            "reads meanwhile": len(self.times),
            # An error is shorter than the table.
            "reads that failed": sum(size < max(self.answers) - 8 for size in self.answers),
            "median read, ms": statistics.median(self.times),
            "slowest read, ms": max(self.times),
        }


def write_meters(path: Path, size: int) -> None:
    """ApTitles and serials are each in a scrambled order of their own."""
    with path.open("w") as file:
        file.write("ap_title,device,address,serial\n")
        for row in range(size):
            n = row * 7919 % size
            address = f"tcp://127.{n >> 16 & 255}.{n >> 8 & 255}.{n & 255}:1153"
            file.write(f".7.{n},pole-{n // METERS_PER_DEVICE},{address},S{n * 104729 % size:08}\n")


def measure(binary: Path, size: int) -> dict[str, float]:
    with ExitStack() as stack:
        site = Site(binary, size, stack)
        file = site.root / "meters.csv"
        write_meters(file, size)

        head_end = HeadEnd(site.lan)
        head_end.start()
        time.sleep(1)
        start = time.perf_counter()
        importer = subprocess.Popen(site.command("hub", "meter", "import", str(file)))
        _, status, usage = os.wait4(importer.pid, 0)
        assert status == 0, "the import has failed"
        site.wait_until_in_force()
        return {
            "until in force, s": time.perf_counter() - start,
            "importer's CPU time, s": usage.ru_utime + usage.ru_stime,
            "importer's peak memory, MiB": usage.ru_maxrss / 1024,
            "hub's peak memory, MiB": site.hub_memory(),
            **head_end.finish(),
            **{f"{name}, ms": site.query_time(path) for name, path in QUERIES.items()},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 100_000, 1_000_000])
    args = parser.parse_args()

    results = [measure(args.binary.resolve(), size) for size in args.sizes]
    print("| Meters | " + " | ".join(f"{size:,}" for size in args.sizes) + " |")
    print("|---" * (len(results) + 1) + "|")
    for name in results[0]:
        print(f"| {name} | " + " | ".join(f"{result[name]:,.1f}" for result in results) + " |")


if __name__ == "__main__":
    main()
