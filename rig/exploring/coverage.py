"""All that play has reached so far: its code, screens, keys, uses of the hardware, and endings."""

from typing import NamedTuple

from rig.exploring.activity import Activity, Use, code_without_joystick
from rig.exploring.novelty import SeenScreens
from rig.exploring.routes import Route, Trail
from rig.exploring.tasks import PlaySegment, is_listening
from rig.exploring.tracer import StopKind
from rig.programs.code import Banks, Place, is_own
from rig.spectrum.keys import CONTROLS, Control

_MOST_DISCOVERIES = 200
_DRAWN_FRAMES = 3
"""A picture that has been still for this many frames is fully drawn."""


class ReachedScreen(NamedTuple):
    """A screen, and the route to it."""

    picture: bytes
    route: Route


class News(NamedTuple):
    """What a segment showed for the first time."""

    code: bool = False
    screen: bool = False
    cells: int = 0


class Coverage:
    def __init__(self, banks: Banks) -> None:
        self.code: set[Place] = set()
        self.basic_lines: set[int] = set()
        self.banks = banks
        """The RAM as it was when new code last ran."""
        self.screens: list[ReachedScreen] = []
        self.uses: dict[Use, Route] = {}
        """The first route on which each was seen."""
        self.discoveries: list[Trail] = []
        """Trails that together run all the code that has run."""
        self.played_by_keys: set[Place] = set()
        """Code that ran in two successive segments, neither of which read the joystick."""
        self.endings: dict[str, None] = {}
        """In words, in the order in which they were met."""
        self.has_listened = False
        self._answered: set[Control] = set()
        self._pictures = SeenScreens()

    @property
    def keys_answered(self) -> list[Control]:
        return [key for key in CONTROLS if key in self._answered]

    @property
    def instructions(self) -> int:
        """How many of the program's own have run."""
        return sum(map(is_own, self.code))

    def add(self, segment: PlaySegment) -> News:
        end, done = segment.end, segment.activity
        self.has_listened |= end.pace.poll_frames > 0
        if segment.key and segment.was_answered:
            self._answered.add(segment.key)
        if end.stop and end.stop.kind is StopKind.RESET:
            return News()  # It may have run through data on its way.
        if end.stop and end.stop.kind is StopKind.END and "BREAK" not in end.stop.said:
            self.endings[end.stop.said] = None
        for use in sorted(set(done.uses()) - self.uses.keys()):
            self.uses[use] = end.trail.route
        new_code, new_lines = done.code - self.code, done.basic_lines - self.basic_lines
        self.code |= new_code
        self.basic_lines |= new_lines
        if is_discovery := bool(new_lines) or any(map(is_own, new_code)):
            self.banks = end.banks
            others = [each for each in self.discoveries if not each.leads_to(end.trail)]
            self.discoveries = [*others, end.trail][:_MOST_DISCOVERIES]
        is_drawn = is_listening(end.pace) or end.pace.still_frames >= _DRAWN_FRAMES or end.stop
        if is_new_screen := bool(is_drawn) and self._pictures.add_screen(end.picture):
            self.screens.append(ReachedScreen(end.picture, end.trail.route))
        return News(is_discovery, is_new_screen, self._pictures.add_cells(end.picture))

    def add_successive(self, first: Activity, second: Activity) -> None:
        """Learn from two segments, of which one followed the other."""
        self.played_by_keys |= code_without_joystick(first, second)
