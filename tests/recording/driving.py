"""Drives a recorder by its page's commands, with no server and no waiting for the wall clock."""

import json
import queue
import threading
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

from pydantic_core import to_jsonable_python

from rig.bench.choice import BenchChoice
from rig.recording import run as record_run
from rig.recording.messages import Medium, read_command

PROGRAMS = {
    "tally.asm": """
; Draws a byte for each frame in which SPACE or M is down, made of the keys and the frame's number.
        org 32768
start:  ld hl,22528
        ld de,22529
        ld bc,767
        ld (hl),56
        ldir
        ld hl,16384
frame:  ei
        halt
        ld a,127
        in a,(254)
        cpl
        and 5
        jr z,frame
        rrca
        xor (iy+62)
        ld (hl),a
        inc hl
        jr frame
""",
    "pace.asm": """
; Counts to the end of a frame, and shows the count, which is not the same on a 48K and a 128.
        org 32768
start:  halt
        ld a,(iy+62)
count:  inc de
        cp (iy+62)
        jr z,count
        ld (16384),de
        jr $
""",
    "menu.bas": """
10 CLS: PRINT "MENU"
20 IF INKEY$<>"a" THEN GO TO 20
30 CLS: PRINT "APPLE"
40 IF INKEY$<>"b" THEN GO TO 40
50 CLS: PRINT AT 5,5;"BANANA"
60 GO TO 60
""",
    "clock.bas": """
10 PRINT "TIME"; AT 5,0; FLASH 1; "HURRY"
20 PRINT AT 0,5; PEEK 23672; "  ": GO TO 20
""",
}
_PATIENCE_S = 120


class FakePage:
    """Stands in for the server. The recorder takes one turn for each thing that a test hands it."""

    url = ""

    def __init__(self):
        self.commands = self
        self.latest, self.steps, self.refusals, self.replays, self.drafts = {}, [], [], [], []
        self.frame, self.picture, self.sounds = 0, b"", []
        self._turns, self._asking = queue.SimpleQueue(), queue.SimpleQueue()

    def get(self, timeout):
        self._asking.put(None)
        if isinstance(turn := self._turns.get(), type):
            raise turn
        return turn

    def tell(self, kind, **values):
        self.latest[kind] = values = to_jsonable_python(values)
        if kind == "steps":
            self.steps[values["kept"] :] = values["steps"]
        elif kind == "refused":
            self.refusals.append(values["said"])

    def show(self, picture):
        self.frame, self.picture = int.from_bytes(picture[1:4], "big"), picture[4:]

    def play(self, sound):
        self.sounds.append(sound[4:])

    def send(self, message):
        assert message[0] == Medium.CLIP

    def offer_report(self, path):
        return str(path)

    def take(self, turn):
        self._turns.put(turn)
        self.wait()

    def wait(self):
        if error := self._asking.get(timeout=_PATIENCE_S):
            raise error

    def refusal(self, command, **values):
        """Give a command, and return why it was refused, or None."""
        before = len(self.refusals)
        self.take(read_command(json.dumps({"command": command, **values})))
        return self.refusals.pop() if len(self.refusals) > before else None

    def do(self, command, **values):
        assert (said := self.refusal(command, **values)) is None, said

    def run(self, frames, *keys):
        """Play so many frames with these keys down, and then let go."""
        self.do("keys", down=keys)
        end = self.frame + frames
        assert self.latest["state"]["mode"] == "playing"
        while self.frame < end:
            self.take(queue.Empty)
        self.do("keys", down=[])

    def save(self, name="It plays"):
        self.do("save", name=name)
        return self.replays[-1]

    def listed(self):
        return [f"{step['kind']} {step['what']}" for step in self.steps]

    def delete(self, listed):
        self.do("delete", key=self.steps[self.listed().index(listed)]["key"])


@contextmanager
def driving(program, output="suite.yaml", bench=None, config=None, video=None, **options):
    """Yields a page that has been opened. The block's end is a Ctrl-C."""
    page = FakePage()
    request = record_run.RecordRequest(Path(program), Path(output), **options)
    choice = BenchChoice(bench, config, video)

    def record():
        try:
            record_run.record(
                request, choice, lambda *_: None, page.replays.append, page.drafts.append
            )
        except KeyboardInterrupt:
            page._asking.put(None)
        except BaseException as error:  # noqa: BLE001 - the test's own thread raises it
            page._asking.put(error)

    with mock.patch.object(record_run, "serving", return_value=nullcontext(page)):
        threading.Thread(target=record, daemon=True).start()
        page.wait()
    page.do("opened")
    try:
        yield page
    except BaseException:
        page._turns.put(KeyboardInterrupt)
        raise
    page.take(KeyboardInterrupt)
