"""Decides what to play next. It runs nothing itself.

It keeps the waypoints at which something new was seen. From those it tries each key in turn, or
plays at random with the keys that the program has answered. All is decided by the seed and by the
outings' results in their order, so it does not matter which core ran them, or when.
"""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from rig.exploring import outings
from rig.exploring.activity import Feature
from rig.exploring.code import Place
from rig.exploring.coverage import Coverage
from rig.exploring.moves import IDLE, Move, Style, typing, words_in
from rig.exploring.novelty import SeenValues, Values
from rig.exploring.outings import Leg, Outing, is_listening, tap_frames
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import STILL_FRAMES, Stall
from rig.exploring.tracer import StopKind, Waypoint
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.keys import CONTROLS, Control, Joy, Key
from rig.spectrum.presses import NO_KEYS, Keys

_MOST_NODES = 96
_KEYS_AT_A_TIME = 10
_TRYING_SHARE = 0.45
"""Of the machine's time, at most so much goes on trying keys in turn."""
_PLAY_FRAMES, _LONG_PLAY_FRAMES = (60, 250), 500
_FEWEST_FRAMES = 25
"""An outing counts for so many, however soon the program stopped."""
_DEEPEST_FRAMES = 15_000
"""No run goes on for longer after the lead, so that every finding can be replayed many times."""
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
    style: Style | None = None
    answered: list[Control] = field(default_factory=list)
    tries: int = 0
    plays: int = 0


class Task(NamedTuple):
    """Work for any core, and what its result is to be given back with."""

    run: Callable[[], Outing]
    start: _Node | Waypoint
    frames: int = 0
    """About how many it will take."""
    style: Style | None = None
    """That of its play. None if it tries keys in turn."""
    is_long: bool = False


