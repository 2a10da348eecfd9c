"""Makes the reference frames and calibrations again: `python -m tests.vision.make_captures`."""

import json

import cv2

from rig.drivers.keyboard import Stroke
from rig.screen.layers import screen_of
from rig.screen.screen import Colour
from rig.spectrum.keys import Key
from rig.vision.calibrate.calibration import write_calibration
from tests.support.benches import CAPTURES, stored_calibration, virtual_bench
from tests.support.builds import inkwar

FRAMES = {
    "hdmi": "inkwar-hdmi.png",
    "composite": "inkwar-composite.jpg",
    "camera": "inkwar-camera.jpg",
}
# Two players, each of whom claims a cell.
_KEYS = (Key.N1, Key.SPACE, Key.P, Key.A, Key.SPACE, Key.P)


def main():
    for kind, name in FRAMES.items():
        with virtual_bench(video=kind, calibrated=False) as rigged:
            bench = rigged.bench
            bench.load(inkwar().snapshot)
            bench.clock.sleep(1)
            up_s = bench.press([Stroke((key,), 80, 900) for key in _KEYS])
            frame = bench.video.look(up_s + 1).frame
            raster = rigged.far.machine.raster_at(frame.arrived_s - rigged.far.camera.latency_s)
            truth = screen_of(raster.display, Colour(raster.border[0]), raster.flash_swapped)
            cv2.imwrite(str(CAPTURES / name), frame.image)
            (CAPTURES / "inkwar.json").write_text(json.dumps(truth.to_json(), indent=1) + "\n")
            write_calibration(stored_calibration(kind), bench.video.calibration)
    with virtual_bench(video="clean", calibrated=False) as rigged:
        write_calibration(stored_calibration("clean"), rigged.bench.video.prepare())


if __name__ == "__main__":
    main()
