"""Steers a game's cursor in a closed loop: every move of it is confirmed from the picture."""

from collections import Counter
from functools import reduce
from itertools import accumulate

from rig.boardgames.referee.cursor import Route, routes
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    TRIES,
    Stall,
    StateMachine,
    TakeFrame,
    look_until,
    press,
)
from rig.boardgames.view import Flaw
from rig.spectrum.keys import Chord, chord_name

_MOST_LEGS = 60
"""Far more than crossing a board takes, one step at a time, with every other key lost."""


class Steering:
    """Steers through one game, and remembers which direction keys have worked and failed in it."""

    def __init__(self) -> None:
        self.last_direction: Chord | None = None
        """The last key of the last `steer`, if it took any."""
        self.proven: set[Chord] = set()
        self.has_missed = False
        self.doubted: set[tuple[str, Chord]] = set()
        """Each cell and key on the first route that went astray, until they have been tried."""
        self._misses: Counter[Chord] = Counter()
        self._suspect_keys: set[Chord] = set()

    def steer(self, state: GameState, target: str) -> StateMachine[GameState]:
        """Steer until the cursor has been seen on the target, with every key released."""
        self.last_direction = None
        if state.shown_s <= state.steered_s:
            # Keys that were sent ahead have yet to show.
            state = yield TakeFrame(state.steered_s)
        for _ in range(_MOST_LEGS):
            if state.cursor.is_on(target):
                return state
            ways = routes(state.view, state.cursor.cell)
            # A cursor that cannot be seen on the target steps aside, to be seen coming back.
            route = ways[target] or list(ways.values())[1]
            # One key at a time shows which of several is the one that fails.
            suspect = self._suspect_keys.intersection(route)
            state = yield from self._walk(state, route[:1] if suspect else route)
        message = f"The cursor could not be brought to {target}."
        raise Stall(Flaw("input", "cursor", message, expected=(target,), seen=state.cursor.cell))

    def _walk(self, state: GameState, route: Route) -> StateMachine[GameState]:
        start, attempt = state.cursor, self._misses[route[0]]
        end = reduce(state.view.step, route, start.cell)
        self.last_direction = route[-1]
        state = yield press(state.view.pace, *route, attempt=attempt, cursor_to=end)
        state = yield TakeFrame(state.up_s)
        until_s = state.up_s + PATIENCE_S[attempt]
        state = yield from look_until(state, until_s, lambda now: now.cursor.is_on(end))
        if start.in_sight and state.cursor.is_on(end):
            self.proven.update(route)
            self._suspect_keys.difference_update(route)
            for direction in route:
                del self._misses[direction]
        elif start.in_sight and state.cursor.in_sight:
            if not self.has_missed:
                cells = accumulate(route, state.view.step, initial=start.cell)
                self.doubted = set(zip(cells, route, strict=False))
            self.has_missed = True
            self._suspect_keys.update(route)
            if len(route) == 1:
                self._missed(route[0], start.cell, end, state.cursor.cell)
        return state

    def _missed(self, key: Chord, start: str, expected: str, seen: str) -> None:
        self._misses[key] += 1
        if self._misses[key] < TRIES:
            return
        outcome = "left it there" if seen == start else f"took it to {seen}"
        message = (
            f"Key {chord_name(key)} should take the cursor from {start} to {expected}, "
            f"but {outcome}. It failed {TRIES} times running."
        )
        raise Stall(Flaw("input", "cursor", message, expected=(expected,), seen=seen), key)
