"""Plays a loaded program live on a bench, one picture at a time."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from rig.bench.bench import Ability, Bench, Frames, Sighting
from rig.drivers.keyboard import KeyChange
from rig.errors import UsageError
from rig.hearing.sound import Sound
from rig.recording.moment import (
    CLIP_FRAMES,
    CLIP_MARGIN,
    FRAMES_AFTER,
    FRAMES_BEFORE,
    NO_CLIP,
    Clip,
    Moment,
    Seen,
)
from rig.spectrum.cells import by_cell
from rig.spectrum.display import pixels_at
from rig.spectrum.keys import chord_of
from rig.spectrum.presses import NO_KEYS, Keys, Presses
from rig.testing.matching import VideoTraits
from rig.testing.outcome import State

_GOLDEN_FRAMES = 36
"""A whole cycle of FLASH."""
_MOST_SOUND_S = 0.25
_CHECKPOINT_FRAMES = 200


class _Checkpoint(NamedTuple):
    frame: int
    machine: object


class _ClockFrames:
    """Frames for a bench that cannot count them: stretches of its clock, of the same length."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._began_s = bench.clock.now_s()
        self._held = NO_KEYS

    @property
    def current(self) -> int:
        return int((self._bench.clock.now_s() - self._began_s) / self._bench.model.frame_s)

    def start_s(self, frame: int) -> float:
        return self._began_s + frame * self._bench.model.frame_s

    def wait_for(self, frame: int) -> None:
        self._bench.clock.sleep(max(self.start_s(frame) - self._bench.clock.now_s(), 0))

    def hold(self, keys: Keys) -> int:
        frame = self.current + 1
        at_ms = max(round(1000 * (self.start_s(frame) - self._bench.clock.now_s())), 0)
        ups = [KeyChange(at_ms, key, False) for key in reversed(chord_of(self._held - keys))]
        downs = [KeyChange(at_ms, key, True) for key in chord_of(keys - self._held)]
        self._bench.change_keys([*ups, *downs])
        self._held = keys
        return frame

    def check(self) -> None:
        """No frame is counted, so none can be missed."""


class Player:
    """Plays on any bench. A pause holds only the picture, and the machine runs on."""

    _sound_lag_s = 0.03
    """Newer sound may not have arrived, and to wait for it would hold up the picture."""

    def __init__(self, bench: Bench, state: State, is_timed: bool) -> None:
        self.is_timed = is_timed
        self._bench = bench
        self._state = state
        self._frames: Frames = _ClockFrames(bench) if is_timed else bench.frames
        self._heard_s = self.played_s
        self._seen: deque[Seen] = deque()
        self._stills: list[Sighting] = []
        """The paused frame and those just after it, whole, to make a golden screen from."""
        self._clip = NO_CLIP
        self._is_paused = False
        self._watched = 0
        """The last frame that was looked at, which is later than `frame` during a pause."""
        self.frame = 0
        """The one that is being shown."""
        self.sighting: Sighting
        self._begin()

    @property
    def current(self) -> int:
        """The frame that the machine is in, which may be well past the one being shown."""
        return self._frames.current

    @property
    def played_s(self) -> float:
        """For how long the program has run. Going back takes some of that away."""
        return self._bench.clock.now_s() - self._frames.start_s(0)

    def hold(self, keys: Keys) -> int:
        """Have just these keys down, and return the frame from which they will be."""
        return self._frames.hold(keys)

    def advance(self) -> None:
        """Go on to the next picture."""
        if self._watched >= self.frame + FRAMES_AFTER:
            self._seen.clear()  # The rest of the pause went unwatched.
        self._is_paused = False
        self._show(self._look(None))

    def new_sound(self) -> Sound | None:
        """What has been played since this was last asked, but for any long time ago."""
        end_s = self.played_s - self._sound_lag_s
        start_s = max(self._heard_s, end_s - _MOST_SOUND_S)
        if Ability.SOUND not in self._bench.abilities or end_s <= start_s:
            return None
        self._heard_s = end_s
        return self._bench.audio.arriving(self._frames.start_s(0) + start_s, end_s - start_s)

    def pause(self) -> None:
        if not self._is_paused:
            self._is_paused, self._stills, self._clip = True, [self.sighting], NO_CLIP

    def run_on(self) -> None:
        """Let a little time pass during a pause, and see what follows the paused frame."""
        if self._watched >= self.frame + FRAMES_AFTER:
            self._frames.wait_for(self._frames.current + 2)
            return
        sighting = self._look(None)
        if sighting.fault is None and self._watched <= self.frame + _GOLDEN_FRAMES:
            self._stills.append(sighting)
        if self._watched >= self.frame + FRAMES_AFTER:
            self._clip = self._clip_until(self.frame)

    def moment(self, presses: Presses) -> Moment:
        """The paused frame and those near it. `presses` are the keys that have been recorded."""
        while self._watched < self.frame + FRAMES_AFTER:
            self.run_on()
        self._frames.check()
        return self._moment_of(self.frame, presses)

    def _begin(self) -> None:
        self._show(self._look(self._bench.clock.now_s()))

    def _look(self, after_s: float | None) -> Sighting:
        sighting, current = self._bench.video.look(after_s), self._frames.current
        ago = (self._frames.start_s(current) - sighting.shown_s) / self._bench.model.frame_s
        self._watched = max(current - math.ceil(ago), 0)
        if sighting.fault is None:
            self._seen.append(Seen(self._watched, sighting.screen))
        return sighting

    def _show(self, sighting: Sighting) -> None:
        self.frame, self.sighting = self._watched, sighting
        while self._seen and self._seen[0].frame < self.frame - FRAMES_BEFORE:
            self._seen.popleft()

    def _clip_until(self, frame: int) -> Clip:
        if Ability.SOUND not in self._bench.abilities:
            return NO_CLIP
        first, end = max(frame - CLIP_FRAMES - CLIP_MARGIN, 0), frame + CLIP_MARGIN
        start_s, end_s = self._frames.start_s(first), self._frames.start_s(end)
        return Clip(first, end, self._bench.audio.made_after(start_s, end_s - start_s))

    def _moment_of(self, frame: int, presses: Presses) -> Moment:
        video = self._bench.video
        if fault := self._stills[0].fault:
            raise UsageError(f"This frame cannot be checked. {fault}")
        golden = video.golden_of(self._stills)
        golden = replace(golden, given=golden.given & ~by_cell(pixels_at(self._state.lost)))
        timed_presses = presses if self.is_timed else None
        fonts, traits = self._state.fonts, VideoTraits.of(video)
        return Moment(frame, tuple(self._seen), golden, self._clip, fonts, traits, timed_presses)


