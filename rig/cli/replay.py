"""`rig replay`."""

from rig.cli.options import Json, RunPath


def replay(run: RunPath, as_json: Json = False) -> None:
    """Judge a run's recorded screens again, with no bench."""
    from rig.cli.reporting import conclude
    from rig.runs import replay as job

    conclude(job.replay(run), as_json)
