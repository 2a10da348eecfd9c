"""`rig look`."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import Fonts, Json, Scr, choosing_a_bench
from rig.errors import UsageError


@choosing_a_bench()
def look(
    image: Annotated[
        Path | None,
        typer.Argument(metavar="IMAGE", help="A picture file. Default: the bench's video."),
    ] = None,
    corners: Annotated[
        str | None,
        typer.Option(
            metavar="x,y,x,y,x,y,x,y",
            help="The paper's corners, clockwise from top left, if its edges do not show.",
        ),
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file that `rig calibrate` wrote.")
    ] = None,
    overlay: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Draw the grid and what was read, to check by eye."),
    ] = None,
    scr: Scr = None,
    font: Fonts = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Read the text and colours in a picture, or in the bench's video."""
    from rig.evidence.terminal import print_screen, screen_json
    from rig.screen.font import names_of, parse_font_option, read_font
    from rig.screen.layers import in_fonts
    from rig.userfiles.pictures import check_picture_name, read_picture, write_picture
    from rig.vision.calibrate.calibration import read_calibration
    from rig.vision.drawing import overlay as draw_overlay
    from rig.vision.golden.files import check_screen_name, write_golden
    from rig.vision.golden.pooling import golden_of
    from rig.vision.uncalibrated.picture import read_any_picture

    options = map(parse_font_option, font or ())
    fonts = tuple(read_font(file, width, names_of(named)) for file, width, named in options)
    if scr:
        check_screen_name(scr)
    points = None if corners is None else _parse_corners(corners)
    known = None if calibration is None else read_calibration(calibration)
    if overlay:
        check_picture_name(overlay)
    if image is None:
        from rig.bench.looking import look_at_bench

        picture, reading = look_at_bench(
            choice, points, known, lambda news: print(news, file=sys.stderr)
        )
    else:
        if any(option is not None for option in (choice.name, choice.video, choice.faults)):
            raise UsageError("Give a picture or a bench's options, not both.")
        picture = read_picture(image)
        for output in (overlay, scr):
            if output and output.exists() and output.samefile(image):
                name = "overlay" if output is overlay else "screen"
                raise UsageError(f"The {name} would overwrite {image}. Give it another name.")
        reading = read_any_picture(picture, points, known)
    screen = in_fonts(reading.screen, fonts)
    if scr and (caution := write_golden(scr, golden_of(screen.bitmap))):
        print(caution, file=sys.stderr)
    if overlay:
        write_picture(overlay, draw_overlay(picture, reading.geometry, screen))
    if as_json:
        print(json.dumps({"format": 1, "screen": screen_json(screen, reading.corners)}))
    else:
        print_screen(screen)


def _parse_corners(text: str) -> list[tuple[float, float]]:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) != 8 or not all(map(math.isfinite, numbers)):
        raise UsageError(
            f"--corners needs eight numbers, not {text!r:.60}: x and y of each of the paper's "
            "corners, clockwise from top left."
        )
    return list(zip(numbers[::2], numbers[1::2], strict=True))
