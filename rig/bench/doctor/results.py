"""What the doctor found."""

from dataclasses import asdict, dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Something that it needs has failed."""


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str


@dataclass(frozen=True)
class Diagnosis:
    bench: str
    hardware: bool
    checks: tuple[Check, ...]

    @property
    def first_failure(self) -> Check | None:
        return next((check for check in self.checks if check.status is Status.FAILED), None)

    def to_json(self) -> dict[str, object]:
        failure = self.first_failure
        return {
            "format": 1,
            "verdict": "error" if failure else "pass",
            **({"error": failure.message} if failure else {}),
            "bench": self.bench,
            "hardware": self.hardware,
            "checks": [asdict(check) for check in self.checks],
        }
