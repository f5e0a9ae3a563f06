"""The baseline: the least that trio and msgspec can do with a line on a Unix socket."""

import sys

import msgspec
import trio


async def echo(stream):
    async for line in stream:
        await stream.send_all(msgspec.json.encode(msgspec.json.decode(line)) + b"\n")


async def main(path):
    socket = trio.socket.socket(trio.socket.AF_UNIX)
    await socket.bind(path)
    socket.listen()
    print("ready", flush=True)
    await trio.serve_listeners(echo, [trio.SocketListener(socket)])


trio.run(main, sys.argv[1])
