"""Writes the rig's pages. Whatever they are given stays text."""

import base64
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rig.evidence.film.film import Film
from rig.evidence.folder import LogEvent, RunFolder, RunRecord
from rig.evidence.manifest import list_new_file
from rig.evidence.pictures import png
from rig.evidence.result import RunResult, whose_fault
from rig.userfiles import printable, replacing
from rig.wires.boundary import Image
from rig.wording import count

_OWN = "rig.evidence"
_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".wav": "audio/wav"}


def write_report(
    folder: RunFolder,
    result: RunResult,
    run: RunRecord,
    events: Sequence[LogEvent],
    template: str = "report.html",
    package: str = _OWN,
    **values: object,
) -> None:
    """Write report.html. Another kind of run gives a template that extends the plain one."""
    pieces = render(
        template,
        package,
        result=result,
        run=run,
        events=events,
        film=Film.of_run(folder.path),
        embedded=lambda name: data_url(folder.path / name),
        **values,
    )
    list_new_file(folder.path, folder.report)
    # Piece by piece, so that a long run's page is never in memory whole.
    with replacing(folder.report) as file:
        file.writelines(pieces)


def render(template: str, package: str = _OWN, **values: object) -> Iterator[bytes]:
    """Fill one of a package's templates."""
    for piece in _templates(package).get_template(template).generate(values):
        yield printable(piece).encode()


def data_url(file: Path) -> str:
    """A picture or a sound as a URL that holds it whole. Empty if the file is not there."""
    if not file.exists():
        return ""
    return _url(file.suffix, file.read_bytes())


def png_url(image: Image) -> str:
    return _url(".png", png(image))


def _url(suffix: str, data: bytes) -> str:
    return f"data:{_TYPES[suffix]};base64,{base64.b64encode(data).decode()}"


@cache
def _templates(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(_OWN)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(count=count, whose_fault=whose_fault)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
