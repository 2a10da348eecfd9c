import queue
import signal
import socket
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from rig.drivers.camera import DrainedCamera, open_camera
from rig.drivers.devices import WallClock
from rig.drivers.settings import VideoSettings
from rig.drivers.video_sources import Arrivals, open_source
from rig.errors import BenchFault, UsageError
from rig.virtual.streams import MjpegServer
from rig.wires.boundary import Frame
from tests.drivers.watcher import now_ms, number_in, striped
from tests.drivers.watching import watching


@pytest.fixture
def stream():
    """Its frames show the time at which they were sent."""
    server, done = MjpegServer(), threading.Event()

    def film():
        while not done.wait(0.04):
            now_s = time.monotonic()
            server.show(striped(now_ms()), now_s)

    threading.Thread(target=film, daemon=True).start()
    with closing(server):
        yield server
    done.set()


def camera_on(device, clock=None, **settings):
    return closing(open_camera(VideoSettings(device=str(device), **settings), clock or WallClock()))


def test_a_stream_is_drained_while_nobody_looks(stream):
    clock = WallClock()
    with camera_on(stream.stream_url, clock) as camera:
        time.sleep(1)
        asked_ms = now_ms()
        assert number_in(camera.frame(clock.now_s()).image) > asked_ms - 300


def test_frames_that_queued_while_the_host_was_held_up_keep_their_age(stream):
    with watching() as watcher:
        watcher.start(device=stream.stream_url, seconds=2)
        watcher.next()
        watcher.process.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        watcher.process.send_signal(signal.SIGCONT)
        frames, error = watcher.finish()
    assert error is None
    assert max(frame["late_ms"] for frame in frames) < 400


def test_a_stream_that_stops_is_a_fault_and_its_last_frame_is_not_reused(stream):
    clock = WallClock()
    with camera_on(stream.stream_url, clock) as camera:
        stream.close()
        with pytest.raises(BenchFault, match="stopped"):
            camera.frame(clock.now_s() + 1)
        with pytest.raises(BenchFault, match="stopped"):
            camera.frame(-1)


def test_a_url_with_no_video_is_a_fault(stream, capfd):
    with pytest.raises(BenchFault, match="No video comes from") as caught:
        camera_on(stream.page_url.replace("//", "//me:secret@") + "/elsewhere")
    assert "secret" not in str(caught.value)
    assert capfd.readouterr().err == ""


def test_a_server_that_never_answers_meets_the_deadline(monkeypatch):
    monkeypatch.setattr("rig.drivers.video_sources.OPEN_DEADLINE_S", 1)
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        pytest.raises(BenchFault, match="No video"),
    ):
        camera_on(f"http://127.0.0.1:{mute.getsockname()[1]}/")


def test_a_file_plays_at_its_own_speed_and_then_ends(tmp_path):
    path = tmp_path / "run.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (512, 192))
    for number in range(40):
        writer.write(striped(number))
    writer.release()
    clock = WallClock()
    with camera_on(path, clock) as camera:
        first = camera.frame(-1)
        later = camera.frame(first.arrived_s + 0.2)
        frames_apart = number_in(later.image) - number_in(first.image)
        assert later.arrived_s - first.arrived_s == pytest.approx(frames_apart / 25, abs=0.01)
        with pytest.raises(BenchFault, match="has ended"):
            camera.frame(clock.now_s() + 2)


def recorded(path, codec, frames=25):
    """A recording whose frames show their own numbers."""
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, 25, width=512, height=192)
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(striped(number), "bgr24")))
        container.mux(stream.encode())
    return path


def numbers_in(path):
    clock, numbers = SimpleNamespace(now_s=lambda: 0.0, sleep=lambda _: None), []
    source = open_source(VideoSettings(device=str(path)), clock)
    with closing(source), suppress(BenchFault):
        while True:
            numbers.append(number_in(source.read().image))
    return numbers


@pytest.mark.parametrize(
    ("name", "codec"), [("at 12:30.mkv", "libx264"), ("a.ts", "mpeg2video"), ("a.h264", "libx264")]
)
def test_every_frame_of_a_recording_is_played(tmp_path, name, codec):
    assert numbers_in(recorded(tmp_path / name, codec)) == list(range(25))


def test_a_frame_that_cannot_be_decoded_is_passed_over(tmp_path):
    path = recorded(tmp_path / "run.avi", "mjpeg")
    with av.open(str(path)) as container:
        packet = list(container.demux())[10]
    path.write_bytes(path.read_bytes().replace(bytes(packet), bytes(packet.size)))
    assert numbers_in(path) == [*range(10), *range(11, 25)]


