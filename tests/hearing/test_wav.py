import struct

import numpy as np
import pytest

from rig.errors import UsageError
from rig.hearing.wav import read_wav, wav_file
from tests.hearing.test_comparing import tune

PCM, FLOAT = 1, 3


def wav(rate, bits, channels, kind=PCM, size=0.5):
    """Half a second of 440 Hz, in the last channel alone."""
    waves = np.zeros((rate // 2, channels))
    waves[:, -1] = size * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate)
    if kind == FLOAT:
        data = waves.astype(f"<f{bits // 8}").tobytes()
    elif bits == 8:
        data = (128 + 127 * waves).astype(np.uint8).tobytes()
    else:
        words = (waves * 2**31).astype("<i4").view(np.uint8).reshape(-1, 4)
        data = words[:, 4 - bits // 8 :].tobytes()
    step = channels * bits // 8
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, kind, channels, rate, rate * step, step, bits)
    body += b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize(
    "form",
    [
        (8000, 8, 1),
        (22050, 16, 1),
        (44100, 16, 2),
        (44100, 16, 3),
        (96000, 24, 2),
        (48000, 32, 6),
        (48000, 16, 10),
        (44100, 32, 2, FLOAT),
        (192000, 64, 1, FLOAT),
    ],
)
def test_any_rate_depth_and_number_of_channels_is_read(tmp_path, form):
    (tmp_path / "a.wav").write_bytes(wav(*form))
    sound = read_wav(tmp_path / "a.wav")
    assert sound.seconds == pytest.approx(0.5, abs=0.001)
    assert sound.pitches_at(0.25) == pytest.approx((440,), rel=0.002)
    assert sound.samples.max() == pytest.approx(0.5 / form[2], rel=0.05)


def test_what_is_written_is_read_back(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_file(sound := tune(0, 0.1)))
    assert np.abs(read_wav(tmp_path / "a.wav").samples - sound.samples).max() < 1e-4


@pytest.mark.parametrize(
    "data",
    [b"", b"Not a sound at all", wav(8000, 8, 1)[:30], wav(8000, 32, 1, FLOAT, size=np.nan)],
    ids=["empty", "text", "cut", "not numbers"],
)
def test_any_other_file_is_bad_usage(tmp_path, data):
    (tmp_path / "a.wav").write_bytes(data)
    with pytest.raises(UsageError, match=r"a\.wav .*damaged"):
        read_wav(tmp_path / "a.wav")
