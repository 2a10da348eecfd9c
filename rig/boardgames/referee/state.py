"""All that the referee knows of a game, and how each frame, press and judgement changes it."""

import math
from dataclasses import dataclass, replace

from rig.bench.bench import Sighting
from rig.boardgames.judge import ON_THE_BOARD, Event, Judge, Observation
from rig.boardgames.referee.cursor import Cursor
from rig.boardgames.rules import OWNERS, Move, Rules
from rig.boardgames.view import STRAY, Phase, Reading, View

_SHORTEST_DROPOUT_S = 0.1
"""A dropout shorter than this hides nothing that matters."""
_PAUSE_S = 0.3
"""A busy picture that stands still this long is a deliberate pause, not a step in drawing."""


@dataclass(frozen=True)
class Dropout:
    """A time without a picture, after which the picture came back."""

    seconds: float
    ended_s: float


@dataclass(frozen=True)
class GameState:
    """All that the referee knows of a game at one moment. Each change makes a new one."""

    judge: Judge
    sighting: Sighting
    """The latest frame."""
    reading: Reading
    """What that frame means in the game's terms."""
    cursor: Cursor
    now_s: float
    lit_s: float
    """When the latest frame that was not dark was shown."""
    gap_s: float = math.inf
    """The time between the last two frames. Infinite until there have been two."""
    dropout: Dropout | None = None
    """The latest dropout that has ended since a screen was last judged."""
    stuck_on: Reading | None = None
    """The last screen that was judged. None once the game has shown any life after it."""
    pressed_s: float = -math.inf
    """When the latest keys were sent."""
    up_s: float = -math.inf
    """When all those keys will have been released."""
    steered_s: float = -math.inf
    """When the latest direction keys will have been released."""
    moved_s: float = -math.inf
    """When the last ply was shown."""
    changed_s: float = math.inf
    """When the latest frame's picture was first shown. On noisy video, each frame is new."""
    pause: Sighting | None = None
    """The latest frame in which the game was busy, and had stood still for a while."""
    pause_of_ply: Sighting | None = None
    """That frame, if it is known to have come during the last ply."""

    @classmethod
    def first(cls, judge: Judge, sighting: Sighting, now_s: float) -> "GameState":
        cursor = Cursor.on(judge.view.rules.cells[0])
        reading = judge.view.read(sighting.screen)
        return cls(judge, sighting, reading, cursor, now_s, lit_s=sighting.shown_s)

    @property
    def view(self) -> View:
        return self.judge.view

    @property
    def rules(self) -> Rules:
        return self.judge.view.rules

    @property
    def shown_s(self) -> float:
        return self.sighting.shown_s

    def observation(
        self, event: Event, sighting: Sighting | None, move: Move | None = None
    ) -> Observation:
        """What the judge is told of a frame, or of an event that no frame shows."""
        if sighting is None:
            return Observation(event, self.now_s, move=move)
        moved = self.steered_s > self.moved_s and event is not Event.MOVE
        return Observation(event, sighting.shown_s, sighting.screen, move, cursor_moved=moved)

    def shows_taken(self, cell: str) -> bool:
        """Whether the latest frame shows a cell as that of the side which is to move."""
        if self.reading.phase not in ON_THE_BOARD:
            return False
        return self.reading.cells[self.rules.index[cell]] == OWNERS[self.judge.position.turn]

    def has_changed_from(self, before: Reading) -> bool:
        """Whether the game has done anything. A blinking cursor, or a cell unread, is nothing."""
        now = self.reading
        if now.phase is not before.phase or now.busy != before.busy:
            return True
        if now.detail != before.detail or now.turn not in (before.turn, None):
            return True
        scores = zip(before.score or (), now.score or (), strict=False)
        cells = zip(self.judge.position.cells, before.cells, now.cells, strict=False)
        return any(None not in pair and pair[0] != pair[1] for pair in scores) or any(
            shown in OWNERS + STRAY and shown not in (owner, was) for owner, was, shown in cells
        )

    def after_frame(self, sighting: Sighting, now_s: float) -> "GameState":
        reading, dark_s = self.view.read(sighting.screen), sighting.shown_s - self.lit_s
        came_back = self.sighting.dark and not sighting.dark and dark_s > _SHORTEST_DROPOUT_S
        playing = reading.phase is Phase.PLAY
        changed_s = self.changed_s if sighting.screen == self.sighting.screen else sighting.shown_s
        pauses = reading.busy and changed_s <= sighting.shown_s - _PAUSE_S
        after = replace(
            self,
            sighting=sighting,
            reading=reading,
            cursor=self.cursor.seen(self.view, reading.cursors if playing else frozenset()),
            now_s=now_s,
            lit_s=self.lit_s if sighting.dark else sighting.shown_s,
            gap_s=sighting.shown_s - self.shown_s,
            dropout=Dropout(dark_s, sighting.shown_s) if came_back else self.dropout,
            changed_s=changed_s,
            pause=sighting if pauses else self.pause,
        )
        return replace(after, stuck_on=None) if after._shows_life() else after

    def after_press(
        self, cursor_to: str | None, up_s: float, sent_s: float, now_s: float
    ) -> "GameState":
        after = replace(self, pressed_s=sent_s, up_s=up_s, now_s=now_s)
        if cursor_to is None:
            return after
        return replace(after, cursor=replace(self.cursor, expected=cursor_to), steered_s=up_s)

    def after_record(self, observation: Observation) -> "GameState":
        judge, screen = self.judge.record(observation), observation.screen
        after = replace(self, judge=judge, stuck_on=None)
        if observation.event is Event.FLAW:
            return after
        after = replace(after, dropout=None, stuck_on=self.view.read(screen) if screen else None)
        if observation.event is Event.MOVE:
            pause, time_s = self.pause, observation.time_s
            is_within = screen and pause and self.moved_s < pause.shown_s < time_s
            after = replace(after, moved_s=time_s, pause_of_ply=pause if is_within else None)
        if observation.cursor_moved and judge.position == self.judge.position:
            return after
        return replace(after, cursor=self.cursor.after_move(judge, self.reading.cursors))

    def _shows_life(self) -> bool:
        if self.stuck_on is None or self.sighting.dark:
            return False
        cursor_moved = not self.reading.cursors <= self.stuck_on.cursors
        return cursor_moved or self.has_changed_from(self.stuck_on)
