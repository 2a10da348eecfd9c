"""Opens the rig's pages in Chromium."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver

_FLAGS = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
if os.geteuid() == 0:
    _FLAGS.append("--no-sandbox")


def dom_of(page, scratch, place=""):
    """The page's elements once its scripts have run, without those scripts."""
    command = [
        "chromium",
        *_FLAGS,
        "--dump-dom",
        f"--user-data-dir={scratch}/user",
        page.as_uri() + place,
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return re.sub(r"<script.*?</script>", "", dom, flags=re.DOTALL)


@contextmanager
def browser(width=1280, height=720):
    """Chromium for a test to drive, with a page of that size."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        yield driver
