"""A bench's video: calibrating it, reading it, and proving it healthy."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rig.bench.bench import Sighting
from rig.bench.health import Health
from rig.bench.video.calibrating import check_legible, check_palette, learn_picture, measure_stored
from rig.bench.video.camera import (
    CalibratedCamera,
    NoSignal,
    PictureMoved,
    VideoFault,
    refuse_no_signal,
)
from rig.bench.video.testcard import (
    RunningCard,
    border_trouble,
    card_snapshot,
    late_share,
    presses_each,
)
from rig.drivers.journal import Journal
from rig.drivers.keyboard import Keyboard
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, RigError
from rig.loading.footprint import Placing
from rig.loading.link import LoadFault, SetBorder
from rig.loading.loader import Loader, LoadReport
from rig.spectrum.cells import Region
from rig.spectrum.keys import Control
from rig.spectrum.presses import Presses
from rig.spectrum.snapshot import Snapshot
from rig.userfiles.pictures import write_picture
from rig.vision.calibrate.calibration import (
    Acuity,
    Calibration,
    read_calibration,
    write_calibration,
)
from rig.vision.card import is_card
from rig.vision.drawing import overlay
from rig.vision.geometry import Floats
from rig.vision.golden.comparing import Comparer
from rig.vision.golden.discrepancies import Detail
from rig.vision.golden.files import Golden
from rig.vision.golden.pooling import pool, pooled_border
from rig.vision.locate.paper import locate
from rig.vision.no_signal import BARS, no_signal
from rig.vision.read.drift import NO_DRIFT, Drift
from rig.wires.boundary import Camera, Clock

_CARD_DEADLINE_S = 3.0
_RESET_SHOWS_S = 1.5
"""A 128 clears its memory before it draws anything."""
_RECALIBRATE = "If the picture has changed for good, run `rig calibrate`."


class WiredVideo:
    """The camera, with what is known of its picture.

    `calibration_path` is read if it exists. `keep` saves there a calibration made unasked. With
    `kempston`, the test card reads that joystick too.
    """

    def __init__(
        self,
        camera: Camera,
        clock: Clock,
        loader: Loader,
        keyboard: Keyboard,
        journal: Journal,
        *,
        calibration_path: Path | None = None,
        keep: bool = True,
        kempston: bool = False,
    ) -> None:
        self.camera = camera
        self.calibration_path = calibration_path
        self._clock = clock
        self._loader = loader
        self._keyboard = keyboard
        self._journal = journal
        self._keep = keep
        self._kempston = kempston
        self._calibrated: CalibratedCamera | None = None
        self.program_is_gone = False
        """Whether the test card, or a load that failed, has replaced the program."""
        self.has_loaded = False
        """Whether any program has been loaded since the bench was opened."""

    @property
    def calibration(self) -> Calibration | None:
        """The one in use, or else the saved one. The machine is left alone."""
        path = self.calibration_path
        if self._calibrated is None and path is not None and path.exists():
            self._calibrated = CalibratedCamera(self.camera, read_calibration(path))
        return self._calibrated.calibration if self._calibrated else None

    @property
    def drift(self) -> Drift:
        return self._calibrated.drift if self._calibrated else NO_DRIFT

    @property
    def overlay_path(self) -> Path | None:
        path = self.calibration_path
        return path and path.with_name(f"{path.name.removesuffix('.json')}.png")

    def prepare(self, progress: Progress = no_progress) -> Calibration:
        """Calibrate, unless that has been done. It may load the test card."""
        return self._prepared(progress).calibration

    @property
    def noisy(self) -> bool:
        return self.prepare().noisy

    @property
    def can_freeze_unseen(self) -> bool:
        # Noise makes every live frame differ from the last, and the camera notices if one does not.
        return not self.noisy

    @property
    def corners(self) -> Floats:
        return self.prepare().corners

    def comparer(self, golden: Golden, ignore: Sequence[Region], detail: Detail) -> Comparer:
        camera = self._prepared(no_progress)
        if camera.calibration.measure is None:
            raise VideoFault(
                "This bench's calibration does not say what its video can show. Load a program "
                "first, or run `rig calibrate`."
            )
        return Comparer(golden, camera.calibration, ignore, detail, camera.drift)

    def measure(self, progress: Progress = no_progress) -> None:
        """Do all that a load needs the test card for, unless that has been done."""
        self._measured(progress)

    def acuity(self) -> Acuity:
        """What the video can show. It may load the test card."""
        measure = self._measured(no_progress).calibration.measure
        assert measure is not None
        return measure().acuity

    def golden_of(self, sightings: Sequence[Sighting], border: bool = False) -> Golden:
        frames = [(each.frame.image, each.screen.bitmap, each.shown_s) for each in sightings]
        camera = self._prepared(no_progress)
        golden = pool(frames, camera.calibration, camera.drift)
        if not border:
            return golden
        readings = [(image, bitmap) for image, bitmap, _ in frames]
        return replace(golden, border=pooled_border(readings, camera.calibration, camera.drift))

    def look(self, after_s: float | None = None) -> Sighting:
        """Read a frame not read before; with `after_s`, one that was drawn later than that."""
        return self._prepared(no_progress).look(after_s)

    def every_frame(self, seconds: float) -> Iterator[Sighting]:
        """Read every frame that is drawn from now on, for so long."""
        return self._prepared(no_progress).every_frame(self._clock.now_s(), seconds)

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        placing: Placing = Placing.BEST,
        presses: Presses | None = None,
    ) -> LoadReport:
        """Load a program, and prove on the way that the video is live, in colour and on time."""
        # Calibrating needs the machine, so it cannot wait until the program is running.
        camera, trouble = self._measured(progress), None

        def time_video(set_border: SetBorder) -> None:
            nonlocal trouble
            # It may be the link that has failed, which the loader is about to find out.
            trouble = border_trouble(camera, set_border)

        self.program_is_gone = True
        try:
            report = self._loader.load(snapshot, progress, time_video, placing, presses)
        except LoadFault:
            # The loader watches the border, so dead video looks to it like a dead receiver.
            sighting = camera.look(self._clock.now_s())
            refuse_no_signal(sighting.frame.image)
            if sighting.fault:
                raise sighting.fault from None
            raise
        if trouble:
            raise trouble
        self.program_is_gone, self.has_loaded = False, True
        return report

    def check(self, keys: Sequence[Control] = ()) -> Health:
        """Load the test card, and measure the video and these keys strictly.

        Raises BenchFault if the video is dead or late, or a key is. What fails only now and then
        is in the Health.
        """
        self.program_is_gone = True
        self._prove_signal()
        followed = self._calibrated.drift if self._calibrated and self.has_loaded else None
        self.show_card()
        camera = self._prepared(no_progress)
        if followed and camera.drift.goes_beyond(followed, camera.calibration.response):
            raise VideoFault(
                "The picture's gain or place has drifted, unseen while the program ran, so it may "
                f"have been misread. {_RECALIBRATE}"
            )
        card = RunningCard(camera.look, self._keyboard, self._clock)
        card.refuse_stuck_keys()
        late = late_share(card.latency(), camera.calibration.latency_s)
        wired = self._keyboard.wired
        health = Health(
            {key: card.count(wired(key), presses_each(len(keys))) for key in keys}, late
        )
        self._journal.note("video", f"the test card shows: {health}")
        return health

    def calibrate(self, progress: Progress = no_progress) -> Calibration:
        """Learn the picture afresh, and save it. The test card is left running."""
        return self._calibrate(progress, save=True).calibration

    def show_card(self, progress: Progress = no_progress) -> Sighting:
        """Load the test card, and prove that the video is live, in place and legible."""
        if self.calibration is None:
            return self._prepared(progress).look()
        camera = self._prepared(progress)
        loaded_s = self._load_card(progress)
        sighting = camera.settled_look(loaded_s)
        while not is_card(sighting.screen):
            if sighting.shown_s > loaded_s + _CARD_DEADLINE_S:
                raise _why_no_card(sighting, camera.calibration)
            sighting = camera.look()
        RunningCard(camera.look, self._keyboard, self._clock).prove_live()
        sighting = camera.look()
        check_legible(sighting.screen, _RECALIBRATE)
        view = camera.calibration.reader(camera.drift).follow(sighting.frame.image)
        check_palette(view, _RECALIBRATE)
        return sighting

    def _prove_signal(self) -> None:
        """Raise NoSignal if the picture is blank, and a reset does not end that at once.

        The test card takes so long to load that a lost signal could come back meanwhile.
        """
        frame = self.camera.frame(self._clock.now_s())
        if not (shown := no_signal(frame.image)):
            return
        if shown == BARS:
            raise NoSignal(shown)
        self._loader.reset()
        deadline_s = self._clock.now_s() + _RESET_SHOWS_S
        while no_signal(frame.image):
            if frame.arrived_s > deadline_s:
                raise NoSignal(f"{shown}, even after a reset")
            frame = self.camera.frame(frame.arrived_s + _RESET_SHOWS_S / 10)

    def _prepared(self, progress: Progress) -> CalibratedCamera:
        if self.calibration is None or self._calibrated is None:
            return self._calibrate(progress, save=self._keep)
        return self._calibrated

    def _measured(self, progress: Progress) -> CalibratedCamera:
        """As `_prepared`, but a stored calibration that has not been measured now is."""
        camera = self._prepared(progress)
        if camera.calibration.measure is not None:
            return camera
        self.show_card(progress)
        calibration = measure_stored(camera)
        self._calibrated = CalibratedCamera(self.camera, calibration, camera.drift)
        if self._keep and self.calibration_path:
            # A calibration that cannot be written over is measured again next time.
            with suppress(RigError):
                write_calibration(self.calibration_path, calibration)
        return self._calibrated

    def _calibrate(self, progress: Progress, save: bool) -> CalibratedCamera:
        loaded_s = self._load_card(progress)
        progress("Calibrating", 0.0)
        picture = learn_picture(self.camera, loaded_s)
        progress("Calibrating", 0.4)
        untimed = CalibratedCamera(self.camera, picture)
        latency = RunningCard(untimed.look, self._keyboard, self._clock).latency()
        calibration = replace(picture, latency_s=latency.worst_s)
        self._calibrated = CalibratedCamera(self.camera, calibration, untimed.drift)
        self._journal.note("video", f"calibrated; at most {latency.worst_s * 1000:.0f} ms late")
        if save and self.calibration_path and self.overlay_path:
            write_calibration(self.calibration_path, calibration)
            seen = self._calibrated.look()
            write_picture(
                self.overlay_path, overlay(seen.frame.image, calibration.geometry, seen.screen)
            )
        progress("Calibrating", 1.0)
        return self._calibrated

    def _load_card(self, progress: Progress) -> float:
        self.program_is_gone = True
        self._keyboard.release_all()
        self._loader.load(
            card_snapshot(self._kempston),
            lambda stage, done: progress(f"Test card: {stage.lower()}", done),
        )
        return self._clock.now_s()


def _why_no_card(sighting: Sighting, calibration: Calibration) -> BenchFault:
    refuse_no_signal(sighting.frame.image)
    if sighting.fault:
        return sighting.fault
    found = locate(sighting.frame.image)
    if found and abs(found.corners - calibration.corners).max() > calibration.geometry.scale / 2:
        return PictureMoved(
            "The picture has moved since the bench was calibrated. "
            "Put it back, or run `rig calibrate`."
        )
    return VideoFault(
        "The test card is running, but the video does not show it. Check that the grabber is "
        f"on this Spectrum and has not frozen. {_RECALIBRATE}"
    )
