"""Decides what to play next. It runs nothing itself.

It keeps the waypoints at which something new was seen. From those it tries each key in turn, or
plays at random with the keys that the program has answered. All is decided by the seed and by the
tasks' results in their order, so it does not matter which core ran them, or when.
"""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from rig.exploring import tasks
from rig.exploring.activity import Feature
from rig.exploring.coverage import Coverage
from rig.exploring.deafness import DeafLoop
from rig.exploring.moves import IDLE, KeyHold, PlayStyle, typing, words_in
from rig.exploring.novelty import SeenValues, Values
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import STILL_FRAMES, EndlessLoop
from rig.exploring.tasks import PlaySegment, TaskResult, is_listening, tap_frames
from rig.exploring.tracer import StopKind, Waypoint
from rig.programs.code import Place
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.keys import CONTROLS, Control, Joy, Key
from rig.spectrum.presses import NO_KEYS, Keys

_MOST_NODES = 96
_KEYS_AT_A_TIME = 10
_TRYING_SHARE = 0.45
"""Of the machine's time, at most so much goes on trying keys in turn."""
_PLAY_FRAMES, _LONG_PLAY_FRAMES = (60, 250), 500
_FEWEST_FRAMES = 25
"""A task counts as at least this many frames, however soon the program stopped."""
_DEEPEST_FRAMES = 15_000
"""No run goes on for longer after the prefix, so that every finding can be replayed many times."""
_DEAF_FRAMES = 100
"""A program that has read no key for so long is watched until it does."""
_SHIFTS = (Key.SYMBOL, Key.CAPS)

# How much a waypoint is worth going back to, for each kind of news that it brought.
_NEW_CODE, _NEW_SCREEN, _NEW_CELLS, _NEW_VALUE, _NEW_VALUE_BY_KEY, _NO_NEWS = 4, 2, 0.5, 1, 6, 0.05
_MANY_CELLS = 16
_DEAF_DISCOUNT, _KEY_PREMIUM = 0.1, 1.5

_SAME_STYLE_CHANCE, _TYPING_CHANCE, _NO_JOYSTICK_CHANCE = 0.6, 0.2, 0.6


@dataclass(eq=False)
class _Node:
    """A waypoint that is worth going back to."""

    waypoint: Waypoint
    worth: float
    variables: Values
    """Those that had new values here. They are worth less as they turn out to change often."""
    key: Control | None = None
    """The one key that led here, if it was only one."""
    keys_read: Sequence[Control] = ()
    inherited: Sequence[Control] = ()
    """The keys that were answered on the way here."""
    style: PlayStyle | None = None
    answered: list[Control] = field(default_factory=list)
    tries: int = 0
    plays: int = 0


class Task(NamedTuple):
    """Work for any core, with what the search needs in order to learn from its result."""

    run: Callable[[], TaskResult]
    start: _Node | Waypoint
    frames: int = 0
    """About how many it will take."""
    style: PlayStyle | None = None
    """The style of its random play. None if it tries keys in turn."""
    is_long: bool = False


