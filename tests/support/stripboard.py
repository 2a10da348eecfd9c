"""The stripboard of docs/reference/wiring.md: read from its tables, traced into nets, and drawn.

`python -m tests.support.stripboard` writes docs/reference/stripboard.svg.
"""

import re
from collections import defaultdict
from string import ascii_uppercase

from tests.support.docs import ROOT

PICTURE = ROOT / "docs/reference/stripboard.svg"
STRIPS, HOLES = ascii_uppercase[:24], 37
NANO_LEFT = "D13 3V3 REF A0 A1 A2 A3 A4 A5 A6 A7 5V RST GND VIN"
NANO_RIGHT = "D12 D11 D10 D9 D8 D7 D6 D5 D4 D3 D2 GND RST RX TX"
SOCKETS = {
    "Nano": (NANO_LEFT.split(), NANO_RIGHT.split()),
    "MT8808": ([str(pin) for pin in range(1, 15)], [str(pin) for pin in range(28, 14, -1)]),
}
"""The pins down each side. Both are six holes wide."""
_PITCH = 26


def table(heading):
    """The rows of the table in docs/reference/wiring.md whose first heading is this."""
    page = (ROOT / "docs/reference/wiring.md").read_text()
    lines = page[page.index(f"\n| {heading}") + 1 :].split("\n\n")[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def _holes(text):
    return [(STRIPS.index(strip), int(hole)) for strip, hole in re.findall(r"([A-X])(\d+)", text)]


class Stripboard:
    """Holes are (strip, number)."""

    def __init__(self):
        self.cuts = {
            (strip, int(hole))
            for hole, span in table("Cut at hole")
            for strip in range(STRIPS.index(span[0]), STRIPS.index(span[-1]) + 1)
        }
        self.wires, self.parts, self.sockets, self.pins, self.leads = [], [], [], [], []
        for name, text, _ in table("Part | Holes"):
            for holes in map(_holes, text.split(",")):
                self._place(name, holes)
        for name, text in table("Leads to"):
            for number, hole in enumerate(_holes(text), start=1):
                self.leads.append((f"{name}.{number}" if name.startswith("KB") else name, hole))

    def _place(self, name, holes):
        if name == "wire":
            self.wires.append(holes)
        elif name not in SOCKETS:
            self.parts.append((name, holes))
        else:
            [(top, left)] = holes
            self.sockets.append((name, top, left))
            for side, pins in enumerate(SOCKETS[name]):
                for down, pin in enumerate(pins):
                    self.pins.append((f"{name} {pin}", (top + down, left + 6 * side)))

    @property
    def used_holes(self):
        legs = [hole for holes in (*self.wires, *(h for _, h in self.parts)) for hole in holes]
        return [*self.cuts, *legs, *(hole for _, hole in self.pins + self.leads)]

    def net_at(self, hole):
        """The names of the pins and leads that are joined to a hole. The Nano joins its GNDs."""
        joins = defaultdict(set)
        grounds = [place for name, place in self.pins if name == "Nano GND"]
        for one, other in (map(self._track, pair) for pair in (*self.wires, grounds)):
            joins[one].add(other)
            joins[other].add(one)
        tracks = {self._track(hole)}
        while more := set().union(*(joins[track] for track in tracks)) - tracks:
            tracks |= more
        names = {name for name, place in self.pins + self.leads if self._track(place) in tracks}
        return frozenset(names or tracks)

    def _track(self, hole):
        strip, number = hole
        return strip, sum(cut[0] == strip and cut[1] < number for cut in self.cuts)

    def svg(self):
        width, height = _at((len(STRIPS), HOLES + 1))
        shapes = [f'<rect width="{width}" height="{height}" fill="#fff"/>', *self._board()]
        for name, top, left in self.sockets:
            x, y = _at((top, left))
            size = f'width="{6 * _PITCH + 16}" height="{len(SOCKETS[name][0]) * _PITCH}"'
            shapes.append(f'<rect x="{x - 8}" y="{y - 13}" {size} fill="#cde9" stroke="#234"/>')
            title = "Nano (USB end)" if name == "Nano" else name
            shapes.append(_text(x + 3 * _PITCH, y - 18, title))
        for number, holes in enumerate(self.wires):
            (x1, y1), (x2, y2) = map(_at, holes)
            bend = f"{(x1 + x2) // 2} {(y1 + y2) // 2 + (y1 == y2) * (26 if x1 > 300 else -14)}"
            colour = ("#1565c0", "#2e7d32", "#6a1b9a")[number % 3]
            path = f'd="M{x1} {y1}Q{bend} {x2} {y2}" stroke="{colour}"'
            shapes.append(f'<path {path} stroke-width="2.5" fill="none"/>')
            shapes += [_dot(hole, colour) for hole in holes]
        for name, holes in self.parts:
            (x1, y1), (x2, y2) = _at(holes[0]), _at(holes[-1])
            shapes.append(f'<path d="M{x1} {y1}L{x2} {y2}" stroke="#555" stroke-width="6"/>')
            shapes += [_dot(hole, "#222") for hole in holes]
            label = f"+ {name}" if "µF" in name else name
            shapes.append(_text((x1 + x2) // 2, (y1 + y2) // 2 + (20 if y1 == y2 else 4), label))
        for name, hole in self.pins:
            x, y = _at(hole)
            inwards = -22 if (hole[0], hole[1] - 3) in self.cuts else 22
            shapes += [_dot(hole, "#222"), _text(x + inwards, y + 4, name.split()[1])]
        for name, hole in self.leads:
            x, y = _at(hole)
            shapes += [_dot(hole, "#e65100"), _text(x, y - 7, name, "#b33c00")]
        head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        font = 'font-family="sans-serif" font-size="11" text-anchor="middle"'
        return "\n".join([f"{head} {font}>", *shapes, "</svg>\n"])

    def _board(self):
        for strip, letter in enumerate(STRIPS):
            x, y = _at((strip, 1))
            track = f'd="M{x - 12} {y}h{HOLES * _PITCH}" stroke="#f3dcc0" stroke-width="20"'
            dashes = f'stroke-dasharray="0 {_PITCH}" stroke-linecap="round" stroke-width="5"'
            yield f'<path {track}/><path d="M{x} {y}h{HOLES * _PITCH - 9}" stroke="#fff" {dashes}/>'
            yield _text(x - 34, y + 4, letter)
        for number in range(1, HOLES + 1):
            yield _text(_at((0, number))[0], 18, number)
        for x, y in map(_at, sorted(self.cuts)):
            yield f'<path d="M{x - 6} {y - 6}l12 12m0 -12l-12 12" stroke="#d00" stroke-width="3"/>'


def _at(hole):
    return (hole[1] + 1) * _PITCH, (hole[0] + 1) * _PITCH + 12


def _dot(hole, colour):
    x, y = _at(hole)
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}"/>'


def _text(x, y, words, colour="#000"):
    halo = 'stroke="#fff" stroke-width="3" paint-order="stroke"'
    return f'<text x="{x}" y="{y}" fill="{colour}" {halo}>{words}</text>'


if __name__ == "__main__":
    PICTURE.write_text(Stripboard().svg())
