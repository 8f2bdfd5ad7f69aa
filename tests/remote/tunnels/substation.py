"""The servers of a substation, and the clients that reach them through tunnels.

Usage: substation.py serve HOST | knock HOST | poll PORT | connect PORT COUNT | collect PORT
"""

import asyncio
import itertools
import socket
import sys
import threading
import time

LOCALHOST = "127.0.0.1"
PATIENCE = 90
FRAMES_A_SECOND = 60
FRAME_LEN = 80
# Longer than TCP delays an acknowledgement, so that no connection's rides on the next one's packet.
PAUSE = 0.25


def serve(host: str) -> None:
    """A Modbus RTU at port 502, a PMU at 4713, and at 9 a server that says nothing."""
    from pymodbus.server import ModbusTcpServer
    from pymodbus.simulator import DataType, SimData, SimDevice

    pmu = socket.socket(type=socket.SOCK_DGRAM)
    pmu.bind((host, 4713))
    threading.Thread(target=stream, args=[pmu], daemon=True).start()

    async def hang_up(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.read()
        writer.close()

    async def run() -> None:
        registers = SimData(address=0, values=[10, 20, 30, 40], datatype=DataType.REGISTERS)
        rtu = ModbusTcpServer(SimDevice(id=1, simdata=[registers]), address=(host, 502))
        await rtu.serve_forever(background=True)
        await asyncio.start_server(hang_up, host, 9)
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)

    asyncio.run(run())


def stream(pmu: socket.socket) -> None:
    """Sends numbered frames to whoever asks first."""
    _, collector = pmu.recvfrom(100)
    start = time.monotonic()
    for number in itertools.count():
        time.sleep(max(0, start + number / FRAMES_A_SECOND - time.monotonic()))
        pmu.sendto(number.to_bytes(FRAME_LEN, "big"), collector)


def knock(host: str) -> None:
    """Without a firewall, this closed port would refuse at once."""
    try:
        socket.create_connection((host, 8502), timeout=PAUSE)
    except TimeoutError:
        print("dropped")


def poll(port: str) -> None:
    from pymodbus.client import ModbusTcpClient

    with ModbusTcpClient(LOCALHOST, port=int(port), timeout=PATIENCE, retries=0) as client:
        client.write_registers(1, [1153, 502])
        print(client.read_holding_registers(0, count=4).registers)


def connect(port: str, count: str) -> None:
    """Opens connections and closes them in good order, one after another."""
    for _ in range(int(count)):
        with socket.create_connection((LOCALHOST, int(port)), timeout=PATIENCE) as client:
            client.shutdown(socket.SHUT_WR)
            assert client.recv(1) == b""
        time.sleep(PAUSE)


def collect(port: str) -> None:
    """Waits for two seconds of frames with none missing. A machine that stalls makes some late."""
    with socket.socket(type=socket.SOCK_DGRAM) as collector:
        collector.settimeout(PATIENCE)
        collector.sendto(b"start", (LOCALHOST, int(port)))
        last, run, deadline = -1, 0, time.monotonic() + PATIENCE
        while run < 2 * FRAMES_A_SECOND and time.monotonic() < deadline:
            frame = collector.recv(1000)
            number = int.from_bytes(frame, "big")
            assert len(frame) == FRAME_LEN and number > last
            last, run = number, run + 1 if number == last + 1 else 1
        print(run, "frames in a row")


if __name__ == "__main__":
    actions = {it.__name__: it for it in [serve, knock, poll, connect, collect]}
    actions[sys.argv[1]](*sys.argv[2:])