class Search:
    """The search of one program, from the segment that brought it to where play begins."""

    def __init__(self, setup: Setup, first: PlaySegment, seed: int) -> None:
        self.frames = 0
        """Played so far."""
        self.coverage = Coverage(first.end.banks)
        self.stalls: list[EndlessLoop] = []
        self.deaf_loops: list[DeafLoop] = []
        self.suspects: deque[Route] = deque()
        """Routes that seem to end in a fault, for the caller to take."""
        self._setup = setup
        self._random = random.Random(seed)
        self._values = SeenValues()
        self._root = _Node(first.end, _NEW_CODE, first.values)
        self._nodes = [] if first.end.stop else [self._root]
        self._last_frame = first.end.frame + _DEEPEST_FRAMES
        self._looks: deque[Task] = deque()
        self._stops: set[tuple[object, ...]] = set()
        self._quiet_spells: Counter[tuple[Place, bool, bool]] = Counter()
        self._furthest: _Node | None = None
        """The end of the one long run, which is extended again and again to reach late code."""
        self._is_on_long_run = False
        self._trying_frames = self._playing_frames = 0
        self._words: deque[str] = deque()
        self._queued = deque(
            [self._playing(self._root, [KeyHold(NO_KEYS, 2 * STILL_FRAMES)], IDLE)]
        )
        self._worth_of_news(first)

    def plan(self, has_time: bool) -> Task | None:
        """The next piece of work, if any. With no time left, it only looks for stalls."""
        if self._looks:
            return self._looks.popleft()
        if not has_time or not self._nodes or self._is_over:
            return None
        if self._queued:
            return self._queued.popleft()
        if not self._is_on_long_run and self.frames >= _LONG_PLAY_FRAMES:
            self._is_on_long_run = True
            node, self._furthest = self._furthest or self._chosen_for_play(), None
            return self._play_from(node, _LONG_PLAY_FRAMES)._replace(is_long=True)
        if self._trying_frames < _TRYING_SHARE * (self._trying_frames + self._playing_frames):
            self._queued.extend(self._tries_from(max(self._nodes, key=self._worth_trying)))
            return self._queued.popleft()
        return self._play_from(self._chosen_for_play(), self._random.randint(*_PLAY_FRAMES))

    def learn(self, task: Task, result: TaskResult) -> None:
        """Take in the result of the oldest task that is out."""
        if isinstance(task.start, Waypoint):
            self._note_stall(result.stall, task.start)
            loop = result.deaf_loop
            if loop and not any(
                each.activity.has_run_all_of(loop.activity) for each in self.deaf_loops
            ):
                self.deaf_loops.append(loop)
            return
        self.frames += max(result.frames, _FEWEST_FRAMES)
        if task.style is None:
            self._learn_from_tries(task.start, result.segments)
            return
        last = self._learn_from_play(task.start, result.segments, task.style)
        if task.is_long:
            self._is_on_long_run = False
            is_idle = last is None or last.waypoint.pace.still_frames > 2 * _LONG_PLAY_FRAMES
            self._furthest = None if is_idle else last

    @property
    def _is_over(self) -> bool:
        """Whether the program comes to a stop, and neither asks for a key nor answers one."""
        seen = self.coverage
        has_stopped = self.stalls or seen.endings or self._stops
        has_tried = self._root.tries and not self._queued
        return bool(has_stopped and has_tried and not seen.has_listened and not seen.keys_answered)

    def _learn_from_tries(self, parent: _Node, segments: Sequence[PlaySegment]) -> None:
        for segment in segments:
            if segment.key and segment.was_answered and segment.key not in parent.answered:
                parent.answered.append(segment.key)
        for segment in segments:
            worth, variables = self._worth_of_news(segment), self._values.add(segment.values)
            if worth or len(variables):
                self._keep(parent, segment, worth, variables, None)
                self._watch_for_stall(segment.end)

    def _learn_from_play(
        self, parent: _Node, segments: Sequence[PlaySegment], style: PlayStyle
    ) -> _Node | None:
        """Returns the node at its end, if the program can go on from there."""
        node, worth = None, 0.0
        for segment in segments:
            worth = min(worth + self._worth_of_news(segment), _NEW_CODE + _NEW_SCREEN)
            variables, pace = self._values.add(segment.values), segment.end.pace
            # News that comes while the program is at work is credited to where it listens again.
            is_at_work = pace.poll_frames and not is_listening(pace)
            if segment is segments[-1] or (not is_at_work and (worth or len(variables))):
                node, worth = self._keep(parent, segment, worth, variables, style), 0
        for first, second in pairwise(segments):
            self.coverage.add_successive(first.activity, second.activity)
        self._watch_for_stall(segments[-1].end)
        return node

    def _worth_of_news(self, segment: PlaySegment) -> float:
        """Record what a segment did, and say how much its end is worth going back to."""
        stop = segment.end.stop
        if stop and stop.kind is not StopKind.END:
            if (sign := (stop.kind, stop.place, stop.said)) not in self._stops:
                self.suspects.append(segment.end.trail.route)
            self._stops.add(sign)
        news = self.coverage.add(segment)
        worth = _NEW_CELLS * min(news.cells / _MANY_CELLS, 1)
        return worth + (_NEW_CODE if news.code else 0) + (_NEW_SCREEN if news.screen else 0)

    def _watch_for_stall(self, end: Waypoint) -> None:
        """Look closer at a program that may be stuck, but ever less often at the same place."""
        is_still = end.pace.still_frames >= STILL_FRAMES
        is_deaf = end.pace.poll_frames > 0 and end.pace.deaf_frames >= _DEAF_FRAMES
        # One loop that may be a hang is enough to withhold the verdict.
        is_new_deafness = is_deaf and all(each.is_ending for each in self.deaf_loops)
        if (is_still or is_new_deafness or end.has_own_handler) and self._goes_on(end):
            self._quiet_spells[spell := (end.pc >> 4, is_still, is_deaf)] += 1
            if self._quiet_spells[spell].bit_count() == 1:
                known = tuple(self.stalls), tuple(self.deaf_loops)
                look = partial(tasks.look_for_stall, self._setup, end, *known, is_new_deafness)
                self._looks.append(Task(look, end))

    def _note_stall(self, stall: EndlessLoop | None, start: Waypoint) -> None:
        if stall and not any(each.culprit == stall.culprit for each in self.stalls):
            self.stalls.append(stall)
            self.suspects.append(start.trail.route)
            self._nodes = [n for n in self._nodes if n is self._root or self._goes_on(n.waypoint)]

    def _goes_on(self, waypoint: Waypoint) -> bool:
        """Whether there may be more to find from there."""
        is_stuck = waypoint.pace.still_frames >= STILL_FRAMES // 5 and any(
            waypoint.pc in stall.loop and stall.is_bare and not stall.handler_reads
            for stall in self.stalls
        )
        return not (waypoint.stop or is_stuck) and waypoint.frame < self._last_frame

    def _keep(
        self,
        parent: _Node,
        segment: PlaySegment,
        worth: float,
        variables: Values,
        style: PlayStyle | None,
    ) -> _Node | None:
        """Make a node of a segment's end. If there is no room, the least promising is dropped."""
        if not self._goes_on(segment.end):
            return None
        read, inherited = segment.activity.controls_read(), parent.answered or parent.inherited
        node = _Node(segment.end, worth, variables, segment.key, read, inherited, style)
        self._nodes.append(node)
        if len(self._nodes) > _MOST_NODES:
            others = (each for each in self._nodes if each is not self._root)
            self._nodes.remove(min(others, key=lambda n: self._worth(n) / (1 + n.tries + n.plays)))
        return node

    def _worth(self, node: _Node) -> float:
        for_a_value = _NEW_VALUE_BY_KEY if node.key else _NEW_VALUE
        return _NO_NEWS + node.worth + for_a_value * self._values.rarity(node.variables)

    def _worth_trying(self, node: _Node) -> float:
        pace, worth = node.waypoint.pace, self._worth(node) / math.pow(3, node.tries)
        # A program that leaves the keys to the ROM never seems to listen, but is still as it waits.
        may_be_waiting = not pace.poll_frames and pace.still_frames
        if not (is_listening(pace) or may_be_waiting):
            worth *= _DEAF_DISCOUNT
        return worth * _KEY_PREMIUM if node.key else worth

    def _chosen_for_play(self) -> _Node:
        weights = [self._worth(node) / (1 + node.plays) ** 2 for node in self._nodes]
        return self._random.choices(self._nodes, weights)[0]

    def _tries_from(self, node: _Node) -> Iterator[Task]:
        """Try the keys that it reads; later, with another key held; later still, all for longer."""
        tap, keys = tap_frames(node.waypoint.pace), node.keys_read or CONTROLS
        held: Keys = NO_KEYS
        if node.tries % 3 == 1:
            partner = node.key if node.keys_read else self._random.choice(_SHIFTS)
            held = frozenset({partner or self._random.choice(node.inherited or keys)})
            keys = CONTROLS
        elif node.tries % 3 == 2:
            tap, keys = 3 * tap, CONTROLS
        node.tries += 1
        reads_joystick = any(use.feature is Feature.KEMPSTON for use in self.coverage.uses)
        keys = [key for key in keys if key not in held and (reads_joystick or isinstance(key, Key))]
        for at in range(0, len(keys), _KEYS_AT_A_TIME):
            some = keys[at : at + _KEYS_AT_A_TIME]
            self._trying_frames += (frames := (len(some) + 1) * (2 * tap + 2))
            run = partial(tasks.try_keys, self._setup, node.waypoint, some, held, tap)
            yield Task(run, node, frames)

    def _play_from(self, node: _Node, frames: int) -> Task:
        rng, tap, style = self._random, tap_frames(node.waypoint.pace), node.style
        if not (style and style.keys and rng.random() < _SAME_STYLE_CHANCE):
            style = self._style_for(node)
        source = style.moves(tap, rng)
        reads_letters = not node.keys_read or len(node.keys_read) > len(Key) // 2
        if reads_letters and rng.random() < _TYPING_CHANCE:
            source = chain.from_iterable(typing(self._word(node), tap) for _ in range(frames))
        moves: list[KeyHold] = []
        while frames > 0 or moves[-1].keys:
            moves.append(next(source))
            frames -= moves[-1].frames
        return self._playing(node, moves, style)

    def _playing(self, node: _Node, moves: Sequence[KeyHold], style: PlayStyle) -> Task:
        node.plays += 1
        self._playing_frames += (frames := sum(move.frames for move in moves))
        return Task(partial(tasks.play, self._setup, node.waypoint, moves), node, frames, style)

    def _style_for(self, node: _Node) -> PlayStyle:
        """Play with the keys that were answered here, or anywhere, or that are read, or none."""
        here, read = node.answered or node.inherited, node.keys_read or list(Key)
        choices = here or read, self.coverage.keys_answered or read, read, ()
        [keys] = self._random.choices(choices, (10, 4, 6, 1))
        # Not every bench has a joystick, so it is the lesser choice where keys will do.
        on_keyboard = [key for key in keys if not isinstance(key, Joy)]
        if on_keyboard and self._random.random() < _NO_JOYSTICK_CHANCE:
            keys = on_keyboard
        return PlayStyle.drawn(keys, self._random)

    def _word(self, node: _Node) -> str:
        if not self._words:
            banks = node.waypoint.banks
            words = words_in(b"".join([banks[5][DISPLAY_BYTES:], banks[2], banks[0]])) or ["1"]
            self._words.extend(self._random.sample(words, len(words)))
        return self._words.popleft()
