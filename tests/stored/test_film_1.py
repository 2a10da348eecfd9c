"""A film.json of format 1 must open whole in every later release. Never edit the sample."""

from pathlib import Path

from rig.evidence.film.film import Film
from tests.support.films import borders_of


def test_a_film():
    film = Film.of_run(Path(__file__).with_name("film-1"))
    assert [(press.key, press.start, press.end) for press in film.presses] == [("2", 3, 6)]
    assert [(step.label, step.answer, list(step.stills)) for step in film.steps] == [
        ("load key-border.asm", "met", []),
        ("wait_for_frame 10", "met", []),
        ("wait_for NEVER", "not-met", ["Seen"]),
    ]
    assert borders_of(film) == [(0, 7), (3, 2)]
