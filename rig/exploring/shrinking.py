"""Makes the route to a fault as short as it can, in presses and then in time."""

from collections.abc import Sequence
from dataclasses import replace

from rig.exploring.faults import CrashDetector, Detector, Fault, Symptom
from rig.exploring.routes import Route
from rig.spectrum.keys import Control, Joy, Key
from rig.spectrum.presses import FramePress, Presses
from rig.testing.shortening import shorten

_BUDGET_FRAMES = 30_000
"""How many frames each stage of shrinking may replay."""
_COST_OF_A_TRAP = 8
"""One search for a wrong picture takes about this many replays."""
_FEWEST_TRIES, _MOST_TRIES = 8, 400
_SLACK_FRAMES = 50
"""A fault may come so much later without a press that had hurried it on."""
_GAPS_FRAMES = (10, 40, 150)
"""What a pause is cut down to, if the fault still shows. The least leaves room for slow polling."""


class _Shrinker:
    def __init__(self, detector: Detector, fault: Fault, budget_frames: int) -> None:
        self.best = fault
        self._detector = detector
        self._budget_frames = budget_frames
        self._missed: set[Route] = set()
        self.begin_stage()

    def begin_stage(self) -> None:
        self._frames_left, self._tries = self._budget_frames, 0

    def shows(self, route: Route) -> bool:
        """Whether a route shows the same fault. If so, it becomes the best."""
        if route in self._missed or (self._frames_left < 0 and self._tries >= _FEWEST_TRIES):
            return False
        self._frames_left -= route.frames + _SLACK_FRAMES
        self._tries += 1
        known = [self.best.stall] if self.best.stall else []
        found = self._detector.find(route.then_idle(_SLACK_FRAMES), known)
        if found is None or found.identity != self.best.identity:
            self._missed.add(route)
            return False
        self.best = found
        return True

    def drop_presses(self, prefix: Route) -> None:
        """Leave out presses that follow the prefix."""
        kept = [press for press in self.best.route.presses if press.down_frame < prefix.frames]

        def attempt(presses: tuple[FramePress, ...]) -> tuple[FramePress, ...] | None:
            route = Route(Presses.of([*kept, *presses]), self.best.route.frames)
            is_best = route.presses == self.best.route.presses
            return self._after(prefix) if is_best or self.shows(route) else None

        self.begin_stage()
        shorten(self._after(prefix), attempt, (), _MOST_TRIES, may_be_empty=True)

    def cut_pauses(self, prefix: Route) -> None:
        """Cut the times in which no key moves, the longest first."""
        self.begin_stage()
        tried = set[tuple[int, int]]()
        while True:
            moves = [frame for frame, _ in self.best.route.presses.changes if frame > prefix.frames]
            pauses = enumerate(zip([prefix.frames, *moves], moves, strict=False))
            cuts = [
                (end - start - gap, number, gap, end)
                for number, (start, end) in pauses
                for gap in _GAPS_FRAMES
                if end - start > gap and (number, gap) not in tried
            ]
            if not cuts:
                return
            saved, number, gap, end = max(cuts)
            tried.add((number, gap))
            self.shows(self.best.route.delayed(-saved, end))

    def prefer_keys(self, keys: Sequence[Control]) -> None:
        """Put keys in the place of the joystick, which not every bench has."""
        self.begin_stage()
        for switch in Joy:
            for key in filter(lambda key: isinstance(key, Key), keys):
                route = self.best.route
                if switch in route.presses.controls:
                    moved = (p._replace(key=key) if p.key is switch else p for p in route.presses)
                    self.shows(Route(Presses.of(moved), route.frames))

    def _after(self, prefix: Route) -> tuple[FramePress, ...]:
        return tuple(each for each in self.best.route.presses if each.down_frame >= prefix.frames)


def shrink(detector: Detector, fault: Fault, prefix: Route, keys: Sequence[Control]) -> Fault:
    """The same fault, by the shortest route that was found and then proved from a new load.

    `prefix` is the user's way into the program, which is kept whole or dropped whole. `keys` are
    those that the program is known to answer.
    """
    if fault.symptom in (Symptom.PICTURE, Symptom.UNSEEN):
        shrinker = _Shrinker(detector, fault, _BUDGET_FRAMES // _COST_OF_A_TRAP)
    else:  # The crash alone is much quicker to look for than its cause.
        crash = replace(fault, culprit=fault.crashed_at or fault.culprit, cause=None)
        shrinker = _Shrinker(CrashDetector(fault.setup), crash, _BUDGET_FRAMES)
    if fault.route.frames <= prefix.frames:
        prefix = Route()
    elif prefix.presses:
        own = Presses.of(each for each in fault.route.presses if each.down_frame >= prefix.frames)
        if shrinker.shows(Route(own, fault.route.frames).delayed(-prefix.frames)):
            prefix = Route()
    shrinker.drop_presses(prefix)
    shrinker.cut_pauses(prefix)
    shrinker.drop_presses(prefix)
    shrinker.prefer_keys(keys)
    if shrinker.best.route == fault.route:
        return fault
    proved = detector.find(shrinker.best.route)
    return proved if proved and proved.identity == fault.identity else fault
