"""Reads and writes .wav files."""

import io
import wave
from itertools import chain
from pathlib import Path

import numpy as np

from rig.errors import UsageError
from rig.hearing.sound import Sound
from rig.userfiles import read_bytes
from rig.wires.boundary import SAMPLE_HZ

_MOST_BYTES = 256 * 1024 * 1024
_LONGEST_MINUTES = 10


def wav_file(sound: Sound) -> bytes:
    """A sound as the bytes of a .wav, with one channel of 16 bits."""
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, SAMPLE_HZ, 0, "NONE", ""))
        wav.writeframes(np.round(sound.samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file.getvalue()


def read_wav(path: Path) -> Sound:
    """Read a .wav of any rate and depth, as the mean of its channels. Raises UsageError."""
    import av  # It takes a tenth of a second.

    data, pieces, seconds = read_bytes(path, _MOST_BYTES), [np.zeros(0, np.float32)], 0.0
    resampler = av.AudioResampler("flt", rate=SAMPLE_HZ)
    try:
        with av.open(io.BytesIO(data), "r", format="wav", metadata_errors="replace") as container:
            for frame in chain(container.decode(audio=0), [None]):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray().reshape(piece.samples, -1).mean(axis=1))
                    seconds += piece.samples / SAMPLE_HZ
                if seconds > 60 * _LONGEST_MINUTES:
                    raise UsageError(f"{path} is over {_LONGEST_MINUTES} minutes long. Cut it.")
    except av.FFmpegError:
        raise UsageError(f"{path} is not a .wav file, or is damaged.") from None
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise UsageError(f"{path} is damaged: some of its samples are not numbers.")
    return Sound(samples)