class Search:
    """The search of one program, from the leg that brought it to where play begins."""

    def __init__(self, setup: Setup, first: Leg, seed: int) -> None:
        self.frames = 0
        """Played so far."""
        self.coverage = Coverage(first.end.banks)
        self.stalls: list[Stall] = []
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
        self._stillnesses: Counter[Place] = Counter()
        self._furthest: _Node | None = None
        """Where the one run that goes on and on has got to."""
        self._is_on_long_run = False
        self._trying_frames = self._playing_frames = 0
        self._words: deque[str] = deque()
        self._queued = deque([self._playing(self._root, [Move(NO_KEYS, 2 * STILL_FRAMES)], IDLE)])
        self._worth_of_news(first)

    def plan(self, has_time: bool) -> Task | None:
        """The next piece of work, if any. With no time left, it only looks into still pictures."""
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

    def learn(self, task: Task, outing: Outing) -> None:
        """Take in the result of the oldest task that is out."""
        if isinstance(task.start, Waypoint):
            self._note_stall(outing.stall, task.start)
            return
        self.frames += max(outing.frames, _FEWEST_FRAMES)
        if task.style is None:
            self._learn_from_tries(task.start, outing.legs)
            return
        last = self._learn_from_play(task.start, outing.legs, task.style)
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

    def _learn_from_tries(self, parent: _Node, legs: Sequence[Leg]) -> None:
        for leg in legs:
            if leg.key and leg.was_answered and leg.key not in parent.answered:
                parent.answered.append(leg.key)
        for leg in legs:
            worth, variables = self._worth_of_news(leg), self._values.add(leg.values)
            if worth or len(variables):
                self._keep(parent, leg, worth, variables, None)
                self._watch_for_stall(leg.end)

    def _learn_from_play(self, parent: _Node, legs: Sequence[Leg], style: Style) -> _Node | None:
        """Returns the node at its end, if the program can go on from there."""
        node, worth = None, 0.0
        for leg in legs:
            worth = min(worth + self._worth_of_news(leg), _NEW_CODE + _NEW_SCREEN)
            variables, pace = self._values.add(leg.values), leg.end.pace
            # News that comes while the program is at work is credited to where it listens again.
            is_at_work = pace.poll_frames and not is_listening(pace)
            if leg is legs[-1] or (not is_at_work and (worth or len(variables))):
                node, worth = self._keep(parent, leg, worth, variables, style), 0
        for first, second in pairwise(legs):
            self.coverage.add_successive(first.activity, second.activity)
        self._watch_for_stall(legs[-1].end)
        return node

    def _worth_of_news(self, leg: Leg) -> float:
        """Record what a leg did, and say how much its end is worth going back to."""
        stop = leg.end.stop
        if stop and stop.kind is not StopKind.END:
            if (sign := (stop.kind, stop.place, stop.said)) not in self._stops:
                self.suspects.append(leg.end.trail.route)
            self._stops.add(sign)
        news = self.coverage.add(leg)
        worth = _NEW_CELLS * min(news.cells / _MANY_CELLS, 1)
        return worth + (_NEW_CODE if news.code else 0) + (_NEW_SCREEN if news.screen else 0)

    def _watch_for_stall(self, end: Waypoint) -> None:
        """Look closer at a still picture, but ever more seldom at about the same place."""
        if end.pace.still_frames >= STILL_FRAMES and self._goes_on(end):
            self._stillnesses[end.pc >> 4] += 1
            if self._stillnesses[end.pc >> 4].bit_count() == 1:
                look = partial(outings.look_for_stall, self._setup, end, tuple(self.stalls))
                self._looks.append(Task(look, end))

    def _note_stall(self, stall: Stall | None, start: Waypoint) -> None:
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
        self, parent: _Node, leg: Leg, worth: float, variables: Values, style: Style | None
    ) -> _Node | None:
        """Make a node of a leg's end, in the place of the least promising if there is no room."""
        if not self._goes_on(leg.end):
            return None
        read, inherited = leg.activity.controls_read(), parent.answered or parent.inherited
        node = _Node(leg.end, worth, variables, leg.key, read, inherited, style)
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
            run = partial(outings.try_keys, self._setup, node.waypoint, some, held, tap)
            yield Task(run, node, frames)

    def _play_from(self, node: _Node, frames: int) -> Task:
        rng, tap, style = self._random, tap_frames(node.waypoint.pace), node.style
        if not (style and style.keys and rng.random() < _SAME_STYLE_CHANCE):
            style = self._style_for(node)
        source = style.moves(tap, rng)
        reads_letters = not node.keys_read or len(node.keys_read) > len(Key) // 2
        if reads_letters and rng.random() < _TYPING_CHANCE:
            source = chain.from_iterable(typing(self._word(node), tap) for _ in range(frames))
        moves: list[Move] = []
        while frames > 0 or moves[-1].keys:
            moves.append(next(source))
            frames -= moves[-1].frames
        return self._playing(node, moves, style)

    def _playing(self, node: _Node, moves: Sequence[Move], style: Style) -> Task:
        node.plays += 1
        self._playing_frames += (frames := sum(move.frames for move in moves))
        return Task(partial(outings.play, self._setup, node.waypoint, moves), node, frames, style)

    def _style_for(self, node: _Node) -> Style:
        """Play with the keys that were answered here, or anywhere, or that are read, or none."""
        here, read = node.answered or node.inherited, node.keys_read or list(Key)
        choices = here or read, self.coverage.keys_answered or read, read, ()
        [keys] = self._random.choices(choices, (10, 4, 6, 1))
        # Not every bench has a joystick, so it is the lesser choice where keys will do.
        on_keyboard = [key for key in keys if not isinstance(key, Joy)]
        if on_keyboard and self._random.random() < _NO_JOYSTICK_CHANCE:
            keys = on_keyboard
        return Style.drawn(keys, self._random)

    def _word(self, node: _Node) -> str:
        if not self._words:
            banks = node.waypoint.banks
            words = words_in(b"".join([banks[5][DISPLAY_BYTES:], banks[2], banks[0]])) or ["1"]
            self._words.extend(self._random.sample(words, len(words)))
        return self._words.popleft()
