"""`rig record` as a person uses it, in Chromium."""

import json
import signal

import numpy as np
import pytest
from selenium.webdriver import Keys

from rig.screen.font import read_font
from rig.screen.layers import in_fonts, screen_of
from rig.spectrum.display import display_file
from tests.evidence.film.test_player import Page as FilmPage
from tests.support.browser import browser
from tests.support.command import rig
from tests.support.recorder import Page, recording

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "chromedriver")]

A_GAMEPAD = """
window.pad = {axes: [0, 0], buttons: Array.from({length: 16}, () => ({pressed: false}))};
navigator.getGamepads = () => [null, pad];
dispatchEvent(new Event("gamepadconnected"));
"""
GO_TO_FRAME = """
const scrubber = document.querySelector("[type=range]");
scrubber.value = arguments[0];
scrubber.dispatchEvent(new Event("input", {bubbles: true}));
"""
OUT_OF_VIEW = """
return [...document.querySelectorAll("main *:not(#steps *, svg *)")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.left < 0 || box.top < 0 || box.right > 1280 || box.bottom > 720;
}).map((each) => each.outerHTML);
"""


@pytest.fixture(scope="module")
def page():
    with browser() as driver:
        yield Page(driver)
        assert [each for each in driver.get_log("browser") if each["level"] == "SEVERE"] == []


def tab_to(page, name):
    for _ in range(30):
        if page.focus == name:
            return
        page.type(Keys.TAB)
    pytest.fail(f"Tab does not reach {name}.")


def use(page, name, then):
    """Work a button from the keyboard, and wait for the focus to go where it should."""
    tab_to(page, name)
    page.type(Keys.ENTER)
    page.until(lambda: page.focus == then)


def step_on(page, frames):
    end = page.frame + frames
    page.type("." * frames)
    page.until(lambda: page.frame == end)


def top_row_of_film(page, report, frame):
    """The words at the top of the screen, in a frame of a report's film."""
    film = FilmPage(page.driver)
    film.open(report)
    page.driver.execute_script(GO_TO_FRAME, frame)
    film.settle()
    is_ink = film.picture()[24:216, 32:288, 1] > 0
    screen = screen_of(display_file(is_ink, np.full((24, 32), 7)), None)
    font = read_font(next(report.parents[2].glob("*/font.ch8")))
    return in_fonts(screen, (font,)).text[0].split()


def test_starfall_is_recorded_from_the_keyboard_alone_and_its_case_is_sound(page, folder):
    with recording(folder, "starfall.asm", "-o", "suite.yaml") as process:
        page.open(process.url)
        page.wait_for_frame(10)
        with page.holding(Keys.SPACE), page.holding("p"):
            # Long enough for even a basket of half the speed to reach the first star.
            page.wait_for_frame(page.frame + 180)
        page.type(Keys.ESCAPE)
        page.wait_for_state("Paused")
        # A busy host plays on further than it means to, so go to where the first star is caught.
        caught = round(float(page["Steps"].text.split("\n")[3].removesuffix(" s")) * 50.02) + 195
        while page.frame > caught:
            back_to = page.frame - 50
            page.type("-")
            page.until(lambda: page.frame == back_to)  # noqa: B023
        step_on(page, caught - page.frame)
        with page.holding("o"):
            step_on(page, 84)
        step_on(page, 80)

        use(page, "Check text", then="SCORE 02")
        use(page, "SCORE 02", then="Text to wait for")
        use(page, "Add text check", then="Spectrum screen")
        use(page, "Check screen", then="Row")
        use(page, "Add screen check", then="Spectrum screen")
        use(page, "Save case", then="Case name")
        page.type("Catches two stars", Keys.ENTER)
        assert page["Verdict"].text.startswith("Passed")
        page.until(lambda: page.focus == "Verdict")
        tab_to(page, "Finish")
        page.type(Keys.ENTER)
        page.wait_for_state("Closed")
        assert page.banner.startswith("The rig has stopped")
        assert process.wait(60) == 0
        assert json.loads(process.stdout.read())["verdict"] == "pass"

    def regress(*options):
        return rig("regress", "suite.yaml", "--out", "out", "--bench", *options, cwd=folder)

    for bench in (["emulator"], ["virtual"], ["virtual", "--video", "composite"]):
        assert (ran := regress(*bench)).returncode == 0, ran.stdout
    source = (folder / "starfall.asm").read_text()
    (folder / "starfall.asm").write_text(source.replace("SPEED:          equ 2", "SPEED: equ 1"))
    assert (ran := regress("emulator")).returncode == 1, ran.stdout
    [report] = folder.glob("out/001-*/report.html")
    assert top_row_of_film(page, report, caught + 100) == ["SCORE", "01", "LIVES", "5"]
    assert top_row_of_film(page, report, caught + 160) == ["SCORE", "01", "LIVES", "4"]


