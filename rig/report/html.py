"""Fills the templates of the rig's pages. Whatever they are given stays text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rig.report import words
from rig.userfiles import replacing


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("rig.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["words"] = words
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def write_page(path: Path, template: str, **values: object) -> None:
    """Piece by piece, so that a long run's page is never in memory whole."""
    with replacing(path) as file:
        for piece in _templates().get_template(template).generate(values):
            file.write(piece.encode(errors="replace"))
