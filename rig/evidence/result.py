"""The result of any run: what `--json` prints, result.json holds and the exit status says."""

from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict

from rig.errors import (
    INTERRUPTED_STATUS,
    BenchFault,
    ProgramFault,
    RigError,
    RigFault,
    UsageError,
    as_rig_error,
)
from rig.loading.loader import LoadReport
from rig.wording import count

Verdict: TypeAlias = Literal["pass", "fail", "error"]
Cause: TypeAlias = Literal["usage", "bench", "interrupted", "crash"]
"""Why a run came to no verdict on the program."""

_ERRORS: dict[Cause, type[RigError]] = {"usage": UsageError, "crash": RigFault, "bench": BenchFault}


def exit_status(verdict: Verdict, cause: Cause | None) -> int:
    if cause is None:
        return ProgramFault.exit_status if verdict == "fail" else 0
    return _ERRORS[cause].exit_status if cause in _ERRORS else INTERRUPTED_STATUS


def cause_of(error: BaseException) -> tuple[Cause, str]:
    """The cause and the message, for an error that has kept a run from its verdict."""
    if not isinstance(error, Exception):
        return "interrupted", "Interrupted. The keys were released."
    known = as_rig_error(error)
    causes = (cause for cause, kind in _ERRORS.items() if isinstance(known, kind))
    return next(causes, "crash"), str(known)


class StoredModel(BaseModel):
    """A stored value. Unknown keys are passed over, so that a later release may add some."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class RunResult(StoredModel):
    """The result of a plain test, and all that any other kind of run has in common with one."""

    format: Literal[1] = 1
    verdict: Verdict = "error"
    failure: str | None = None
    """What the program did wrong in a plain test."""
    error: str | None = None
    cause: Cause | None = None
    bench: str
    hardware: bool = False
    simulated: bool | None = None
    """True for a bench that is known to be simulated. None for any other, such as one at URLs."""
    load: LoadReport | None = None
    """The report of the run's first load."""
    command: str
    """Repeats the run."""
    folder: str = ""
    notes: tuple[str, ...] = ()
    """What a reader should know that is no fault of the program, such as evidence that was lost."""

    @property
    def has_failed(self) -> bool:
        """Whether the program was found at fault, though the bench may have failed afterwards."""
        return self.failure is not None

    def concluded(self, cause: Cause | None = None, error: str | None = None) -> Self:
        """A copy with its verdict, or with the reason why it has none."""
        verdict = "error" if cause else "fail" if self.has_failed else "pass"
        return self.model_copy(update={"verdict": verdict, "cause": cause, "error": error})

    @property
    def exit_status(self) -> int:
        return exit_status(self.verdict, self.cause)

    def raise_if_cut_short(self) -> None:
        """Raise again whatever kept the run from a verdict."""
        if self.cause is not None:
            error = _ERRORS.get(self.cause)
            raise KeyboardInterrupt if error is None else error(self.error)

    def where(self) -> str:
        return f"bench {self.bench}{' (simulated)' if self.simulated else ''}"

    def gist(self) -> str:
        """What was found, on one line."""
        said = self.failure or (whose_fault(self.cause, self.error) if self.cause else "")
        return said.partition("\n")[0]

    def explanation(self) -> str:
        """What went wrong, and how to see it again."""
        fault = [whose_fault(self.cause, self.error)] if self.cause else []
        kept = [f"Run folder: {self.folder}"] if self.folder else []
        return "\n".join([*self._failure_lines(), *fault, *kept, f"Repeat: {self.command}"])

    def to_json(self) -> str:
        optional = {"failure", "error", "cause", "simulated", *self._optional_keys()}
        return self.model_dump_json(exclude={key for key in optional if getattr(self, key) is None})

    def _failure_lines(self) -> list[str]:
        return [self.failure] if self.failure else []

    def _optional_keys(self) -> tuple[str, ...]:
        """The further keys that the JSON leaves out when they have no value."""
        return ()


def whose_fault(cause: Cause | None, error: str | None) -> str:
    """Word the error of a run that came to no verdict."""
    return f"Bench fault: {error}" if cause == "bench" else str(error)


def load_line(program: str, bench: str, load: LoadReport) -> str:
    if not load.bytes_sent:
        return f"Loaded {program} on {bench}."
    sent = count(load.bytes_sent, "byte")
    return f"Loaded {program} on {bench} in {load.seconds:.1f} s ({sent} sent)."


def failure_line(error: BaseException) -> str:
    """Word the error that ended a test."""
    speaks_for_itself = isinstance(error, AssertionError | RigError) and str(error)
    said = speaks_for_itself or f"{type(error).__name__}: {error}".removesuffix(": ")
    return "\n".join([said, *getattr(error, "__notes__", ())])
