"""The API for tests of any Spectrum program: load, press, type, look, wait, play."""

import inspect
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from rig.bench.choice import BenchChoice
from rig.evidence.result import RunResult
from rig.testing.run import Run, RunOptions
from rig.testing.session import Session
from rig.testing.step import Step
from rig.testing.steps import signature_of, step_of_call, steps_by_name

if TYPE_CHECKING:
    from rig.boardgames.cases import Play
    from rig.exploring.steps import ExpectNoError, ExpectResponse
    from rig.testing.steps import (
        frames,
        goldens,
        keys,
        listening,
        loading,
        memory,
        motion,
        recording,
        watching,
    )
    from rig.testing.steps.transcript import Transcribe

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _call_of(step_class: Callable[_P, Step[_R]]) -> Callable[Concatenate["Workbench", _P], _R]:
    """Make the method that runs a step, with the step's own arguments and docstring."""
    kind = cast(type[Step[Any]], step_class)

    def call(self: "Workbench", /, *values: _P.args, **named: _P.kwargs) -> _R:
        __tracebackhide__ = True
        return cast(_R, self._session.call(step_of_call(kind, *values, **named)))

    itself = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    [returned] = cast(Any, kind.__base__).__pydantic_generic_metadata__["args"]
    vars(call)["__signature__"] = inspect.Signature(
        [itself, *signature_of(kind).parameters.values()]
    )
    call.__name__, call.__doc__, call.__annotations__ = (
        kind.name,
        kind.__doc__,
        {"return": returned},
    )
    return call


class Workbench:
    """A bench in a test's hands. Get one from the `bench` fixture, or from `open_bench`.

    It has a method for every step. Each raises BenchFault if the bench fails, and UsageError if it
    is misused.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def name(self) -> str:
        return self._session.bench.name

    if TYPE_CHECKING:
        # Every step becomes a method below. These lines only tell editors and type checkers.
        load = _call_of(loading.Load)
        play_tape = _call_of(loading.PlayTape)
        start_basic = _call_of(loading.StartBasic)
        press = _call_of(keys.Press)
        press_timed = _call_of(keys.PressTimed)
        hold = _call_of(keys.Hold)
        type = _call_of(keys.Type)
        look = _call_of(watching.Look)
        wait_for = _call_of(watching.WaitFor)
        wait = _call_of(watching.Wait)
        wait_for_frame = _call_of(frames.WaitForFrame)
        wait_for_time = _call_of(frames.WaitForTime)
        require_model = _call_of(frames.RequireModel)
        use_font = _call_of(watching.UseFont)
        transcript = _call_of(Transcribe)
        expect_screen = _call_of(goldens.ExpectScreen)
        expect_motion = _call_of(motion.ExpectMotion)
        shot = _call_of(goldens.Shot)
        listen = _call_of(listening.Listen)
        expect_sound = _call_of(listening.ExpectSound)
        record = _call_of(recording.Record)
        peek = _call_of(memory.Peek)
        poke = _call_of(memory.Poke)
        run_to = _call_of(memory.RunTo)
        save = _call_of(memory.Save)
        expect_response = _call_of(ExpectResponse)
        expect_no_error = _call_of(ExpectNoError)
        play = _call_of(Play)


for _name, _kind in steps_by_name().items():
    setattr(Workbench, _name, _call_of(_kind))


@contextmanager
def open_bench(
    name: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    video: str | None = None,
    faults: str | None = None,
    wait_s: float = 0,
    out: str | os.PathLike[str] | None = None,
    blame: bool = True,
    film: bool = False,
) -> Iterator[Workbench]:
    """Lock and open a bench, outside pytest. Most arguments are the command line's options.

    With `out`, a run folder is kept there; with `film`, that of a pass has a film too. With
    `blame`, the bench is checked as the block ends. BenchFault is raised if it may have caused the
    block's error, or its lack of one.
    """
    choice = BenchChoice(name, None if config is None else Path(config), video, faults, wait_s)
    options = RunOptions(choice, blame, keep_folder=out is not None, film_passes=film)
    result = RunResult(bench=options.bench_name(None), command=shlex.join(sys.orig_argv))
    run = Run("script", {}, result, None if out is None else Path(out), options)
    with run.session(None) as session:
        yield Workbench(session)
