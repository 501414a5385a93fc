"""The command line of the benchmarks."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness import report
from harness.answers import Checker
from harness.inputs import InputStore
from harness.job import Lineup
from harness.peers.roster import PEERS
from harness.process import BenchmarkError, note
from harness.runner import Runner
from harness.suites import SUITES

BENCH = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    suites = "".join(
        f"\n  {name}: {suite.description}\n    {' '.join(dict.fromkeys(job.name for job in suite.jobs))}"
        for name, suite in SUITES.items()
    )
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times bigset beside its peers, checks every answer, and prints Markdown tables.",
        epilog=f"suites and their jobs:{suites}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    build = BENCH.parent / "build"
    parser.add_argument("suites", nargs="*", default=["main"], metavar="SUITE", help="default main; or all")
    parser.add_argument("--jobs", type=_names, metavar="A,B", help="only these jobs")
    parser.add_argument("--peers", type=_names, default=list(PEERS), metavar="A,B", help=f"of {', '.join(PEERS)}")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each tool (default 3)")
    parser.add_argument("--cut-off", type=float, default=3, help="stops a peer this many times slower (default 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies input sizes; 0.01 makes a smoke test")
    parser.add_argument("--data", type=Path, default=build / "bench-data", help="keeps inputs, answers and peer times")
    parser.add_argument("--build", type=Path, default=build, help="the CMake build directory")
    parser.add_argument("--reuse-peers", action="store_true", help="for tuning: take peer times from an earlier run")
    parser.add_argument("--peers-only", action="store_true", help="leave bigset out")
    arguments = parser.parse_args()

    if arguments.suites == ["all"]:
        arguments.suites = list(SUITES)
    _require_known(parser, "suite", arguments.suites, set(SUITES))
    _require_known(parser, "peer", arguments.peers, set(PEERS))
    jobs = {job.name for name in arguments.suites for job in SUITES[name].jobs}
    arguments.jobs = arguments.jobs or jobs
    _require_known(parser, "job", arguments.jobs, jobs)
    if min(arguments.runs, arguments.cut_off) < 1 or arguments.scale <= 0:
        parser.error("--runs and --cut-off must be at least 1, and --scale positive")
    return arguments


def _names(text: str) -> list[str]:
    return text.split(",")


def _require_known(parser: argparse.ArgumentParser, kind: str, names: list[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            parser.error(f"no {kind} is called {name}; choose from {', '.join(sorted(known))}")


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    bigset = build / "bigset"
    runner = Runner(
        Lineup(bigset, InputStore(build / "bench/bigset-generate", arguments.scale), arguments.peers),
        Checker(build / "bench/bigset-digest"),
        build / "bench/bigset-read-only",
        arguments.runs,
        arguments.cut_off,
        arguments.reuse_peers,
        arguments.peers_only,
    )
    # Commands name inputs without a directory, so they need no quoting and saved results survive a move.
    arguments.data.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.data)
    os.environ.update(LC_ALL="C", PYTHONPATH=str(BENCH))

    failures = []
    for name in arguments.suites:
        outcomes = []
        for job in SUITES[name].jobs:
            if job.name not in arguments.jobs:
                continue
            note(f"{name}: {job.name}")
            try:
                outcomes.append(runner.run(job))
            except BenchmarkError as error:
                note(f"  {error}")
                failures.append(f"{name}/{job.name}")
        if outcomes:
            print(f"### {name}: {SUITES[name].description}\n\n{report.table(outcomes)}\n", flush=True)

    versions = {name: PEERS[name].version for name in arguments.peers}
    if not arguments.peers_only:
        versions = {"bigset": subprocess.check_output([bigset, "--version"], text=True).strip(), **versions}
    print(report.legend(arguments.runs, arguments.scale, versions))
    if failures:
        print(f"- **Failed, and left out of the tables: {', '.join(failures)}.**")
    return 2 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
