"""What has been recorded so far: the keys by frame, and the checks among them."""

from dataclasses import replace
from itertools import count

from rig.errors import UsageError
from rig.recording.checks import RecordedCheck
from rig.recording.moment import FRAMES_AFTER, Moment
from rig.spectrum.keys import Control
from rig.spectrum.models import Model
from rig.spectrum.presses import FramePress, Keys, Presses

_MOST_CHECKS = 100


class RecordedPlay:
    """The play of one load. With `is_timed`, its frames are only fiftieths of a second."""

    def __init__(self, model: Model, is_timed: bool) -> None:
        self.model = model
        self.is_timed = is_timed
        self.end = 0
        """The last frame that has been played."""
        self.checks: dict[str, RecordedCheck] = {}
        """By the keys that delete them, in the order in which they were added."""
        self.edits = 0
        """Rises with every change to its steps."""
        self.ended: list[FramePress] = []
        self._held: dict[Control, int] = {}
        """The keys that are still down, each with the frame in which it went down."""
        self._fitted: dict[str, object] = {}
        """For each check, the keys with which it was last fitted to its moment."""
        self._numbers = count(1)

    @property
    def held(self) -> Keys:
        return frozenset(self._held)

    @property
    def is_empty(self) -> bool:
        return not (self.ended or self._held or self.checks)

    def presses(self) -> Presses:
        return Presses.of([*self.ended, *self.unended()])

    def unended(self) -> list[FramePress]:
        """The presses of the keys that are still down, which come up as soon as they can."""
        return [FramePress(key, down, max(self.end, down) + 1) for key, down in self._held.items()]

    def note_keys(self, frame: int, keys: Keys) -> None:
        """Note that just these keys are down from a frame on."""
        if keys == self.held:
            return
        for key in self._held.keys() - keys:
            if (down_frame := self._held.pop(key)) < frame:
                self.ended.append(FramePress(key, down_frame, frame))
        self._held |= dict.fromkeys(keys - self._held.keys(), frame)
        self.edits += 1

    def add(self, *checks: RecordedCheck) -> None:
        if len(self.checks) + len(checks) > _MOST_CHECKS:
            raise UsageError(f"A recording holds {_MOST_CHECKS} checks. Save it, and start again.")
        for check in checks:
            key = f"check {next(self._numbers)}"
            self.checks[key], self._fitted[key] = check, _keys_of(check, self.presses())
        self.edits += 1

    def stale_frames(self) -> list[int]:
        """The frames of the checks whose keys have changed since they were last fitted."""
        presses = self.presses()
        stale = (c for key, c in self.checks.items() if self._fitted[key] != _keys_of(c, presses))
        return sorted({check.frame for check in stale})

    def refit(self, moment: Moment) -> None:
        """Fit the checks of a frame to its moment as that now is, or else note their problems."""
        for key, check in self.checks.items():
            if check.frame == moment.frame:
                self._fitted[key] = _keys_of(check, self.presses())
                try:
                    self.checks[key] = replace(check.fitted_to(moment), problem=None)
                except UsageError as problem:
                    self.checks[key] = replace(check, problem=str(problem))

    def delete(self, key: str) -> None:
        """Delete a check by its key, or a press by its `key_of`."""
        self.checks.pop(key, None)
        self.ended = [press for press in self.ended if key_of(press) != key]
        self._held = {each.key: each.down_frame for each in self.unended() if key_of(each) != key}
        self.edits += 1

    def cut(self, frame: int) -> None:
        """Drop all that came after a frame, so as to play on from it."""
        if frame >= self.end:
            return
        begun = [press for press in self.presses() if press.down_frame <= frame]
        self.ended = [press for press in begun if press.up_frame <= frame]
        self._held = {press.key: press.down_frame for press in begun if press.up_frame > frame}
        self.checks = {key: check for key, check in self.checks.items() if check.frame <= frame}
        self.end = frame
        self.edits += 1


def _keys_of(check: RecordedCheck, presses: Presses) -> object:
    """The changes of keys that could affect a check."""
    return [change for change in presses.changes if change[0] <= check.frame + FRAMES_AFTER]


def key_of(press: FramePress) -> str:
    return f"press {press.key} {press.down_frame}"
