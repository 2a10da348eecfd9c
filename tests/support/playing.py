"""Referees a build in this process, by default on a virtual bench."""

from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from tests.support.benches import virtual_bench
from tests.support.builds import save

FAST = {"FAST": 1}


def played(tmp_path, program=None, *, bench=None, video="hdmi", faults="", **request):
    """With no `program`, the rig's own build. The run folder is tmp_path/run."""
    if program is not None:
        request["snapshot"] = save(program, tmp_path / "program.sna")
    request = PlayRequest(**{"player": "nearest", **request})
    if bench is not None:
        return play(bench, request, tmp_path / "run")
    with virtual_bench(video=video, faults=faults, seed=request.seed) as rigged:
        return play(rigged.bench, request, tmp_path / "run")


def gist(result):
    return [(finding.kind, finding.severity, finding.ply) for _, finding in result.findings()]
