"""The player, in Chromium, with nothing but the keyboard."""

import base64
import shutil
from contextlib import suppress

import cv2
import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import rig
from rig.errors import ProgramFault
from rig.evidence.film.film import Chunk, Film
from rig.evidence.film.packing import HEIGHT, WIDTH, pack
from rig.evidence.html import render
from rig.suites.diff.diffing import diff_runs
from rig.suites.diff.result import DiffResult, DiffSide
from tests.support.browser import browser
from tests.support.builds import PROGRAMS
from tests.support.films import pictures_of

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "chromedriver")]
HOSTILE = "<img src=x onerror=alert(1)>&amp;.png"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, place=""):
        self.driver.get(path.as_uri() + place)
        self.settle()

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def settle(self):
        self.until(lambda: not self.all("[aria-busy]"))

    def until(self, condition):
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    @property
    def at(self):
        return int(self.all("[type=range]")[0].get_property("value"))

    def picture(self, number=0):
        canvas = self.all(".film-stage canvas")[number]
        url = self.driver.execute_script("return arguments[0].toDataURL()", canvas)
        data = np.frombuffer(base64.b64decode(url.partition(",")[2]), np.uint8)
        return cv2.imdecode(data, cv2.IMREAD_COLOR)[::2, ::2]

    def shows_whole(self, selector):
        script = "const r = arguments[0].getBoundingClientRect(); return [r.top, r.right, r.bottom]"
        top, right, bottom = self.driver.execute_script(script, self.all(selector)[0])
        return top >= 0 and right <= 1280 and bottom <= 720


@pytest.fixture(scope="module")
def chromium():
    with browser() as driver:
        yield driver


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    assert chromium.get_log("browser") == []


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A pass, and a failure in which a step took longer and the wrong key was pressed."""
    folder = tmp_path_factory.mktemp("runs")
    for name, frame, presses in (("before", 40, [("P", 20, 24)]), ("after", 50, [("Q", 20, 24)])):
        out = folder / name
        with suppress(ProgramFault), rig.open_bench("emulator", out=out, film=True) as bench:
            bench.load(PROGRAMS / "counter.asm", presses=presses)
            bench.wait_for_frame(frame)
            bench.wait(0.5)
            if name == "before":
                bench.shot(folder / HOSTILE)
            bench.expect_screen(folder / HOSTILE, ignore=[(0, 0, 1, 32)], timeout_s=0)
    return folder


def drawn(film, shades):
    return np.array(film.palette, np.uint8)[shades][..., ::-1]


def test_a_report_opens_at_the_failure_and_steps_through_every_frame(page, runs, tmp_path):
    film = Film.of_run(runs / "after")
    pictures = pictures_of(film)
    page.open(tmp_path / shutil.copy(runs / "after/report.html", tmp_path))
    assert page.shows_whole(".film")
    assert page.at == film.end
    assert page.texts("[aria-current] span")[0] == f"expect_screen {HOSTILE}"
    assert HOSTILE in page.texts(".film-said")[0]

    page.press("[", "[", "[")
    assert (page.at, page.texts("[aria-current] span")[0]) == (0, "load counter.asm")
    page.press(*[Keys.RIGHT] * 19)
    for at in range(19, 26):
        assert np.array_equal(page.picture(), drawn(film, pictures[at]))
        assert page.texts("kbd.down") == (["Q"] if 20 <= at < 24 else [])
        page.press(Keys.RIGHT)
    page.press(Keys.LEFT)
    assert page.texts("figcaption")[0] == "Frame 25"

    page.press(" ")
    page.until(lambda: page.at == film.end and page.texts(".film-play") == ["Play"])


def test_it_flips_between_expected_seen_and_their_difference(page, runs):
    page.open(runs / "after/report.html")
    for caption, still in Film.of_run(runs / "after").steps[-1].stills.items():
        page.press(Keys.LEFT, caption[0].lower())
        image = cv2.imdecode(np.frombuffer(base64.b64decode(still), np.uint8), cv2.IMREAD_COLOR)
        assert np.array_equal(page.picture()[24:-24, 32:-32], image)
        assert page.texts("[aria-pressed=true]") == [caption]


def test_the_mouse_scrubs(page, runs):
    page.open(runs / "after/report.html")
    end, slider = page.at, page.all("[type=range]")[0]
    ActionChains(page.driver).click(slider).perform()
    assert page.at == pytest.approx(end / 2, abs=1)
    page.press(Keys.HOME, Keys.RIGHT)
    assert page.at == 1


def test_a_diff_shows_two_films_in_step(page, runs, tmp_path):
    before, after = (pictures_of(Film.of_run(runs / name)) for name in ("before", "after"))
    diff_runs(runs / "before", runs / "after", tmp_path)
    page.open(tmp_path / "report.html", "#film-1")
    assert page.shows_whole(".film")
    first = next(at for at in before if not np.array_equal(before[at], after[at]))
    page.press("n")
    page.until(lambda: page.at == first)
    page.settle()
    assert page.texts("kbd.down") == ["P", "Q"]
    is_marked = (page.picture(2) == (255, 0, 255)).all(axis=2)
    assert np.array_equal(is_marked, before[first] != after[first])

    page.all("[type=checkbox]")[0].send_keys(" ")
    page.press("]", Keys.RIGHT)
    assert page.texts(".film-side figcaption") == ["Frame 40", "Frame 50"]


def test_it_unpacks_every_layout_and_cells_of_many_shades(page, runs, tmp_path):
    random, film = np.random.default_rng(0), Film.of_run(runs / "after")
    whole, chunks = random.integers(0, 2, (400, 400), np.uint8) * np.uint8(5), []
    for number, (down, across) in enumerate([(0, 0), (3, 0), (0, 3)]):
        pictures = [whole[n * down :, n * across :][:HEIGHT, :WIDTH].copy() for n in range(3)]
        for n, picture in enumerate(pictures):
            picture[:20, :20], picture[99, 99] = np.arange(400).reshape(20, 20) % 19, n
        layout, data = pack(pictures)
        at = range(3 * number, 3 * number + 3)
        chunks.append(Chunk(at=at, layout=layout, data=base64.b64encode(data).decode()))
    assert len({chunk.layout for chunk in chunks}) == 3
    film = film.model_copy(update={"chunks": tuple(chunks), "end": 8, "steps": ()})
    result = DiffResult.of((DiffSide(name="a"), DiffSide(name="b")), 1, [], [])
    pieces = render("diff.html", "rig.suites.diff", result=result, filmed={"": [("", film)]})
    (tmp_path / "page.html").write_bytes(b"".join(pieces))
    page.open(tmp_path / "page.html")
    for picture in pictures_of(film).values():
        assert np.array_equal(page.picture(), drawn(film, picture))
        page.press(Keys.RIGHT)
