"""Runs `rig record`, and works its page in Chromium by the controls' accessible names."""

import json
import subprocess
from contextlib import contextmanager

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.command import running

PATIENCE_S = 120
_CONTROLS = "button, input, select, a, ol, [role], section[aria-label]"
_MAY_BE_NAMED = """
return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility() &&
    (each.matches("ol") || (each.ariaLabel ?? each.labels?.[0]?.textContent ?? each.textContent)
        .includes(arguments[1])));
"""
_WORDS_OF_STEPS = """
return [...arguments[0].children].map((step) =>
    [...step.querySelectorAll("span")].slice(1).map((part) => part.textContent).join(" ").trim());
"""


@contextmanager
def recording(folder, *arguments):
    """Yields the process, with the page's address as its `url`."""
    options = {"cwd": folder, "stdout": subprocess.PIPE, "text": True}
    with running("record", "--json", *arguments, **options) as process:
        process.url = json.loads(process.stdout.readline())["url"]
        yield process


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, state="Recording"):
        self.driver.get(url)
        self.wait_for_state(state)

    def until(self, condition):
        stale = [StaleElementReferenceException]
        return WebDriverWait(self.driver, PATIENCE_S, 0.03, stale).until(lambda _: condition())

    def __getitem__(self, name):
        """The control that has this accessible name, once it shows."""

        def find():
            likely = self.driver.execute_script(_MAY_BE_NAMED, _CONTROLS, name)
            return next((each for each in likely if each.accessible_name.strip() == name), None)

        return self.until(find)

    def names(self):
        """The accessible name of all that can take the focus."""
        nodes = self.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
        return [
            node["name"]["value"].strip()
            for node in nodes
            if any(each["name"] == "focusable" for each in node.get("properties", ()))
        ]

    def wait_for_state(self, state):
        self.until(lambda: self["State"].text == state)

    @property
    def frame(self):
        return int(self["Time"].text.rpartition(" ")[2] or 0)

    def wait_for_frame(self, frame):
        self.until(lambda: self.frame >= frame)

    @property
    def said(self):
        return self.driver.find_element(By.ID, "said").text

    @property
    def banner(self):
        return self.driver.find_element(By.ID, "banner").text

    @property
    def steps(self):
        """Each step's words, without its time."""
        return self.driver.execute_script(_WORDS_OF_STEPS, self["Steps"])

    @property
    def focus(self):
        return self.driver.switch_to.active_element.accessible_name.strip()

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    @contextmanager
    def holding(self, key):
        ActionChains(self.driver).key_down(key).perform()
        yield
        ActionChains(self.driver).key_up(key).perform()

    def drag(self, first, last):
        """Drag on the picture, from one pixel of the paper to another."""
        screen = self["Spectrum screen"]
        zoom = screen.size["width"] / 352
        start, end = (
            [round((x + 0.5 - 128) * zoom), round((y + 0.5 - 96) * zoom)] for x, y in (first, last)
        )
        actions = ActionChains(self.driver, duration=0).move_to_element_with_offset(screen, *start)
        actions.click_and_hold().move_to_element_with_offset(screen, *end).release().perform()
