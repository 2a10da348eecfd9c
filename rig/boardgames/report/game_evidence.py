"""Keeps one game's evidence as it is played: the judged Screens, and the frames behind them."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from rig.bench.bench import Sighting
from rig.boardgames.judge import Judge, Observation
from rig.boardgames.referee.loop import Listener
from rig.boardgames.report.game_folder import GameFolder, GameHeader, ObservationLine, pack_pixels
from rig.boardgames.view import Reading
from rig.evidence.disk import Disk
from rig.evidence.pictures import PictureSaver
from rig.vision.drawing import draw_screen

_BEFORE = 4
_AFTER = 3
"""How many changes of picture a finding's clip has before and after the frame that was judged."""
JUDGED_CLIP_FRAME = f"clip-{_BEFORE}.jpg"
_MOST_LOSSLESS_CLIPS = 8
"""Only this many clips keep lossless frames on each side. A build may be wrong at every ply, and a
noisy frame takes most of a megabyte."""


@dataclass
class _Clip:
    folder: Path
    lossless: bool
    frames_after: int = 0


class GameEvidence(Listener):
    """Fills one game's folder."""

    def __init__(
        self, folder: GameFolder, game: str, judge: Judge, disk: Disk, pictures: PictureSaver
    ) -> None:
        self._folder = folder
        self._judge = judge
        self._disk = disk
        self._pictures = pictures
        self._changes: deque[Sighting] = deque(maxlen=_BEFORE + 1)
        self._reading: Reading | None = None
        self._unfinished: list[_Clip] = []
        self._clips = 0
        self._pictured_ply = -1
        self.latest: Sighting | None = None
        view, start = judge.view, judge.view.rules.to_text(judge.position)
        header = GameHeader.model_validate(
            {"game": game, "view": view.to_json(), "seats": judge.seats, "start": start}
        )
        disk.write(folder.screens, f"{header.model_dump_json()}\n".encode())

    def sighted(self, sighting: Sighting) -> None:
        self.latest = sighting
        if (reading := self._judge.view.read(sighting.screen)) == self._reading:
            return
        self._reading = reading
        self._changes.append(sighting)
        for clip in self._unfinished:
            self._add_after(clip, sighting)
        self._unfinished = [clip for clip in self._unfinished if clip.frames_after < _AFTER]

    def judged(self, observation: Observation, judge: Judge, sighting: Sighting | None) -> None:
        line = ObservationLine(observation=observation, pixels=pack_pixels(observation.screen))
        self._disk.append(self._folder.screens, line.model_dump_json(exclude_defaults=True) + "\n")
        before, self._judge = self._judge, judge
        if (sighting := sighting or self.latest) is None:
            return
        on_board = judge.moves or judge.view.read(sighting.screen).cells
        if on_board and len(judge.moves) > self._pictured_ply:
            self._pictured_ply = len(judge.moves)
            picture = self._folder.ply(self._pictured_ply)
            self._pictures.save(picture, sighting.frame.image)
            self._pictures.save(GameFolder.as_read(picture), draw_screen(sighting.screen))
        if len(judge.findings) > len(before.findings):
            self._begin_clip(self._folder.frames(before.observations), sighting)

    def _begin_clip(self, folder: Path, judged: Sighting) -> None:
        self._clips += 1
        clip = _Clip(folder, self._clips <= _MOST_LOSSLESS_CLIPS)
        # The last of these changes has the same picture as the judged frame, so leave it out.
        before = [s for s in self._changes if s.shown_s <= judged.shown_s][:-1]
        for number, sighting in enumerate([*before, judged], _BEFORE - len(before)):
            self._pictures.save(folder / f"clip-{number}.jpg", sighting.frame.image)
        self._pictures.save(folder / "judged.png", judged.frame.image)
        read = GameFolder.as_read(folder / JUDGED_CLIP_FRAME)
        self._pictures.save(read, draw_screen(judged.screen))
        if clip.lossless and before:
            self._pictures.save(folder / "before.png", before[-1].frame.image)
        for sighting in [s for s in self._changes if s.shown_s > judged.shown_s][:_AFTER]:
            self._add_after(clip, sighting)
        if clip.frames_after < _AFTER:
            self._unfinished.append(clip)

    def _add_after(self, clip: _Clip, sighting: Sighting) -> None:
        clip.frames_after += 1
        image = sighting.frame.image
        self._pictures.save(clip.folder / f"clip-{_BEFORE + clip.frames_after}.jpg", image)
        if clip.lossless and clip.frames_after == 1:
            self._pictures.save(clip.folder / "after.png", image)