class RewindingPlayer(Player):
    """Plays on a bench with memory, whose machine stops in a pause and can go back."""

    _sound_lag_s = 0.001

    def __init__(self, bench: Bench, state: State) -> None:
        self._checkpoints: list[_Checkpoint] = []
        """The machine at the starts of some frames, in order. The last is the frame on show."""
        super().__init__(bench, state, is_timed=False)

    def hold(self, keys: Keys) -> int:
        """Have just these keys down in the very next picture, and return its frame.

        A frame's keys are set as the one before it ends, so that one is run again.
        """
        self._bench.memory.go_back(self._checkpoints[-1].machine)
        self._frames.wait_for(frame := self._frames.hold(keys))
        return frame

    def advance(self) -> None:
        self._keep_checkpoint()
        self._show(self._look(self._bench.clock.now_s()))

    def seek(self, frame: int, presses: Presses, changed_from: float = math.inf) -> None:
        """Show a frame, as these keys lead to it. They differ from before as of `changed_from`."""
        while self._checkpoints[-1].frame > max(min(frame, changed_from - 1), 0):
            self._checkpoints.pop()
        self._bench.memory.go_back(self._checkpoints[-1].machine)
        self._seen.clear()
        self._run_to(frame, presses)
        self._step(presses)
        self._heard_s = self.played_s

    def moment(self, presses: Presses) -> Moment:
        """The paused frame and those near it, found by playing through it again."""
        frame = self.frame
        # Going back forgets the sound, so that comes first, and no pictures are made for it.
        self.seek(max(frame - CLIP_FRAMES - CLIP_MARGIN, 0), presses)
        seen, stills = [*self._seen], [self.sighting]
        self._run_to(frame - FRAMES_BEFORE, presses)
        while self.frame < frame + FRAMES_AFTER:
            self._step(presses)
            seen.append(self._seen[-1])
            if self.frame == frame:
                stills = []
            if frame <= self.frame <= frame + _GOLDEN_FRAMES:
                stills.append(self.sighting)
        self._seen = deque(each for each in seen if each.frame >= frame - FRAMES_BEFORE)
        self._stills, self._clip = stills, self._clip_until(frame)
        moment = self._moment_of(frame, presses)
        self.seek(frame, presses)
        return moment

    def _begin(self) -> None:
        self.advance()

    def _run_to(self, frame: int, presses: Presses) -> None:
        """Run unwatched to the start of a frame."""
        while (current := self._frames.current) < frame:
            self._keep_checkpoint()
            self._frames.hold(presses.down_in(current + 1))
            stop = min(frame, current + _CHECKPOINT_FRAMES)
            changes = (at - 1 for at, _ in presses.changes if at > current + 1)
            self._frames.wait_for(min(stop, next(changes, stop)))

    def _step(self, presses: Presses) -> None:
        self._frames.hold(presses.down_in(self._frames.current + 1))
        self.advance()

    def _keep_checkpoint(self) -> None:
        """Save this frame's checkpoint. It replaces the last, unless that leaves a long gap."""
        kept, current = self._checkpoints, self._frames.current
        if kept and kept[-1].frame == current:
            return
        if len(kept) > 1 and current - kept[-2].frame <= _CHECKPOINT_FRAMES:
            kept.pop()
        kept.append(_Checkpoint(current, self._bench.memory.checkpoint()))


def player_for(bench: Bench, state: State) -> Player:
    """Begin to play the program that has just been loaded."""
    assert state.program is not None
    # A tape that is played into EAR does not start its program in any one frame.
    is_timed = Ability.FRAMES not in bench.abilities or bool(state.program.to_play)
    if Ability.MEMORY in bench.abilities and not is_timed:
        return RewindingPlayer(bench, state)
    return Player(bench, state, is_timed)
