"""The self-hosted runner's defences: the workflow's own, and the hook on the host."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

GITHUB = Path(__file__).parents[2] / ".github"


def run_job(tmp_path, **variables):
    """A stand-in for the runner's worker, which runs an `always()` step whatever the hook says."""
    worker = tmp_path / "Runner.Worker"
    worker.symlink_to(shutil.which("bash"))
    job = 'bash -e "$0"; echo "step ran, hook gave $?"'
    environment = {"PATH": os.environ["PATH"], **variables}
    command = [worker, "-c", job, GITHUB / "runner" / "job-started.sh"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_the_hook_admits_trusted_jobs(tmp_path, event):
    job = run_job(tmp_path, GITHUB_EVENT_NAME=event, GITHUB_REF_PROTECTED="true")
    assert job.stdout == "step ran, hook gave 0\n"


@pytest.mark.parametrize(
    "variables",
    [
        {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF_PROTECTED": "false"},
        {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_REF_PROTECTED": "true"},
        {"GITHUB_EVENT_NAME": "push", "GITHUB_REF_PROTECTED": "false"},
        {},
    ],
)
def test_no_step_of_any_other_job_runs(tmp_path, variables):
    job = run_job(tmp_path, **variables)
    assert job.stdout == ""
    assert "protected branches" in job.stderr


def test_self_hosted_jobs_are_guarded_and_never_cancelled():
    jobs = yaml.safe_load((GITHUB / "workflows" / "ci.yml").read_text())["jobs"].values()
    [job] = [job for job in jobs if "self-hosted" in job["runs-on"]]
    assert "github.ref_protected" in job["if"]
    assert "pull_request" not in job["if"]
    assert job["concurrency"] == {"group": "bench-${{ matrix.bench }}", "cancel-in-progress": False}
