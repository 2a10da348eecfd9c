"""Tells the page what to show."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rig.bench.bench import Ability, Bench, Sighting
from rig.evidence.folder import REPORT
from rig.hearing.sound import Sound
from rig.recording.checks import RecordedCheck, moving_regions, phrases_in
from rig.recording.messages import Medium, picture_file, sound_samples
from rig.recording.moment import Moment
from rig.recording.recording import RecordedPlay, key_of
from rig.recording.replaying import Replayed
from rig.recording.server import PageServer
from rig.spectrum.presses import FramePress
from rig.wires.boundary import Image
from rig.wording import count


class _Row(NamedTuple):
    """One line of the list of steps. With no key, it cannot be deleted."""

    frame: int
    key: str
    kind: str
    what: str
    detail: str = ""
    problem: str | None = None


class PageView:
    """The page, as the recorder sees it. It sends only what the page does not have."""

    def __init__(self, server: PageServer, bench: Bench, program: str, output: Path) -> None:
        self._server = server
        self._bench = bench
        self._program = program
        self._output = output
        self._rows: list[_Row] = []
        self._listed: object = None
        self._state: dict[str, object] = {"frame": 0, "end": 0, "speed": 1}
        self._picture: tuple[Image, bytes] | None = None

    def greet(self, can_rewind: bool) -> None:
        """Set up a page that knows nothing yet."""
        self._rows, self._listed = [], None
        abilities = self._bench.abilities - (set() if can_rewind else {Ability.MEMORY})
        self._server.tell(
            "setup",
            program=self._program,
            bench=self._bench.name,
            output=self._output,
            abilities=[ability.name.lower() for ability in abilities],
            frame_s=self._bench.model.frame_s,
        )

    def show_state(self, mode: str, frame: int, end: int, speed: float, doing: str | None) -> None:
        self._state = {"mode": mode, "frame": frame, "end": end, "speed": speed, "doing": doing}
        self._server.tell("state", **self._state)

    def show_work(self, stage: str, done: float = 0) -> None:
        """Say why the page must wait. It is a Progress."""
        doing = f"{stage}: {done:.0%}" if done else f"{stage}…"
        self._server.tell("state", **self._state | {"mode": "busy", "doing": doing})

    def show_picture(self, frame: int, sighting: Sighting) -> None:
        image = sighting.frame.image
        if self._picture is None or self._picture[0] is not image:
            self._picture = image, picture_file(image, self._bench.video.corners)
        self._server.show(Medium.PICTURE.message(frame, self._picture[1]))

    def play(self, sound: Sound) -> None:
        self._server.play(Medium.SOUND.message(0, sound_samples(sound)))

    def show_steps(self, recording: RecordedPlay) -> None:
        listing = recording, recording.edits, list(recording.checks.values())
        if self._listed == listing:
            return
        rows = [_Row(0, "", "load", self._program)]
        rows += map(_row_of_press, recording.ended)
        rows += (_row_of_press(press)._replace(detail="held") for press in recording.unended())
        rows += (_row_of_check(key, check) for key, check in recording.checks.items())
        rows.sort(key=lambda row: row.frame)
        pairs = enumerate(zip(rows, self._rows, strict=False))
        kept = next((n for n, (new, old) in pairs if new != old), min(len(rows), len(self._rows)))
        self._rows, self._listed = rows, listing
        frame_s = recording.model.frame_s
        steps = [row._asdict() | {"when": f"{row.frame * frame_s:.2f} s"} for row in rows[kept:]]
        self._server.tell("steps", kept=kept, steps=steps)

    def show_moment(self, moment: Moment) -> None:
        """Give the editors what there is to check."""
        first_frame, _, sound = moment.sound_to_check()
        self._server.send(Medium.CLIP.message(first_frame, sound_samples(sound)))
        self._server.tell(
            "moment",
            phrases=[phrase._asdict() for phrase in phrases_in(moment.screen)],
            moving=moving_regions(moment),
            has_every_frame=moment.has_every_frame,
        )

    def show_verdict(self, replayed: Replayed) -> None:
        report = Path(replayed.folder, REPORT)
        link = self._server.offer_report(report) if replayed.folder and report.exists() else ""
        self._server.tell("verdict", verdict=replayed.verdict, said=replayed.said, report=link)

    def offer_name(self, name: str) -> None:
        self._server.tell("name", name=name)

    def say_done(self, said: str) -> None:
        self._server.tell("done", said=said)

    def say_refused(self, said: str) -> None:
        self._server.tell("refused", said=said)


@lru_cache(maxsize=1 << 16)  # The list is made again whenever a key moves.
def _row_of_press(press: FramePress) -> _Row:
    detail = f"for {count(press.up_frame - press.down_frame, 'frame')}"
    return _Row(press.down_frame, key_of(press), "press", str(press.key), detail)


def _row_of_check(key: str, check: RecordedCheck) -> _Row:
    return _Row(check.frame, key, check.kind, *check.words(), check.problem)
