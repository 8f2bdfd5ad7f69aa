#!/usr/bin/env python3
"""Measures one stream's speed beside two stunnels, and commands beside a bulk transfer.

usage: sudo tests/remote/benchmark.py BINARY [speed|commands]

It runs in a network namespace of its own, and needs iproute2 and stunnel4.
"""

import contextlib
import fcntl
import os
import queue
import random
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

WAN, LAN, METER, SINK, SOURCE = 1154, 1153, 3153, 4000, 4001
TO_SINK, TO_SOURCE, STUNNEL_IN, STUNNEL_OUT = 5000, 5001, 6000, 6001
ROUNDS, ROUND_SECONDS = 10, 1.0
COMMANDS = 300
BITS_PER_SECOND, ROUND_TRIP_SECONDS = 1_000_000, 0.06
# A modem's buffer is deep: packets wait in it this long before any is dropped.
QUEUE_SECONDS = 2.0
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def background(work: Callable[..., object], *arguments: object) -> None:
    def run() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


def serve(port: int, handle: Callable[[socket.socket], object]) -> None:
    listener = socket.create_server(("127.0.0.1", port))

    def accept() -> None:
        while True:
            background(handle, listener.accept()[0])

    background(accept)


def connect(port: int) -> socket.socket:
    for _ in range(100):
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        time.sleep(0.1)
    sys.exit(f"nothing listens at port {port}")


class Counter:
    """Counts the bytes of every connection that it drains."""

    def __init__(self) -> None:
        self.bytes = 0

    def drain(self, connection: socket.socket) -> None:
        buffer = bytearray(1 << 20)
        while length := connection.recv_into(buffer):
            self.bytes += length


def flood(connection: socket.socket, seconds: float = 3600) -> None:
    block, end = bytes(1 << 20), time.monotonic() + seconds
    while time.monotonic() < end:
        connection.sendall(block)


