"""A pymodbus server and client, with a tunnel between them.

Usage: modbus.py SERVER_PORT TUNNEL_PORT. Prints the registers that the client reads back.
"""

import asyncio
import sys

from pymodbus.client import AsyncModbusTcpClient
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

HOST = "127.0.0.1"


async def main(server_port: int, tunnel_port: int) -> None:
    registers = SimData(address=0, values=[10, 20, 30, 40], datatype=DataType.REGISTERS)
    server = ModbusTcpServer(SimDevice(id=1, simdata=[registers]), address=(HOST, server_port))
    await server.serve_forever(background=True)

    async with AsyncModbusTcpClient(HOST, port=tunnel_port, timeout=90, retries=0) as client:
        await client.write_registers(1, [1153, 502])
        print((await client.read_holding_registers(0, count=4)).registers)
    await server.shutdown()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2])))
