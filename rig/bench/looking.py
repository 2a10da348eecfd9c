"""One look at a bench's video, which leaves the Spectrum and the adapter alone if it can."""

from collections.abc import Callable, Sequence
from contextlib import closing

from rig.bench.choice import BenchChoice
from rig.bench.lock import lock_devices
from rig.bench.opening import acquire_wired_bench, wired_settings
from rig.bench.video.camera import CalibratedCamera, refuse_no_signal
from rig.bench.wiring import wires_of
from rig.errors import UsageError
from rig.vision.calibrate.calibration import Calibration, read_calibration
from rig.vision.no_signal import no_signal
from rig.vision.uncalibrated.picture import PictureReading, read_any_picture
from rig.wires.boundary import Image

_WARM_UP_S = 2.0
"""A grabber's first frames are often blank, and a machine just switched on is still starting."""


def look_at_bench(
    choice: BenchChoice,
    corners: Sequence[tuple[float, float]] | None,
    calibration: Calibration | None,
    warn: Callable[[str], None],
) -> tuple[Image, PictureReading]:
    """Read one frame, by the bench's calibration unless `corners` or another is given."""
    name, settings = wired_settings(
        choice, "it has no picture between runs. Use `rig load --shot FILE`."
    )
    saved = settings.calibration
    if corners is None and calibration is None and saved and saved.exists():
        calibration = read_calibration(saved)
    with lock_devices(name, settings.devices, choice.wait_s):
        wires = wires_of(settings, choice.seed)
        with closing(wires.open_camera()) as camera:
            ready_s = wires.clock.now_s() + _WARM_UP_S
            if calibration and corners is None:
                sighting = CalibratedCamera(camera, calibration).settled_look(ready_s)
                image = sighting.frame.image
                if sighting.fault:
                    raise sighting.fault
                if not no_signal(image):
                    return image, PictureReading(sighting.screen, calibration.geometry)
            else:
                image = camera.frame(ready_s).image
    refuse_no_signal(image)
    try:
        return image, read_any_picture(image, corners, calibration)
    except UsageError:
        if corners is not None or calibration is not None:
            raise
    warn(
        "The paper's edges do not show, so the bench will now calibrate itself. That resets the "
        "Spectrum; the picture from before is kept."
    )
    with acquire_wired_bench(choice, name, settings) as bench:
        return image, read_any_picture(image, calibration=bench.video.prepare())
