"""The page's server lets in only the page, and only with its secret."""

import asyncio
import re
from contextlib import asynccontextmanager
from importlib import resources
from urllib.parse import urlsplit

import aiohttp
import pytest

from rig.errors import UsageError
from rig.recording.server import serving


@pytest.fixture
def server():
    with serving(0) as server:
        yield server


def answer_to(url, **headers):
    async def get():
        async with aiohttp.request("GET", url, headers=headers) as response:
            return response.status, response.headers

    return asyncio.run(get())


@asynccontextmanager
async def page_of(server, **options):
    async with (
        asyncio.timeout(30),
        aiohttp.ClientSession() as client,
        client.ws_connect(f"{server.url}socket", **options) as socket,
    ):
        yield socket


def commands(server, number):
    return [server.commands.get(timeout=30).command for _ in range(number)]


def test_it_listens_on_loopback_and_each_run_has_its_own_secret(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", server.url)
    with serving(0) as other:
        assert urlsplit(other.url).path != urlsplit(server.url).path
    with pytest.raises(UsageError, match="in use"), serving(urlsplit(server.url).port):
        pass


@pytest.mark.parametrize("name", ["", "main.js", "socket", "report-1"])
def test_all_is_refused_without_the_secret_or_to_another_host_or_origin(server, tmp_path, name):
    (tmp_path / "report.html").write_text("<p>")
    server.offer_report(tmp_path / "report.html")
    own = f"http://{urlsplit(server.url).netloc}"
    for url in (f"{own}/{name}", f"{server.url[:-2]}/{name}", f"{own}/é/{name}"):
        assert answer_to(url)[0] == 403
    for host in ("other.example", "127.0.0.1.other.example", "localhost:1@other.example"):
        assert answer_to(server.url + name, Host=host)[0] == 403
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{own}.other.example"):
        assert answer_to(server.url + name, Origin=origin)[0] == 403
    assert server.commands.empty()
    # A tunnel's end has its own port. A socket needs more than a plain request.
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert answer_to(server.url + name, **tunnel)[0] == (400 if name == "socket" else 200)


def test_it_serves_only_the_page_which_takes_nothing_from_elsewhere(server):
    assert answer_to(f"{server.url}..%2Fserver.py")[0] == 404
    assert "default-src 'self'" in answer_to(server.url)[1]["Content-Security-Policy"]
    for file in (resources.files("rig.recording") / "page").iterdir():
        assert not re.search(r"https?:|innerHTML|insertAdjacentHTML", file.read_text()), file


def test_a_bad_command_is_refused_and_the_page_goes_on(server):
    async def talk():
        async with page_of(server) as socket:
            for text in ("{", "[]", '{"command": "run"}', '{"command": "speed", "speed": 0}'):
                await socket.send_str(text)
                assert (await socket.receive_json())["kind"] == "refused"
            await socket.send_json({"command": "pause"})

    asyncio.run(talk())
    assert commands(server, 3) == ["opened", "pause", "closed"]


def test_a_new_page_takes_over(server):
    async def talk():
        async with page_of(server) as first, page_of(server) as second:
            assert (await first.receive()).data == 4000
            await second.send_json({"command": "pause"})

    asyncio.run(talk())
    assert commands(server, 5) == ["opened", "closed", "opened", "pause", "closed"]


def test_a_slow_page_is_sent_the_newest_picture_and_no_backlog(server):
    async def talk():
        async with page_of(server) as socket:
            await asyncio.to_thread(commands, server, 1)
            for number in range(50):
                server.show(bytes([number]))
            server.send(b"end")
            assert [await socket.receive_bytes() for _ in range(5)][-2:] == [b"\3", b"end"]
            await socket.send_json({"command": "drawn"})
            assert await socket.receive_bytes() == bytes([49])

    asyncio.run(talk())


@pytest.mark.slow
def test_a_page_that_falls_silent_counts_as_closed(server):
    async def talk():
        async with page_of(server, autoping=False):
            assert await asyncio.to_thread(commands, server, 2) == ["opened", "closed"]

    asyncio.run(talk())
