"""Takes one job from its inputs to its outcome."""

import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import cache
from harness.answers import Checker
from harness.contestant import Contestant
from harness.inputs import load_into_page_cache
from harness.job import Job, Lineup
from harness.peers.roster import PEERS
from harness.process import time_once
from harness.race import Result, race
from harness.report import Outcome, hardware


@dataclass(frozen=True)
class Runner:
    lineup: Lineup
    checker: Checker
    read_only_program: Path
    runs: int
    cut_off: float
    reuse_peers: bool
    peers_only: bool

    def run(self, job: Job) -> Outcome:
        files = self.lineup.task(job).files
        subjects = [] if self.peers_only else self.lineup.subjects(job)
        rivals = self.lineup.rivals(job)
        load_into_page_cache(files)

        conditions = _conditions(rivals) if job.against == "peers" else None
        saved = cache.load("peer-timings", conditions) if conditions and self.reuse_peers else None
        subject_results, rival_results = race(subjects, [] if saved else rivals, self.checker, self.runs, self.cut_off)
        if saved:
            rival_results = [Result(**fields) for fields in saved]
        elif conditions:
            cache.save("peer-timings", conditions, [asdict(result) for result in rival_results])
        read_only = None if job.against == "decompression" else self._read_only_seconds(files)
        return Outcome(job.name, subject_results, rival_results, read_only, reused=bool(saved))

    def _read_only_seconds(self, files: tuple[str, ...]) -> float | None:
        if not self.read_only_program.exists():
            return None
        reader = Contestant("read only", (str(self.read_only_program), *files), reference=(), in_order=False)
        return statistics.median(time_once(reader) or 0 for _ in range(self.runs))


def _conditions(peers: list[Contestant]) -> object:
    """What saved timings depend on. A command's first word is left out: an interpreter's path changes nothing."""
    return hardware(), [(PEERS[peer.name].version, peer.command[1:]) for peer in peers]