def test_a_stream_opens_without_being_studied_for_seconds(stream, monkeypatch):
    shown, show = [], stream.show
    monkeypatch.setattr(
        stream, "show", lambda *frame: stream.viewers and shown.append(show(*frame))
    )
    with camera_on(stream.stream_url):
        assert len(shown) < 40


def test_what_is_not_video_is_named(tmp_path):
    with pytest.raises(BenchFault, match="not there"):
        camera_on(tmp_path / "video0")
    with pytest.raises(BenchFault, match="not a video device"):
        camera_on("/dev/null")
    (tmp_path / "empty.avi").touch()
    with pytest.raises(UsageError, match="not a video that FFmpeg can read"):
        camera_on(tmp_path / "empty.avi")
    with pytest.raises(UsageError, match=r"video\.fps cannot be set"):
        camera_on(tmp_path / "empty.avi", fps=25)


class Hanging:
    """A source that hangs in one of its calls, as a wedged driver does."""

    def __init__(self, call):
        self.call = call
        self.freed = threading.Event()
        self.frames = 0

    def hang_in(self, call):
        self.freed.wait(60 if call == self.call else 0.01)
        return self

    def read(self):
        if self.frames:
            self.hang_in("read")
        self.frames += 1
        return Frame(striped(0), self.frames * 1e-6)

    def close(self):
        self.hang_in("close")


@pytest.mark.parametrize("call", ["open", "read", "close"])
def test_a_call_that_hangs_does_not_hang_the_rig(call):
    source, started_s = Hanging(call), time.monotonic()

    def use():
        deadlines = {"open_deadline_s": 0.5, "read_deadline_s": 0.2}
        camera = DrainedCamera("video", lambda: source.hang_in("open"), WallClock(), **deadlines)
        with closing(camera):
            camera.frame(0.1)

    with pytest.raises(BenchFault, match="No new frame"):
        use()
    assert time.monotonic() - started_s < 30
    source.freed.set()


@pytest.mark.parametrize("period_s", [0.02, 0.04, 0.2])
def test_a_rush_of_queued_frames_is_not_dated_late_and_dates_then_catch_up(period_s):
    arrivals, idle_from_s = Arrivals(0.0), 0.0
    for number in range(1, 400):
        arrived_s = number * period_s
        if number == 100:
            idle_from_s += 2.0
        read_s = max(arrived_s, idle_from_s) + 0.003
        dated_s = arrivals.date(read_s, waited_s=max(0.0, arrived_s - idle_from_s))
        assert dated_s < arrived_s + 0.05
        idle_from_s = read_s
    assert dated_s == read_s


class Counting:
    """A Source whose frames are dated 1, 2, 3 and so on."""

    def __init__(self):
        self.count = 0

    def read(self):
        time.sleep(0.001)
        self.count += 1
        return Frame(np.zeros((32, 32, 1), np.uint8), self.count)

    def close(self):
        pass


def test_a_slow_reader_gets_every_frame_of_a_recording_up_to_a_limit(monkeypatch):
    source, clock = Counting(), SimpleNamespace(now_s=lambda: 0)

    def slowly(first, count):
        for frame in camera.frames(first, first + count):
            while source.count <= first + count:
                time.sleep(0.01)
            yield frame.arrived_s

    with closing(DrainedCamera("it", lambda: source, clock)) as camera:
        first = source.count + 200
        assert list(slowly(first, 30)) == list(range(first + 1, first + 31))
        monkeypatch.setattr("rig.drivers.camera.MOST_WAITING_BYTES", 10 * 1024)
        with pytest.raises(BenchFault, match="were waiting to be read"):
            list(slowly(source.count + 200, 30))


def test_frames_are_kept_for_a_film_while_nobody_looks():
    levels, clock = queue.Queue(), WallClock()

    def read():
        with suppress(queue.Empty):
            return Frame(np.full((48, 64, 3), levels.get(timeout=0.01), np.uint8), clock.now_s())

    levels.put(0)
    source = SimpleNamespace(read=read, close=lambda: None)
    with closing(DrainedCamera("camera", lambda: source, clock)) as camera:
        with camera.keeping(60) as kept:
            for level in (50, 50, 100, 150):
                sent_s = clock.now_s()
                levels.put(level)
                camera.frame(sent_s)
                while level not in [frame.image.mean() for frame in kept.since(0)]:
                    assert clock.now_s() < sent_s + 30
                    time.sleep(0.005)
        levels.put(200)
    assert [frame.image.mean() for frame in kept.since(0) if frame.image.any()] == [50, 100, 150]
    assert [frame.image.mean() for frame in kept.since(sent_s)] == [100, 150]
