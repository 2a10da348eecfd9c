"""Writes a diff's folder: its result, its page, and its summary for a CI job."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import cv2

from rig.errors import UsageError
from rig.evidence.claiming import cannot_write, claim_folder
from rig.evidence.film.film import Film
from rig.evidence.folder import REPORT, RESULT, SUMMARY
from rig.evidence.html import png_url, render
from rig.evidence.index import MOST_SUMMARY_ROWS
from rig.evidence.manifest import list_new_file
from rig.suites.diff.result import Difference, DiffResult
from rig.suites.diff.screens import BORDER_PX, ScreenChange
from rig.suites.diff.steps import StepScreen
from rig.userfiles import replacing
from rig.userfiles.words import escape_markdown
from rig.wires.boundary import Image

MOST_PICTURED = 50
MOST_FILMED = 10


@dataclass(frozen=True)
class Illustration:
    """What the page shows of a difference, besides its words."""

    report_before: Path | None
    report_after: Path | None
    change: ScreenChange | None = None


class DiffFolder(AbstractContextManager["DiffFolder"]):
    """The folder of one diff, which is claimed until the block ends."""

    def __init__(self, out: Path | None, job: str) -> None:
        """Claim the folder, or raise UsageError."""
        self._claim = claim_folder(out, job, (RESULT, REPORT, SUMMARY))
        self.path = self._claim.path

    def __exit__(self, *_: object) -> None:
        self._claim.release()

    def write(self, result: DiffResult, shown: Mapping[Difference, Illustration]) -> DiffResult:
        result = result.model_copy(update={"folder": str(self.path)})
        page = render(
            "diff.html",
            __package__,
            result=result,
            shown=shown,
            link=self._link,
            pictures=_pictures,
            filmed=_films(result, shown),
        )
        files = {RESULT: [f"{result.to_json()}\n".encode()], SUMMARY: [_markdown(result).encode()]}
        try:
            for name, pieces in {**files, REPORT: page}.items():
                list_new_file(self.path, self.path / name)
                with replacing(self.path / name) as file:
                    file.writelines(pieces)
        except OSError as error:
            raise cannot_write(self.path, error) from None
        return result

    def _link(self, report: Path) -> str:
        return quote(os.path.relpath(report, self.path))


def _films(
    result: DiffResult, shown: Mapping[Difference, Illustration]
) -> dict[str, list[tuple[str, Film]]]:
    """For the first cases that differ and have a film, each run's film after that run's name."""
    found: dict[str, list[tuple[str, Film]]] = {}
    reports = {each.case: shown[each] for each in result.differences if each in shown}
    for case, each in reports.items():
        sides = (result.before.name, each.report_before), (result.after.name, each.report_after)
        if films := [(name, film) for name, report in sides if (film := _film_beside(report))]:
            found[case] = films
        if len(found) == MOST_FILMED:
            break
    return found


def _film_beside(report: Path | None) -> Film | None:
    # A diff's verdict does not rest on films, so one that is damaged is only left out.
    with suppress(UsageError):
        return Film.of_run(report.parent) if report else None
    return None


def _pictures(change: ScreenChange) -> list[str]:
    return [
        png_url(image) for image in (_drawn(change.before), _drawn(change.after), change.marked())
    ]


def _drawn(shown: StepScreen) -> Image:
    image = shown.settled.picture(BORDER_PX)
    paper = image[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX]
    read = cv2.imread(str(shown.picture)) if shown.picture and shown.picture.is_file() else None
    if read is not None and read.shape == paper.shape:
        paper[:] = read
    return image


def _markdown(result: DiffResult) -> str:
    sides = f"From {escape_markdown(str(result.before))} to {escape_markdown(str(result.after))}."
    lines = [f"## {result.verdict.upper()}: {result.headline()}\n", sides + "\n"]
    lines += [f"{escape_markdown(note)}\n" for note in (result.error, *result.notes) if note]
    if result.differences:
        lines.append("| Change | Case | |\n|---|---|---|")
    for each in result.differences[:MOST_SUMMARY_ROWS]:
        lines.append(
            f"| {each.kind} | {escape_markdown(each.case)} | {escape_markdown(each.message)} |"
        )
    if left_out := result.left_out_by_message():
        lines.append("\n| Case | Left out |\n|---|---|")
    for cases, message in left_out[:MOST_SUMMARY_ROWS]:
        lines.append(f"| {escape_markdown(cases)} | {escape_markdown(message)} |")
    if more := len(result.differences[MOST_SUMMARY_ROWS:]) + len(left_out[MOST_SUMMARY_ROWS:]):
        lines.append(f"\nThe page has {more:,} more.")
    return "\n".join(lines) + "\n"
