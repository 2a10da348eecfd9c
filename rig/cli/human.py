"""`--player human`: moves typed at the terminal."""

import os
import queue
import threading

from rich.console import Console

from rig.boardgames import checks
from rig.boardgames.referee.players import Turn
from rig.boardgames.report.terminal import board_and_moves
from rig.boardgames.rules import Move
from rig.errors import UsageError
from rig.userfiles.files import decode_text

_PATIENCE_S = 15 * 60
"""How long to wait for a move. The bench stays locked, and someone else may need it."""
_STDIN = 0


class Human:
    """A Player that shows the board, and asks for each move at the terminal."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._words: queue.Queue[str | None] = queue.Queue(maxsize=256)
        self._findings_told = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def __call__(self, turn: Turn) -> Move | None:
        judge, rules = turn.judge, turn.judge.view.rules
        self._console.print("", board_and_moves(judge), sep="\n")
        for finding in judge.findings[self._findings_told :]:
            self._console.print(f"The referee: {finding.message}", style="yellow")
        self._findings_told = len(judge.findings)
        side = rules.sides[judge.position.turn].name
        while (
            word := self._ask(f"Move for {side}, such as {turn.cells[0]} (q quits): ")
        ) is not None:
            try:
                move = rules.parse_move(word)
            except UsageError as error:
                self._console.print(str(error))
                continue
            if move in turn.legal:
                return move
            self._console.print(f"{move} is not legal. You may play {checks.some(turn.legal)}.")
        return None

    def _ask(self, prompt: str) -> str | None:
        self._console.print(prompt, end="")
        try:
            word = self._words.get(timeout=_PATIENCE_S)
        except queue.Empty:
            self._console.print(f"\nNo move in {_PATIENCE_S // 60} minutes, so the game is left.")
            return None
        if word is None or not os.isatty(_STDIN):
            self._console.print(word or "")
        return None if word is None or word.lower() in ("q", "quit") else word

    def _listen(self) -> None:
        # Unbuffered, as a thread that is waiting inside sys.stdin would hold up Python's exit.
        try:
            with open(_STDIN, "rb", buffering=0, closefd=False) as typed:
                while line := typed.readline(1024):
                    for word in decode_text(line).replace(",", " ").split():
                        self._words.put(word)
        except OSError:
            pass
        self._words.put(None)