def test_every_control_has_a_name_and_fits_and_names_stay_text(page, folder):
    name = "<img src=x onerror=alert(1)>.bas"
    (folder / name).write_text('10 PRINT "<b>BOLD</b>": BEEP .3,0: GO TO 10')
    with recording(folder, name) as process:
        page.open(process.url)
        page.wait_for_frame(60)
        forms = {
            "Pause": "Resume",
            "Check screen": "Add screen check",
            "Check sound": "Add sound check",
            "Save sprite": "Write sprite",
            "Save case": "Save and replay",
            "Check text": "<b>BOLD</b>",
        }
        for opener, shown in forms.items():
            page[opener].click()
            assert page[shown].is_enabled()
            assert all(page.names())
            assert page.driver.execute_script(OUT_OF_VIEW) == []
        page["<b>BOLD</b>"].click()
        page["Add text check"].click()
        page.until(lambda: page.steps == [f"load {name}", "text <b>BOLD</b>"])
        assert page.driver.execute_script("return document.querySelector('img, b')") is None
        page["Check sound"].click()
        page["Add sound check"].click()
        page.until(lambda: any(step.startswith("sound") for step in page.steps))


def test_boxes_are_dragged_out_and_steps_deleted_with_the_mouse(page, folder):
    with recording(folder, "menu.bas") as process:
        page.open(process.url)
        page.wait_for_frame(30)
        page["Save sprite"].click()
        write = page["Write sprite"]
        page.drag((16, 7), (0, 0))
        sides = [page[name].get_property("value") for name in ("Left", "Top", "Width", "Height")]
        assert sides == ["0", "0", "17", "8"]
        write.click()
        page.until(lambda: page.said == "Saved sprite.png.")
        page["Check screen"].click()
        add = page["Add screen check"]
        page.drag((20, 100), (50, 107))
        page.drag((100, 100), (270, 210))
        page["Stop ignoring 12, 2, 2, 5"].click()
        assert page["Stop ignoring 12, 12, 12, 20"].is_displayed()
        add.click()
        page.until(lambda: page.steps[1:] == ["screen pixels but for 1 region"])
        [delete] = [name for name in page.names() if name.startswith("Delete screen")]
        page[delete].click()
        page.until(lambda: page.steps == ["load menu.bas"])


def test_page_keys_and_gamepads_press_and_nothing_is_left_down_or_lost(page, folder):
    def wait_for_last(step):
        page.until(lambda: page.steps[-1].startswith(step))

    with recording(folder, "menu.bas") as process:
        page.open(process.url)
        page["Key SYMBOL"].click()
        page["Key M"].click()
        wait_for_last("press M for")
        assert page.steps[1].startswith("press SYMBOL for")

        page.driver.execute_script(A_GAMEPAD + "pad.axes[0] = -1")
        wait_for_last("press O held")
        page.driver.execute_script("pad.axes[0] = 0; pad.buttons[0].pressed = true")
        wait_for_last("press SPACE held")
        page.driver.execute_script("pad.buttons[0].pressed = false")
        wait_for_last("press SPACE for")

        with page.holding("z"):
            wait_for_last("press Z held")
            page.driver.execute_script("dispatchEvent(new Event('blur'))")
            wait_for_last("press Z for")
        with page.holding("x"):
            wait_for_last("press X held")
            page.driver.get("about:blank")
        page.open(process.url, "Paused")
        page["Resume"].click()
        wait_for_last("press X for")

        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        draft = folder / json.loads(process.stdout.read())["unsaved"]
    lines = (folder / draft.stem / "keys.presses").read_text().splitlines()[2:]
    assert [line.split()[0] for line in lines] == ["SYMBOL", "M", "O", "SPACE", "Z", "X"]


def test_a_lost_connection_is_not_taken_for_the_end(page, folder):
    with recording(folder, "menu.bas") as process:
        page.open(process.url)
        process.kill()
        page.wait_for_state("Closed")
        assert page.banner.startswith("The connection was lost")
