"""The page of `rig record`, on `emulator` in Chromium: its frame rate, and a key's delay."""

import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.figure import Figure
from rig.spectrum.models import ZX128
from tests.support.browser import browser
from tests.support.builds import PROGRAMS
from tests.support.recorder import Page, recording

SECONDS = 20
KEYS = 100

_COUNT_PICTURES = """
window.drawn = [];
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...values) {
    draw.apply(this, values);
    drawn.push(performance.now());
    window.afterDrawing?.(this);
};
"""
# From the browser's time for the key to the start of the first repaint that has the new border.
_TIME_KEYS = """
window.delays = [];
window.downMs = 0;
let border = "";
addEventListener("keydown", (event) => (downMs = event.timeStamp), true);
window.afterDrawing = (context) => {
    const before = border;
    border = context.getImageData(4, 144, 1, 1).data.join();
    if (!downMs || border === before) return;
    requestAnimationFrame(() => {
        delays.push(performance.now() - downMs);
        downMs = 0;
    });
};
"""


def _cpu_s(process) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _rate(page, folder) -> Figure:
    with recording(folder, PROGRAMS / "busy.asm") as process:
        page.open(process.url)
        page.type("q")  # This starts the sound too.
        page.wait_for_frame(100)
        page.driver.execute_script(_COUNT_PICTURES)
        began_s = _cpu_s(process)
        time.sleep(SECONDS)
        cpu_s = _cpu_s(process) - began_s
        drawn_ms = page.driver.execute_script("return drawn")
    rate = 1000 * (len(drawn_ms) - 1) / (drawn_ms[-1] - drawn_ms[0])
    name = f"Frames drawn each second in the page of `rig record`, over {SECONDS} s of a busy game"
    baseline = f"{1 / ZX128.frame_s:.1f} made by the Spectrum"
    measured = f"{rate:.1f}, for {1000 * cpu_s / len(drawn_ms):.1f} ms of the rig's CPU time each"
    return Figure(name, measured, baseline, "50", round(rate, 1) >= 50)


def _delay(page, folder) -> Figure:
    chance = random.Random(1)
    with recording(folder, PROGRAMS / "key-border.asm") as process:
        page.open(process.url)
        page.driver.execute_script(_COUNT_PICTURES + _TIME_KEYS)
        page.wait_for_frame(50)
        for number in range(KEYS):
            with page.holding("12"[number % 2]):
                time.sleep(chance.uniform(0.15, 0.17))
                page.until(lambda: page.driver.execute_script("return !downMs"))
        delays_ms = page.driver.execute_script("return delays")
    median_ms, most_ms = statistics.median(delays_ms), statistics.quantiles(delays_ms, n=20)[-1]
    measured = (
        f"{median_ms:.0f} ms; 95% within {most_ms:.0f} ms, and all in {max(delays_ms):.0f} ms"
    )
    baseline = f"{1000 * ZX128.frame_s:.0f} ms between frames"
    name = f"From a key to its picture in that page, median of {KEYS}"
    return Figure(name, measured, baseline, "At most 60 ms", most_ms <= 60)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, browser() as driver:
        page = Page(driver)
        return [_rate(page, folder), _delay(page, folder)]
