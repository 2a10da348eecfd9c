"""Guards standard output and error, so that a closed pipe cannot change a run's verdict."""

import io
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class GuardedOutput(io.FileIO):
    """A file descriptor that drops what it cannot write, and remembers why."""

    failure: OSError | None = None
    used = False

    def write(self, data: "ReadableBuffer", /) -> int:
        self.used = True
        try:
            return super().write(data)
        except OSError as error:
            self.failure = self.failure or error
            return len(memoryview(data))


def guard_output(as_json: bool) -> GuardedOutput | None:
    """Put a GuardedOutput under each of the two streams, and return standard output's."""
    sys.stderr, _ = _guarded(sys.stderr, None)
    # JSON is always UTF-8.
    sys.stdout, output = _guarded(sys.stdout, "utf-8" if as_json else None)
    return output


def complain(message: str) -> None:
    from rig.userfiles import printable

    print(f"rig: {printable(message)}", file=sys.stderr)


def _guarded(stream: TextIO, encoding: str | None) -> tuple[TextIO, GuardedOutput | None]:
    try:
        output = GuardedOutput(stream.fileno(), "w", closefd=False)
    except (AttributeError, OSError):  # It was closed before we began, or is no file at all.
        return stream, None
    # Characters that the terminal cannot show are replaced, so that printing never raises.
    text = io.TextIOWrapper(
        io.BufferedWriter(output), encoding or stream.encoding, "replace", line_buffering=True
    )
    return text, output
