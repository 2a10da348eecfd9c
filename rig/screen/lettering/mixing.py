"""Looks for a phrase whose words are in different faces, as a label and its score often are.

Each word is sought by itself. Where they follow each other on a line, that stretch is read, so
that the punctuation counts too, and nothing else stands between them.
"""

import re
from collections.abc import Iterator, Sequence

from rig.screen.lettering.faces import WIDEST_GAP, Face
from rig.screen.lettering.ink import Ink
from rig.screen.lettering.judging import LetterFit
from rig.screen.lettering.reading import read_text
from rig.screen.lettering.searching import Found, PhraseSearch, longest_word, words_of
from rig.screen.thresholds import CONVINCING
from rig.spectrum.cells import CELL, WIDTH


def search_mixed_faces(ink: Ink, text: str, faces: tuple[Face, ...]) -> Iterator[Found]:
    """Each line that holds the phrase, or may, with its words in more than one face."""
    words, anchor = words_of(text), longest_word(text)
    if len(words) < 2 or len(anchor) < CONVINCING:
        return
    bodies = {found.boxes[0][0] for found in PhraseSearch(ink, anchor, faces) if found.face}
    for body in sorted(bodies, key=lambda body: body.start):
        chains: list[tuple[Found, ...]] = [()]
        for word in words:
            places = [each for each in PhraseSearch(ink, word, faces, body) if each.face]
            chains = [(*c, each) for c in chains for each in places if _follows(c, each)]
            if not chains:
                break
        spans: dict[tuple[int, ...], list[tuple[Found, ...]]] = {}
        for chain in chains:
            spans.setdefault(tuple(each.boxes[0][1].start for each in chain), []).append(chain)
        for alike in spans.values():
            # If one face has all the words, the search for the whole phrase has judged them.
            if all(len({each.face for each in chain}) > 1 for chain in alike):
                best = max(alike, key=lambda chain: min(each.fit for each in chain))
                yield from _as_read(ink, text, faces, best)


def _follows(chain: Sequence[Found], word: Found) -> bool:
    if not chain:
        return True
    return 0 <= word.boxes[0][1].start - chain[-1].boxes[-1][1].stop <= WIDEST_GAP * CELL


def _as_read(
    ink: Ink, text: str, faces: tuple[Face, ...], chain: Sequence[Found]
) -> Iterator[Found]:
    bodies, spans = zip(*(box for each in chain for box in each.boxes), strict=True)
    lines = range(min(each.start for each in bodies), max(each.stop for each in bodies))
    columns = range(spans[0].start, spans[-1].stop)
    found = Found(min(each.fit for each in chain), ((lines, columns),), chain[0].x, chain[0].y)
    if found.fit < LetterFit.STARRED:
        yield found
        return
    # The phrase may begin or end with punctuation.
    reach = 0 if text[0].isalnum() and text[-1].isalnum() else WIDEST_GAP * CELL
    around = range(max(columns.start - reach, 0), min(columns.stop + reach, WIDTH))
    used = {each.face for each in chain}
    reading = read_text(ink, tuple(face for face in faces if face in used), lines, around)
    wanted = re.sub(" +", " ", text.strip())
    if any(any(line.with_single_spaces().places_of(wanted)) for line in reading.lines):
        yield found
    elif reading.unclear.any():
        yield found._replace(fit=LetterFit.MARRED)
