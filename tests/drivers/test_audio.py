"""The real sound driver, on files, a stream and a source that stumbles."""

import threading
from contextlib import closing

import numpy as np
import pytest

from rig.drivers.audio import DrainedAudio, open_audio
from rig.drivers.devices import WallClock
from rig.errors import BenchFault
from rig.hearing.sound import Sound
from rig.hearing.wav import wav_file
from rig.virtual.streams import MjpegServer
from rig.wires.boundary import SAMPLE_HZ

PIECE = SAMPLE_HZ // 100


def tone(first, count, hz=500):
    return (np.sin(2 * np.pi * hz * np.arange(first, first + count) / SAMPLE_HZ) / 2).astype("f")


def in_real_time(clock):
    """The number of the first sample of each piece, as that piece falls due."""
    began_s, first = clock.now_s(), 0
    while True:
        clock.sleep(began_s + (first + PIECE) / SAMPLE_HZ - clock.now_s())
        yield first
        first += PIECE


def pitches(audio, clock, seconds=0.2):
    now_s = clock.now_s()
    sound = Sound(audio.samples(now_s, now_s + seconds))
    assert sound.seconds == pytest.approx(seconds)
    return [round(note.hz) for note in sound.notes]


def test_a_file_plays_once_at_its_own_speed(tmp_path):
    clock = WallClock()
    (tmp_path / "tone.wav").write_bytes(wav_file(Sound(tone(0, SAMPLE_HZ))))
    with closing(open_audio(str(tmp_path / "tone.wav"), clock)) as audio:
        assert pitches(audio, clock) == [500]
        with pytest.raises(BenchFault, match="has ended"):
            pitches(audio, clock, 1)


def test_a_stream_is_heard():
    clock, over = WallClock(), threading.Event()

    def play():
        for first in in_real_time(clock):
            server.sound.play(tone(first, PIECE))
            if over.is_set():
                return

    with closing(MjpegServer()) as server:
        threading.Thread(target=play, daemon=True).start()
        try:
            with closing(open_audio(server.sound_url, clock)) as audio:
                assert pitches(audio, clock) == [500]
        finally:
            over.set()


@pytest.mark.parametrize("content", [None, b"", b"not a sound"])
def test_what_is_no_sound_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "in.wav").write_bytes(content)
    with pytest.raises(BenchFault, match=r"in\.wav \(audio\.device\)"):
        open_audio(str(tmp_path / "in.wav"), WallClock())


@pytest.mark.parametrize("loses", [False, True])
def test_a_stall_is_made_up_for_but_lost_samples_are_a_fault(loses):
    clock, listening = WallClock(), threading.Event()

    def source():
        pieces = in_real_time(clock)
        for first in pieces:
            yield tone(first, PIECE)
            if listening.is_set():
                listening.clear()
                missed = [next(pieces) for _ in range(20)]
                yield from (tone(late, PIECE) for late in missed if not loses)

    with closing(DrainedAudio("it", source, clock, 0.5 if loses else 5)) as audio:
        clock.sleep(0.1)
        listening.set()
        if loses:
            with pytest.raises(BenchFault, match="was lost"):
                pitches(audio, clock, 0.4)
        else:
            assert pitches(audio, clock, 0.4) == [500]
