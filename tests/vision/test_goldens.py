"""Golden screens: their files, and comparing captured screens with them. No machine runs."""

import cv2
import numpy as np
import pytest
from PIL import Image

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD, Bitmap
from rig.screen.font import compose
from rig.screen.screen import Colour
from rig.spectrum.cells import by_line
from rig.spectrum.display import BRIGHT, FLASH, PIXEL_BYTES, attribute, shades_of
from rig.userfiles.pictures import read_png, read_png_notes, write_png
from rig.virtual.video import CHAINS
from rig.vision.golden.comparing import Comparer, cells_outside
from rig.vision.golden.files import Golden, read_golden, write_golden
from rig.vision.golden.flashing import FlashCheck
from rig.vision.golden.pooling import pool
from rig.vision.planes import LIT
from tests.vision import goldens, scenes
from tests.vision.capturing import calibration, capture, random_display
from tests.vision.goldens import compare, frames_of
from tests.vision.striping import captured, golden_for, whole

KINDS = ("hdmi", "composite", "camera")
every_kind = pytest.mark.parametrize("kind", KINDS)
PANELS = scenes.panels(np.random.default_rng(3))[0]
YELLOW = compose(["Press any key"], attribute(6, 0))
FLASHING = compose(["Press any key"], np.where(np.arange(32) < 16, attribute(1, 6) | FLASH, 0x38))


def timed(frames):
    return [(image, screen.bitmap, n * 0.1) for n, (image, screen) in enumerate(frames)]


def painted(display, plain=215, bright=255, black=0):
    """As an emulator or an artist would save it."""
    shades = shades_of(display)
    levels = np.where(shades > 7, bright, plain)[..., None]
    return np.where(LIT[shades % 8], levels, black).astype(np.uint8)


@every_kind
def test_a_screen_matches_its_own_file(kind):
    random = np.random.default_rng(0)
    for display in (PANELS, random_display(random), scenes.noise(random)):
        assert compare(kind, Golden.of_display(display), frames_of(kind, display)).matches


@every_kind
def test_real_artwork_matches_its_own_file(kind, artwork):
    for path in artwork[::-3]:
        assert compare(kind, read_golden(path), frames_of(kind, path.read_bytes())).matches, path


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("hdmi", lambda display, random: goldens.with_a_pixel_changed(display, random, 1)),
        ("hdmi", goldens.with_a_colour_changed),
        ("composite", goldens.with_a_pixel_changed),
        ("composite", goldens.with_a_colour_changed),
        ("camera", goldens.with_a_character_changed),
    ],
)
def test_the_least_change_is_caught_in_its_own_cell(kind, change):
    random = np.random.default_rng(1)
    for display in (PANELS, random_display(random)):
        frames, right = frames_of(kind, display), Golden.of_display(display)
        for _ in range(6):
            golden = Golden.of_display(change(display, random))
            changed = (golden.colours != right.colours).any(axis=0)
            assert compare(kind, golden, frames).differing[:, changed].any()


@every_kind
def test_bright_counts_where_there_is_light_to_show_it(kind):
    plain, bright = (compose(["Score"], attribute(0, 7) | extra) for extra in (0, BRIGHT))
    assert compare(kind, Golden.of_display(bright), frames_of(kind, plain)).differing.any()


@every_kind
@pytest.mark.parametrize("swapped", [False, True])
def test_flash_matches_in_either_phase(kind, swapped):
    frames = frames_of(kind, FLASHING, flash_swapped=swapped)
    assert compare(kind, Golden.of_display(FLASHING), frames).matches


