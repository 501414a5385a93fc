"""Times bigset and its rivals on one job, in alternating runs."""

import statistics
from dataclasses import dataclass, field

from harness.answers import Checker
from harness.contestant import Contestant
from harness.process import note, time_once

# Below this a first run says too little, and more runs cost nothing.
SHORTEST_CUT_OFF_SECONDS = 1.0


@dataclass
class Result:
    name: str
    exact: bool
    runs: list[float] = field(default_factory=list)  # Empty if it was cut off.
    peak_bytes: int = 0
    cut_off_at: float = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


Entry = tuple[Contestant, Result]


def race(
    subjects: list[Contestant], rivals: list[Contestant], checker: Checker, runs: int, cut_off: float
) -> tuple[list[Result], list[Result]]:
    """The subjects' results and the rivals'. Raises BenchmarkError unless every answer that counts is right."""
    subject_entries = [(subject, Result(subject.name, subject.exact)) for subject in subjects]
    rival_entries = _qualify(rivals, cut_off)
    running = subject_entries + [entry for entry in rival_entries if entry[1].runs]
    for contestant, result in running:
        result.peak_bytes = checker.check(contestant)
    for _ in range(runs):
        for contestant, result in running:
            if len(result.runs) < runs and (seconds := time_once(contestant)) is not None:
                result.runs.append(seconds)
    return [result for _, result in subject_entries], [result for _, result in rival_entries]


def _qualify(rivals: list[Contestant], cut_off: float) -> list[Entry]:
    """Gives each rival its first run, keeps a tool's fastest alternative, and cuts off any `cut_off` times slower."""
    best: dict[str, Entry] = {}
    limit: float | None = None
    for rival in rivals:
        earlier = best[rival.name][1].runs if rival.name in best else []
        seconds = time_once(rival, limit)
        if seconds is None:
            note(f"  {rival.name}: cut off")
            best.setdefault(rival.name, (rival, Result(rival.name, rival.exact, cut_off_at=limit or 0)))
            continue
        note(f"  {rival.name}: {seconds:.3f} s")
        if not earlier or seconds < earlier[0]:
            best[rival.name] = (rival, Result(rival.name, rival.exact, [seconds]))
        if rival.exact:
            own_limit = max(SHORTEST_CUT_OFF_SECONDS, cut_off * seconds)
            limit = min(limit or own_limit, own_limit)
    for _, result in best.values():
        if limit and result.runs and result.seconds > limit:
            result.runs, result.cut_off_at = [], limit
    return list(best.values())
