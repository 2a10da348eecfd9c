"""report.html: the findings with their films, the screens seen, and what was not reached."""

from collections.abc import Sequence

from rig.evidence.film.film import Film
from rig.evidence.folder import LogEvent, RunFolder, RunRecord
from rig.evidence.html import png_url, write_report
from rig.exploring.coverage import ReachedScreen
from rig.exploring.result import ExploreResult
from rig.screen.layers import screen_of
from rig.spectrum.display import Colour
from rig.vision.drawing import draw_screen

_BORDER_PX = 16


def write_page(
    screens: Sequence[ReachedScreen],
    folder: RunFolder,
    result: ExploreResult,
    run: RunRecord,
    events: Sequence[LogEvent],
) -> None:
    write_report(
        folder,
        result,
        run,
        events,
        "explore.html",
        "rig.exploring",
        screens=[(_url(picture), way.frames, len(list(way.presses))) for picture, way in screens],
        films_of=[Film.of_run(folder.path / each.folder) for each in result.findings],
    )


def _url(picture: bytes) -> str:
    return png_url(draw_screen(screen_of(picture[:-1], Colour(picture[-1])), _BORDER_PX))
