"""Makes an RZX recording into a snapshot with presses, and proves them on the reference machine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, tee
from pathlib import Path

import numpy as np

from rig.bench.emulator.machine import MachineEngine
from rig.bench.emulator.settings import MachineSettings
from rig.programs.formats.reading import naming, snapshot_in
from rig.programs.formats.rzx import Rzx, read_rzx
from rig.programs.program import Parting, Program
from rig.programs.rzx_keys import keys_by_frame
from rig.programs.rzx_playing import (
    PlayedFrame,
    Readings,
    RzxPlayer,
    is_kempston_reading,
    recorded_start_t,
)
from rig.spectrum.models import KEYS_LEAD_T, Model
from rig.spectrum.presses import NO_KEYS, Keys, Presses
from rig.spectrum.snapshot import Snapshot

_APART_FRAMES = 250
"""Screens that are caught half drawn may differ for a while. After so long, they have parted."""
_APART_AT_END_FRAMES = 10
_SAME_LENGTH_FRAMES = 2
_LEEWAY_FRAMES = 0.1
"""A recording that ends so soon after a frame begins ends as it begins."""


@dataclass(frozen=True)
class _Trial:
    """How far the reference machine followed a recording."""

    snapshot: Snapshot
    presses: Presses
    frames: int
    has_parted: bool
    after_parting: tuple[PlayedFrame, ...]
    """The recording's frames, from the last in which the screens were alike."""
    read_kempston: bool
    """Whether the program read that joystick's port."""


def with_recorded_keys(program: Program, model: Model, kempston: bool) -> Program:
    """A recording as a bench can play it, with or without a Kempston interface.

    Raises UsageError if it cannot be played at all.
    """
    with naming(Path(program.name)):
        trial, cause = _learn(program.file, model, kempston)
    notes, parting = list(program.notes), None
    if cause:
        said = f"The keys of {program.name} repeat it only until frame {trial.frames}. {cause}"
        parting = Parting(trial.frames, said)
    elif abs(trial.frames - program.recorded_frames) >= _SAME_LENGTH_FRAMES:
        notes.append(
            f"The {program.recorded_frames} frames of {program.name} take {trial.frames} on this "
            f"machine. `wait_for_frame()` waits for their end."
        )
    return replace(
        program,
        # What matters is the joystick that was used, and not one that the snapshot names.
        snapshot=replace(trial.snapshot, joystick=None),
        presses=trial.presses,
        recorded_frames=program.recorded_frames if parting else trial.frames,
        parting=parting,
        notes=tuple(notes),
    )


@lru_cache(maxsize=8)
def _learn(file: bytes, model: Model, kempston: bool) -> tuple[_Trial, str | None]:
    """The best trial, and if it parts from the recording, the likely cause."""
    rzx = read_rzx(file)
    trial = _best_trial(rzx, model, kempston)
    if not trial.has_parted:
        return trial, None
    if trial.read_kempston and _best_trial(rzx, model, not kempston).frames > trial.frames:
        if kempston:
            return trial, "It was made with no Kempston interface. Use a bench that has none."
        return trial, "It was made with a Kempston joystick. Set keyboard.joystick to kempston."
    if any(frame.reads_tape for frame in trial.after_parting):
        return trial, "There it loads from a tape, which is not in the recording."
    if any(frame.follows_snapshot for frame in trial.after_parting[:_APART_AT_END_FRAMES]):
        return trial, "There it jumps to another snapshot, which keys cannot do."
    if model.has_paging and trial.snapshot.paging is None:
        return trial, "It was made on a 48K, which a 128 outruns. Try a 48K's bench."
    return trial, (
        "The program depends on finer timing than a frame, or on something that the emulator which "
        "made the recording did otherwise than a Spectrum."
    )


def _best_trial(rzx: Rzx, model: Model, kempston: bool) -> _Trial:
    parted = []
    for snapshot, player in _ways_to_play(rzx, model):
        if not (trial := _try(snapshot, player, model, kempston)).has_parted:
            return trial
        parted.append(trial)
    return max(parted, key=lambda trial: trial.frames)


def _ways_to_play(rzx: Rzx, model: Model) -> Iterator[tuple[Snapshot, RzxPlayer]]:
    """Each snapshot to try, with the player that dates its keys. The plainest is first."""
    yield (as_it_is := snapshot_in(rzx.first_snapshot)), RzxPlayer(rzx, model)
    start_t = recorded_start_t(rzx, model)
    if in_step := RzxPlayer(rzx, model, start_t).snapshot_at_start():
        yield in_step, RzxPlayer(rzx, model, start_t)
    yield as_it_is, RzxPlayer(rzx, model, only_halts=True)


def _try(snapshot: Snapshot, player: RzxPlayer, model: Model, kempston: bool) -> _Trial:
    """Run the reference machine just behind the player, with the keys that it gives away."""
    engine = MachineEngine(model, MachineSettings(), kempston)
    engine.start(snapshot)
    ahead, behind = tee(player)
    read_kempston = False

    def readings() -> Iterator[Readings]:
        nonlocal read_kempston
        for frame in count():
            while player.now_t < (frame + 1) * model.frame_t and next(ahead, None):
                pass
            found = player.readings.pop(frame, {})
            read_kempston = read_kempston or any(is_kempston_reading(port, 0) for port in found)
            yield found

    keys, changes = keys_by_frame(readings(), kempston), [(0, NO_KEYS)]
    frame, since_alike = 0, list[PlayedFrame]()
    for played, displays in _with_neighbours(behind):
        while (change_t := frame * model.frame_t - KEYS_LEAD_T) <= played.end_t:
            if (down := next(keys)) != changes[-1][1]:
                changes.append((frame, down))
                engine.run_until(max(change_t, 0))
                engine.set_keys(down)
            frame += 1
        engine.run_until(max(played.end_t, 0))
        if _is_among(engine.machine.raster_now().display, displays):
            since_alike = []
        since_alike.append(played)
        if len(since_alike) > _APART_FRAMES:
            break
    has_parted = len(since_alike) > _APART_AT_END_FRAMES
    if has_parted:  # The last that was alike may have been so only to the frame before it.
        frames = max(round(since_alike[0].end_t / model.frame_t) - 1, 0)
    else:
        frames = max(math.ceil(played.end_t / model.frame_t - _LEEWAY_FRAMES), 1)
    presses = _until(frames, changes)
    return _Trial(snapshot, presses, frames, has_parted, tuple(since_alike), read_kempston)


def _with_neighbours(frames: Iterator[PlayedFrame]) -> Iterator[tuple[PlayedFrame, list[bytes]]]:
    """Each frame, with its display and then those before and after it."""
    before = now = next(frames)
    for after in frames:
        yield now, [now.display, before.display, after.display]
        before, now = now, after
    yield now, [now.display, before.display]


def _is_among(display: bytes, displays: list[bytes]) -> bool:
    """Whether each byte of a display is as in one of the others."""
    if display == displays[0]:
        return True
    ours, *theirs = (np.frombuffer(each, np.uint8) for each in (display, *displays))
    return bool((ours == theirs).any(axis=0).all())


def _until(end_frame: int, changes: list[tuple[int, Keys]]) -> Presses:
    kept = [change for change in changes if change[0] < end_frame]
    return Presses.of_states([*kept, (end_frame, NO_KEYS)])
