"""Serves the recorder's page on loopback, to whoever has the secret in its address."""

import asyncio
import os
import queue
import re
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path, PurePath
from typing import TypeVar

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler
from pydantic_core import to_json

from rig.errors import UsageError
from rig.recording.messages import Command, Plain, read_command

_T = TypeVar("_T")

_LOOPBACK = "127.0.0.1"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")
"""Any port will do, since a tunnel from another computer may have its own."""
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TAKEN_OVER = 4000
"""The code with which a page's socket is closed when another page opens."""
_HEARTBEAT_S = 2.0
"""A page that has gone without a word is found out in half as long again, and its keys let go."""
_CLOSING_S = 2.0
_MOST_COMMAND_BYTES = 64 << 10
_MOST_UNDRAWN = 4
"""A page that is so many pictures behind is sent only the newest, and no sound."""


class _Connection:
    """What is on its way to one page. Only the server's thread uses it."""

    def __init__(self, websocket: web.WebSocketResponse) -> None:
        self._websocket = websocket
        self._outbox = asyncio.Queue[str | bytes | int]()
        """Messages, and last the code with which to close."""
        self._undrawn = 0
        self._newest: bytes | None = None
        self.sending = asyncio.create_task(self._send_all())

    def send(self, message: str | bytes | int) -> None:
        self._outbox.put_nowait(message)

    def show(self, picture: bytes) -> None:
        self._newest = picture
        if self._undrawn < _MOST_UNDRAWN:
            self._undrawn, self._newest = self._undrawn + 1, None
            self.send(picture)

    def play(self, sound: bytes) -> None:
        if self._newest is None:
            self.send(sound)

    def note_drawn(self) -> None:
        self._undrawn -= 1
        if self._newest:
            self.show(self._newest)

    async def _send_all(self) -> None:
        with suppress(ConnectionError):
            while not isinstance(message := await self._outbox.get(), int):
                if isinstance(message, str):
                    await self._websocket.send_str(message)
                else:
                    await self._websocket.send_bytes(message)
            await self._websocket.close(code=message)


class PageServer:
    """The recorder's end of the page. It runs in a thread of its own, and never keeps it waiting.

    One page is served at a time: the one that was opened last.
    """

    def __init__(self, listener: socket.socket) -> None:
        self.commands = queue.SimpleQueue[Command]()
        self._secret = secrets.token_urlsafe(24)
        self.url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{self._secret}/"
        self._listener = listener
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._connection: _Connection | None = None
        self._reports: dict[str, Path] = {}
        files = (resources.files(__package__) / "page").iterdir()
        self._files = {f.name: f.read_bytes() for f in files if PurePath(f.name).suffix in _TYPES}

    def tell(self, kind: str, **values: object) -> None:
        self.send(to_json({"kind": kind, **values}).decode())

    def send(self, message: str | bytes) -> None:
        self._pass_on(_Connection.send, message)

    def show(self, picture: bytes) -> None:
        """Send a picture, unless a newer one comes before the page is ready for it."""
        self._pass_on(_Connection.show, picture)

    def play(self, sound: bytes) -> None:
        """Send some sound, unless the page has fallen behind."""
        self._pass_on(_Connection.play, sound)

    def offer_report(self, path: Path) -> str:
        """Serve a report too, and return its address from the page's."""
        name = f"report-{len(self._reports) + 1}"
        self._reports[name] = path
        return name

    def run(self) -> None:
        self._loop.run_until_complete(self._serve())

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)

    def _pass_on(self, how: Callable[[_Connection, _T], None], message: _T) -> None:
        """Hand a message to the server's thread. With no page open, it is dropped."""

        def pass_on() -> None:
            if self._connection:
                how(self._connection, message)

        self._loop.call_soon_threadsafe(pass_on)

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/{secret}/socket", self._talk)
        app.router.add_get("/{secret}/{name:[^/]*}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSING_S)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await self._stopping.wait()
        if self._connection:
            self._connection.send(1000)
            await asyncio.wait([self._connection.sending], timeout=_CLOSING_S)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # A site can point a name of its own at loopback, or have its page open a socket there.
        host = request.headers.get("Host", "")
        own_origin = f"http://{host}"
        if not _OWN_HOST.fullmatch(host) or request.headers.get("Origin", own_origin) != own_origin:
            raise web.HTTPForbidden(text="Only the recorder's own page may use it.")
        given = request.match_info.get("secret", "").encode(errors="replace")
        if not secrets.compare_digest(given, self._secret.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `rig record` printed.")
        return await handler(request)

    async def _file(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"] or "index.html"
        if name in self._reports:
            # Its scripts get an origin of their own, which the guard refuses.
            policy = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads"}
            return web.FileResponse(self._reports[name], headers=_HEADERS | policy)
        if name not in self._files:
            raise web.HTTPNotFound
        kind = _TYPES[PurePath(name).suffix]
        return web.Response(
            body=self._files[name], content_type=kind, charset="utf-8", headers=_HEADERS
        )

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        websocket = web.WebSocketResponse(
            timeout=_CLOSING_S,
            heartbeat=_HEARTBEAT_S,
            compress=False,
            max_msg_size=_MOST_COMMAND_BYTES,
        )
        await websocket.prepare(request)
        if self._connection:
            self._connection.send(_TAKEN_OVER)
            self.commands.put(Plain(command="closed"))
        connection = self._connection = _Connection(websocket)
        self.commands.put(Plain(command="opened"))
        try:
            async for message in websocket:
                if message.type is WSMsgType.TEXT and self._connection is connection:
                    self._take(message.data, connection)
        finally:
            connection.sending.cancel()
            if self._connection is connection:
                self._connection = None
                self.commands.put(Plain(command="closed"))
        return websocket

    def _take(self, text: str, connection: _Connection) -> None:
        try:
            command = read_command(text)
        except UsageError as mistake:
            self.tell("refused", said=str(mistake))
            return
        if command.command == "drawn":
            connection.note_drawn()
        else:
            self.commands.put(command)


@contextmanager
def serving(port: int) -> Iterator[PageServer]:
    """Serve the page until the block ends. With 0, the port is any that is free."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UsageError(f"Cannot listen on port {port}: {reason}. Give another --port.") from None
    with listener:
        server = PageServer(listener)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join(3 * _CLOSING_S)