def test_a_faint_dot_or_stripe_never_passes_on_composite_video():
    plain = np.full((192, 256), Colour.YELLOW, np.uint8)
    changed, places = plain.copy(), [(20 + 33 * n, 21 + 42 * n) for n in range(5)]
    changed[*np.transpose(places)] = Colour.WHITE
    changed[100, 8:16] += 8
    found = compare("composite", golden_for(whole(plain)), captured("composite", whole(changed)))
    refused = found.differing.any(axis=0) | found.unreadable
    assert all(refused[y // 8 * 32 + x // 8] for y, x in [*places, (100, 8)])


def test_a_faint_stripe_among_dense_detail_never_passes_on_composite_video():
    plain = shades_of(scenes.noise(np.random.default_rng(5)))
    changed, places = plain.copy(), [(20 + 26 * n, 21 + 34 * n) for n in range(7)]
    for y, x in places:
        line = changed[y, x // 8 * 8 :][:8]
        line[line == plain[y, x]] ^= 1
    comparer = Comparer(golden_for(whole(plain)), calibration("composite"))
    found = comparer.compare(captured("composite", whole(changed)))
    refused = found.differing.any(axis=0) | found.unreadable
    assert np.flatnonzero(refused).tolist() == [y // 8 * 32 + x // 8 for y, x in places]


@every_kind
def test_only_the_regions_given_are_ignored(kind):
    colours = np.full((24, 32), attribute(7, 0))
    golden = Golden.of_display(compose(["Score 0000 Lives 3"], colours))
    colours[0, 6:10] = attribute(2, 6, bright=True)
    frames = frames_of(kind, compose(["Score 1250 Lives 3"], colours))
    assert compare(kind, golden, frames, [(0, 6, 1, 4)]).matches
    assert compare(kind, golden, frames, [(0, 6, 1, 3)]).differing[:, 9].any()


@every_kind
def test_glare_is_unreadable_and_no_match(kind):
    def spoilt(image):
        glaring = image.copy()
        glaring[250:330, 300:400] = (60, 130, 255)
        return glaring, calibration(kind).reader().read(glaring)

    frames = [spoilt(image) for image, _ in frames_of(kind, PANELS)]
    comparison = compare(kind, Golden.of_display(PANELS), frames)
    assert comparison.unreadable.sum() >= 12
    assert not comparison.differing.any()


@pytest.mark.parametrize("suffix", [".scr", ".png"])
@pytest.mark.parametrize("maker", ["hdmi", "composite"])
def test_a_file_made_on_one_kind_of_video_holds_on_the_others(tmp_path, maker, suffix):
    frames = timed(frames_of(maker, PANELS, seed=2))
    write_golden(path := tmp_path / f"made{suffix}", pool(frames, calibration(maker)))
    for kind in KINDS:
        assert compare(kind, read_golden(path), frames_of(kind, PANELS)).matches, kind


def test_a_png_from_a_camera_leaves_out_what_was_unknown_and_so_holds(tmp_path):
    frames = timed(frames_of("camera", PANELS))
    write_golden(tmp_path / "made.png", pool(frames, calibration("camera")))
    assert compare("hdmi", read_golden(tmp_path / "made.png"), frames_of("hdmi", PANELS)).matches


@pytest.mark.parametrize("kind", ["hdmi", "composite"])
def test_cells_that_change_places_get_flash(tmp_path, kind):
    frames = frames_of(kind, FLASHING) + frames_of(kind, FLASHING, flash_swapped=True)
    made = pool(timed(frames + frames[:1]), calibration(kind))
    write_golden(tmp_path / "made.scr", made)
    display = (tmp_path / "made.scr").read_bytes()
    for swapped in (False, True):
        assert np.array_equal(shades_of(display, swapped), shades_of(FLASHING, swapped))


SAVED = {
    "another palette": lambda: painted(PANELS, 192, 252, 8),
    "16 bits": lambda: painted(PANELS).astype(np.uint16) * 257,
    "with alpha": lambda: cv2.cvtColor(painted(PANELS), cv2.COLOR_BGR2BGRA),
    "zoomed": lambda: painted(PANELS).repeat(3, axis=0).repeat(3, axis=1),
    "with a border": lambda: np.pad(painted(PANELS), ((24, 24), (32, 32), (0, 0))),
    "the clean video": lambda: capture(CHAINS["clean"](0), PANELS),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_png_reads_the_same_however_it_was_saved(tmp_path, how):
    cv2.imwrite(str(tmp_path / "screen.png"), SAVED[how]())
    golden, shades = read_golden(tmp_path / "screen.png"), shades_of(PANELS)
    assert np.array_equal(by_line(golden.colours), shades % 8)
    lit = golden.colours.any(axis=0)
    assert np.array_equal(golden.bright[:, lit], Golden.of_display(PANELS).bright[:, lit])


def test_colours_all_at_full_strength_say_nothing_of_bright(tmp_path):
    cv2.imwrite(str(tmp_path / "art.png"), painted(PANELS, 255))
    assert set(read_golden(tmp_path / "art.png").bright.flat) == {UNREAD}


def test_black_and_white_may_be_in_a_grey_file(tmp_path):
    display = compose(["Press any key"], attribute(0, 7))
    Image.fromarray(painted(display)).convert("L").save(tmp_path / "a.png")
    assert np.array_equal(by_line(read_golden(tmp_path / "a.png").colours), shades_of(display))


def test_a_png_of_the_rigs_holds_flash_and_bright(tmp_path):
    golden = Golden.of_display(compose(["Press"], attribute(6, 1, bright=True) | FLASH))
    write_golden(tmp_path / "a.png", golden)
    again = read_golden(tmp_path / "a.png")
    assert np.array_equal(again.flashed, golden.flashed)
    assert again.holds_flash.all()
    assert set(again.bright.flat) == {1}


def test_the_pixels_of_an_edited_png_overrule_its_chunk(tmp_path):
    write_golden(path := tmp_path / "a.png", Golden.of_display(FLASHING))
    image, text = read_png(path).copy(), read_png_notes(path).text
    image[:8, :8, :3] = (0, 0, 205)
    image[:4, 8:16, 3] = 0
    write_png(path, image, text)
    golden = read_golden(path)
    assert set(golden.colours[:, 0]) == set(golden.flashed[:, 0]) == {Colour.RED}
    assert np.flatnonzero(~golden.holds_flash).tolist() == [0]
    assert golden.flashing[1:16].all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"format": 3}', "Upgrade spectrum-rig"), ("{", "damaged"), ('{"format": 1}', "damaged")],
)
def test_a_chunk_that_cannot_be_understood_is_refused(tmp_path, text, cause):
    image = cv2.cvtColor(painted(PANELS), cv2.COLOR_BGR2BGRA)
    write_png(tmp_path / "a.png", image, {"spectrum-rig": text})
    with pytest.raises(UsageError, match=cause):
        read_golden(tmp_path / "a.png")


STEADY = FLASHING[:PIXEL_BYTES] + bytes(byte & ~FLASH for byte in FLASHING[PIXEL_BYTES:])
_SHOWN = {
    "a": Bitmap.of_shades(shades_of(FLASHING)),
    "b": Bitmap.of_shades(shades_of(FLASHING, flash_swapped=True)),
    "x": Bitmap.of_shades(shades_of(PANELS)),
}


@pytest.mark.parametrize(
    ("display", "shown", "is_right"),
    [
        (FLASHING, "aabbbbaaaabbbb", True),
        (FLASHING, "aaaaaabbbbbbaaaaaa", True),
        (FLASHING, "aabbx", True),
        (FLASHING, "a", False),
        (FLASHING, "aab", False),
        (FLASHING, "ax", False),
        (STEADY, "a", True),
        (STEADY, "aaaaaax", True),
        (STEADY, "aab", True),
        (STEADY, "abbbbbbba", True),
        (STEADY, "abbbba", True),
        (STEADY, "abbbbaaaabbbb", False),
        (STEADY, "aaaabbbbaaaabbbb", False),
    ],
    ids=lambda value: {FLASHING: "flashing", STEADY: "steady"}.get(value),
)
def test_flash_is_told_from_what_else_a_program_may_do(display, shown, is_right):
    """Each letter is 0.08 s of a phase, or of another screen. The last stays."""
    check = FlashCheck(Golden.of_display(display), False, _SHOWN["a"], 0.0)
    frames = enumerate(shown.ljust(30, shown[-1]))
    assert any(check.offer(_SHOWN[letter], number * 0.08) for number, letter in frames)
    assert np.any(check.verdict) != is_right


def verdict_on(displays):
    """Each display is shown for 0.08 s. The golden is the first, without any FLASH."""
    first = displays[0][:PIXEL_BYTES] + bytes(byte & ~FLASH for byte in displays[0][PIXEL_BYTES:])
    shown = [Bitmap.of_shades(shades_of(each, n // 4 % 2 == 1)) for n, each in enumerate(displays)]
    check = FlashCheck(Golden.of_display(first), False, shown[0], 0.0)
    assert any(check.offer(bitmap, number * 0.08) for number, bitmap in enumerate(shown))
    return check.verdict


@pytest.mark.parametrize("after", [PANELS, compose([], STEADY[-1])], ids=["replaced", "cleared"])
def test_a_screen_that_goes_before_its_flash_could_show_is_not_proved_steady(after):
    assert verdict_on([FLASHING] * 2 + [after] * 20).unproved.any()


@pytest.mark.parametrize("flash", [0, FLASH])
def test_a_counter_that_runs_is_steady_only_without_flash(flash):
    colours = np.full((24, 32), attribute(7, 0))
    colours[0, 5] |= flash
    verdict = verdict_on(
        [compose(["Time " + letter], colours) for letter in "0123456789ABCDEFGHIJ"]
    )
    assert np.flatnonzero(np.any(verdict, axis=0)).tolist() == ([5] if flash else [])


def test_a_scr_with_a_plus_3_header_is_read(tmp_path):
    (tmp_path / "A.SCR").write_bytes(b"PLUS3DOS\x1a".ljust(128, b"\0") + PANELS)
    assert np.array_equal(
        read_golden(tmp_path / "A.SCR").colours, Golden.of_display(PANELS).colours
    )


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.scr", PANELS[:PIXEL_BYTES], "has 6,144 bytes"),
        ("a.jpg", PANELS, "Use .scr or .png"),
        ("a.png", PANELS, "not a PNG"),
        ("a.png", png(painted(PANELS))[:900], "damaged"),
        ("a.png", png(painted(PANELS)[:100]), "256x100"),
        ("a.png", png(np.zeros((1, 5000), np.uint8)), "over the limit"),
        ("a.png", png(np.roll(painted(PANELS), 3, axis=1)), "three colours on a line"),
        ("a.png", png(cv2.cvtColor(painted(PANELS), cv2.COLOR_BGR2GRAY)), "shades of grey"),
        ("a.png", png(cv2.cvtColor(painted(YELLOW, 205), cv2.COLOR_BGR2GRAY)), "shades of grey"),
        ("a.png", png(painted(YELLOW) // np.uint8([1, 2, 1])), "#d76b00, which is none"),
        ("a.png", png(painted(PANELS) // 4), "which is none"),
        ("a.png", png(np.zeros((192, 256, 4), np.uint8)), "all transparent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_golden(tmp_path / name)


@pytest.mark.parametrize(
    "ignore", [(0, 0, 1, 1), [(0, 0, 1)], [(23, 0, 2, 1)], [(0, -1, 1, 1)], [(0, 0, 24, 32)], 5]
)
def test_bad_regions_are_refused(ignore):
    with pytest.raises(UsageError, match="ignore"):
        cells_outside(ignore)


def test_a_camera_tells_a_letter_from_the_one_most_like_it():
    colours = attribute(Colour.RED, Colour.GREEN)
    frames = frames_of("camera", compose(["OEIP"], colours))
    for column, text in enumerate(["QEIP", "OFIP", "OETP", "OEIR"]):
        golden = Golden.of_display(compose([text], colours))
        assert np.flatnonzero(compare("camera", golden, frames).differing.any(axis=0)) == [column]


def test_noise_on_a_dense_screen_is_not_taken_for_a_faint_dot():
    chain, reader = CHAINS["composite"](1), calibration("composite").reader()
    random = np.random.default_rng(4)
    for _ in range(8):
        display = scenes.noise(random)
        frames = goldens.frames_by(chain, reader, display)
        assert goldens.compare("composite", Golden.of_display(display), frames).matches