def start_slow_link() -> str:
    """Returns an address that leads back to this machine, through a modem's queue each way."""
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"modem", TUN_WITHOUT_HEADER))
    subprocess.run(["ip", "address", "add", "192.0.2.1/24", "dev", "modem"], check=True)
    subprocess.run(["ip", "link", "set", "modem", "up"], check=True)
    ways: list[queue.SimpleQueue[tuple[float, bytes]]] = [queue.SimpleQueue() for _ in range(2)]

    def send() -> None:
        free_at = [0.0, 0.0]
        while packet := os.read(device, 2000):
            way, now = int(packet[22:24] == WAN.to_bytes(2)), time.monotonic()
            if packet[0] == 0x45 and free_at[way] - now < QUEUE_SECONDS:
                free_at[way] = max(free_at[way], now) + len(packet) * 8 / BITS_PER_SECOND
                # Swapping the two addresses leaves every checksum right.
                packet = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
                ways[way].put((free_at[way] + ROUND_TRIP_SECONDS / 2, packet))

    def deliver(way: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        while True:
            due, packet = way.get()
            time.sleep(max(0, due - time.monotonic()))
            os.write(device, packet)

    background(send)
    for way in ways:
        background(deliver, way)
    return "192.0.2.2"


def element(tag: int, *parts: bytes) -> bytes:
    return bytes([tag, sum(map(len, parts)), *b"".join(parts)])


def apdu(heading: bytes, number: bytes, service: bytes) -> bytes:
    epsem = element(0x81, bytes([0x80, len(service)]), service)
    return element(0x60, heading, element(0xA8, number), element(0xBE, element(0x28, epsem)))


METER_TITLE, HEAD_END_TITLE = bytes.fromhex("80027b01"), bytes.fromhex("800102")


def answer_commands(connection: socket.socket) -> None:
    while request := connection.recv(200):
        number = request[15:19]
        heading = element(0xA2, HEAD_END_TITLE) + element(0xA4, number)
        connection.sendall(apdu(heading + element(0xA6, METER_TITLE), number, b"\0"))


def time_commands(count: int, numbers: Iterator[int]) -> list[float]:
    """The sorted round trips of writes to a table, in milliseconds."""
    times, heading = [], element(0xA2, METER_TITLE) + element(0xA6, HEAD_END_TITLE)
    with connect(LAN) as connection:
        for _ in range(count):
            number = element(0x02, next(numbers).to_bytes(2))
            start = time.monotonic()
            connection.sendall(apdu(heading, number, bytes.fromhex("400007000105fb")))
            if not connection.recv(200).endswith(b"\x01\x00"):
                sys.exit("a command was refused")
            times.append((time.monotonic() - start) * 1000)
            time.sleep(random.uniform(0.05, 0.15))
    return sorted(times)


class Rig(contextlib.ExitStack):
    """A hub and a gateway in a scratch folder, with a tunnel each to a sink and to a source."""

    def __init__(self, binary: Path, hub: str) -> None:
        super().__init__()
        self.binary, self.folder = binary, Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.run(f"init hub --dir hub --wan 0.0.0.0:{WAN} --lan 127.0.0.1:{LAN} --web 127.0.0.1:0")
        self.spawn(binary, "serve", "--dir", "hub")
        token = self.run(f"token issue pole-7 --dir hub --url tcp://{hub}:{WAN}")
        self.run(f"enrol {token} --dir field --lan 127.0.0.1:0 --web 127.0.0.1:0")
        self.spawn(binary, "serve", "--dir", "field")
        self.run(f"meter add .123.1 --dir hub --device pole-7 --address tcp://127.0.0.1:{METER}")
        time.sleep(5)
        for port, target in [(TO_SINK, SINK), (TO_SOURCE, SOURCE)]:
            urls = f"--listen tcp://127.0.0.1:{port} --target tcp://127.0.0.1:{target}"
            self.run(f"tunnel add {port} --dir hub --device pole-7 {urls}")

    def run(self, line: str) -> str:
        command = [self.binary, *line.split()]
        done = subprocess.run(command, cwd=self.folder, text=True, capture_output=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def spawn(self, *command: str | Path) -> None:
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.kill)

    def start_stunnels(self) -> None:
        (self.folder / "psk").write_text("bench:only-for-this-benchmark\n")
        for client, port, to in [("no", STUNNEL_OUT, SINK), ("yes", STUNNEL_IN, STUNNEL_OUT)]:
            (self.folder / client).write_text(
                f"foreground = quiet\nsyslog = no\npid =\n[link]\nclient = {client}\n"
                f"accept = 127.0.0.1:{port}\nconnect = 127.0.0.1:{to}\n"
                "PSKsecrets = psk\nsslVersion = TLSv1.3\n"
            )
            self.spawn("stunnel", client)
            connect(port).close()


def compare_speed(binary: Path, counter: Counter) -> None:
    with Rig(binary, "127.0.0.1") as rig:
        rig.start_stunnels()
        connections, rates = [connect(TO_SINK), connect(STUNNEL_IN)], [0.0, 0.0]
        for turn in range(-2, 2 * ROUNDS):
            before, start = counter.bytes, time.monotonic()
            flood(connections[turn % 2], ROUND_SECONDS)
            if turn >= 0:
                rates[turn % 2] += (counter.bytes - before) / (time.monotonic() - start) / ROUNDS
            time.sleep(0.1)
    print("| One stream, MB/s | stunnel | Ratio |\n|---:|---:|---:|")
    print(f"| {rates[0] / 1e6:.0f} | {rates[1] / 1e6:.0f} | {rates[0] / rates[1]:.2f} |\n")


def compare_commands(binary: Path, counter: Counter) -> None:
    numbers = iter(range(0x100, 0x8000))
    with Rig(binary, start_slow_link()):
        time_commands(5, numbers)
        idle = time_commands(COMMANDS, numbers)[COMMANDS * 99 // 100]
        print("| Bulk transfer | kbit/s | Median, ms | p99, ms | Idle p99 | Ratio |")
        print("|---|---:|---:|---:|---:|---:|")
        transfers = [("to", TO_SINK, flood), ("from", TO_SOURCE, counter.drain)]
        for way, port, transfer in transfers:
            with connect(port) as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                background(transfer, connection)
                time.sleep(5)
                before, start = counter.bytes, time.monotonic()
                times = time_commands(COMMANDS, numbers)
                rate = (counter.bytes - before) * 8 / 1000 / (time.monotonic() - start)
                connection.shutdown(socket.SHUT_RDWR)
            median, p99 = times[COMMANDS // 2], times[COMMANDS * 99 // 100]
            figures = " | ".join(f"{figure:.0f}" for figure in (rate, median, p99, idle))
            print(f"| {way} the gateway | {figures} | {p99 / idle:.2f} |", flush=True)
            time.sleep(10)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if socket.if_nameindex()[1:]:
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    binary, counter = Path(sys.argv[1]).resolve(), Counter()
    serve(SINK, counter.drain)
    serve(SOURCE, flood)
    serve(METER, answer_commands)
    for name, compare in [("speed", compare_speed), ("commands", compare_commands)]:
        if sys.argv[2:] in ([], [name]):
            compare(binary, counter)


if __name__ == "__main__":
    main()
