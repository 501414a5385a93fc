"""One job of a suite, and the contestants that it turns into."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from harness.contestant import Contestant, shell
from harness.inputs import Input, InputStore
from harness.peers import awk
from harness.peers.roster import PEERS
from harness.task import WHOLE_LINE, Key, Operation, Task

BIGSET_ARGUMENTS: dict[Operation, str] = {
    "last": "uniq --last",
    "sort": "uniq --sort",
    "diff-keys": "diff --keys",
    "diff-records": "diff",
    "stats": "stats --json",
}
STATS_AS_REFERENCE = """jq -r '.regions[] | [(.inputs | add), .keys] | @tsv' | sort"""
DECOMPRESSORS = {".gz": ("igzip", "gzip"), ".zst": ("zstd",)}


@dataclass(frozen=True)
class Setting:
    """One way to run bigset: a row of the table."""

    label: str = ""
    memory: str = ""  # By default the job's.
    threads: int = 0  # By default all.
    piped: bool = False
    through: Literal["command line", "library", "callback"] = "command line"


@dataclass(frozen=True)
class Job:
    name: str
    operation: Operation
    inputs: tuple[Input, ...]
    key: Key = WHOLE_LINE
    memory: str = "256M"
    settings: tuple[Setting, ...] = (Setting(),)
    against: Literal["peers", "cat", "decompression", "one thread", "ten times the input", "command line"] = "peers"
    peers: tuple[str, ...] = tuple(PEERS)


@dataclass(frozen=True)
class Lineup:
    """Builds a job's contestants, generating the inputs that they need."""

    bigset: Path
    store: InputStore
    peers: list[str]

    def task(self, job: Job) -> Task:
        return Task(job.operation, tuple(map(self.store.file, job.inputs)), job.key)

    def subjects(self, job: Job) -> list[Contestant]:
        return [self._bigset(job, setting) for setting in job.settings]

    def rivals(self, job: Job) -> list[Contestant]:
        task = self.task(job)
        match job.against:
            case "peers":
                return [rival for name in job.peers if name in self.peers for rival in PEERS[name].contestants(task)]
            case "cat":
                return [Contestant("cat", ("cat", *task.files), ("gawk", "1", *task.files), in_order=True)]
            case "decompression":
                reference = ("cat", *self._plain_task(job).files)
                programs = DECOMPRESSORS[job.inputs[0].compression]
                return [Contestant(name, (name, "-dc", *task.files), reference, in_order=True) for name in programs]
            case "one thread":
                return [self._bigset(job, Setting("bigset -j 1", threads=1))]
            case "command line":
                return [self._bigset(job, Setting("command line"))]
            case "ten times the input":
                larger = replace(job, inputs=tuple(source.scaled(10) for source in job.inputs))
                return [self._bigset(larger, Setting("bigset, 10× input"))]

    def _plain_task(self, job: Job) -> Task:
        return self.task(replace(job, inputs=tuple(replace(source, compression="") for source in job.inputs)))

    def _bigset(self, job: Job, setting: Setting) -> Contestant:
        files = self.task(job).files
        program = self.bigset if setting.through == "command line" else self.bigset.parent / "bench/bigset-library"
        command = (str(program), *BIGSET_ARGUMENTS.get(job.operation, job.operation).split(), *job.key.flags)
        command += ("-m", setting.memory or job.memory)
        if setting.through == "callback":
            command += ("--callback",)
        if setting.threads:
            command += ("-j", str(setting.threads))
        pipes = " ".join(f"<(cat {file})" for file in files)
        return Contestant(
            setting.label,
            shell(f"exec {shlex.join(command)} {pipes}") if setting.piped else (*command, *files),
            awk.command(self._plain_task(job)),
            in_order=True,
            status=1 if job.operation.startswith("diff") else 0,
            normalize=STATS_AS_REFERENCE if job.operation == "stats" else "cat",
        )
