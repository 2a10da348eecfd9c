"""Tells pytest whose fault a failure is."""

import pytest


def count_as_error(report: pytest.TestReport) -> None:
    """pytest calls it an error, and not a failure, only if it came outside the test's own call."""
    report.outcome = "failed"
    if report.when == "call":
        report.when = "setup"
    # A test that is expected to fail is not expected to lose its bench.
    vars(report).pop("wasxfail", None)
