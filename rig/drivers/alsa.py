"""Records from a sound card, through the system's own ALSA library.

PyAV's wheel has a copy of ALSA too, but it looks for plugins under /tmp. So it cannot reach
PulseAudio or PipeWire, and would run whatever another user had put there.
"""

import ctypes
import errno
import os
import time
from ctypes import byref, c_long, c_uint, c_ulong, c_void_p
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rig.errors import BenchFault
from rig.wires.boundary import SAMPLE_HZ

_PERIOD_US = 5_000
"""How often the card hands over its samples, which is how exactly they can be dated."""
_BUFFER_US = 2_000_000
"""How long a busy host may leave them unread, if the card allows as much."""
_MOST_AT_ONCE = 4096
_DEV = Path("/dev/snd")

# From <alsa/pcm.h>.
_STREAM_CAPTURE, _NONBLOCK, _ACCESS_RW_INTERLEAVED, _FORMAT_S16_LE = 1, 1, 3, 2

_MISSING = "it is not there. `arecord -L` lists the inputs"
_CAUSES = {
    errno.ENOENT: _MISSING,
    errno.ENODEV: _MISSING,
    errno.EBUSY: "another program is using it. `fuser -v /dev/snd/*` names it; if that is "
    "PulseAudio or PipeWire, use the device `pulse` or `pipewire`",
    errno.EACCES: "permission denied. Add yourself to the group that owns its file in /dev/snd "
    "(usermod -aG) and log in again",
    errno.ECONNREFUSED: "its sound server is not running for this user",
    errno.EHOSTDOWN: "its sound server is not running for this user",
    errno.EINVAL: "ALSA cannot record 16-bit samples by that name. Use a `plughw:` one from "
    "`arecord -L`",
}

_IGNORE_MESSAGE = ctypes.CFUNCTYPE(None)(lambda: None)


class SoundCard:
    """An ALSA input that is recording. One thread must make all of the calls."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._alsa = _library()
        self._pcm = c_void_p()
        # ALSA would print its own complaints. This silences them in this thread only.
        self._alsa.snd_lib_error_set_local(_IGNORE_MESSAGE)
        name = os.fsencode(device)
        self._check(self._alsa.snd_pcm_open(byref(self._pcm), name, _STREAM_CAPTURE, _NONBLOCK))
        try:
            self.channels, self.sample_hz = self._set_mode()
        except BenchFault:
            self.close()
            raise

    def read(self, deadline_s: float) -> NDArray[np.int16]:
        """Wait for more samples, and return them with a column for each channel."""
        alsa, end_s = self._alsa, time.monotonic() + deadline_s
        samples = np.empty((_MOST_AT_ONCE, self.channels), np.int16)
        place, room = c_void_p(samples.ctypes.data), c_ulong(len(samples))
        while (count := alsa.snd_pcm_readi(self._pcm, place, room)) <= 0:
            if (left_s := end_s - time.monotonic()) <= 0:
                raise self._fault("it has stopped. Check its USB lead")
            if count in (0, -errno.EAGAIN):
                alsa.snd_pcm_wait(self._pcm, int(1000 * left_s) + 1)
            else:  # After an overrun it goes on. The gap shows in the times of the samples.
                self._check(alsa.snd_pcm_recover(self._pcm, count, True))
        return samples[:count]

    def close(self) -> None:
        self._alsa.snd_pcm_close(self._pcm)

    def _set_mode(self) -> tuple[int, int]:
        """Ask for stereo at our own rate, and return the nearest that the card has."""
        alsa, pcm = self._alsa, self._pcm
        mode = ctypes.create_string_buffer(alsa.snd_pcm_hw_params_sizeof())
        channels, sample_hz = c_uint(2), c_uint(SAMPLE_HZ)
        period_us, buffer_us = c_uint(_PERIOD_US), c_uint(_BUFFER_US)
        self._check(alsa.snd_pcm_hw_params_any(pcm, mode))
        self._check(alsa.snd_pcm_hw_params_set_access(pcm, mode, _ACCESS_RW_INTERLEAVED))
        self._check(alsa.snd_pcm_hw_params_set_format(pcm, mode, _FORMAT_S16_LE))
        self._check(alsa.snd_pcm_hw_params_set_channels_near(pcm, mode, byref(channels)))
        self._check(alsa.snd_pcm_hw_params_set_rate_near(pcm, mode, byref(sample_hz), None))
        self._check(alsa.snd_pcm_hw_params_set_period_time_near(pcm, mode, byref(period_us), None))
        self._check(alsa.snd_pcm_hw_params_set_buffer_time_near(pcm, mode, byref(buffer_us), None))
        self._check(alsa.snd_pcm_hw_params(pcm, mode))
        return channels.value, sample_hz.value

    def _check(self, result: int) -> None:
        if result < 0:
            raise self._fault(_cause_of(-result))

    def _fault(self, cause: str) -> BenchFault:
        return BenchFault(f"No sound comes from {self._device} (audio.device): {cause}.")


def _cause_of(error_number: int) -> str:
    cause = _CAUSES.get(error_number) or os.strerror(error_number)
    # ALSA finds a card's name by opening each card, and passes over those that it may not.
    if cause == _MISSING and not all(os.access(card, os.R_OK) for card in _DEV.glob("controlC*")):
        return f"{cause}. If it is there: {_CAUSES[errno.EACCES]}"
    return cause


@cache
def _library() -> ctypes.CDLL:
    try:
        alsa = ctypes.CDLL("libasound.so.2")
    except OSError:
        raise BenchFault(
            "A sound card (audio.device) needs ALSA. Install it: `sudo apt install alsa-utils`."
        ) from None
    alsa.snd_pcm_readi.restype = c_long
    return alsa
