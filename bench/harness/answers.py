"""Checks a contestant's output against its reference's."""

import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness import cache
from harness.contestant import Command, Contestant
from harness.process import BenchmarkError, note, require_status


class Digest(NamedTuple):
    lines: int
    in_order: int
    any_order: int


@dataclass(frozen=True)
class Checker:
    digest_program: Path

    def check(self, contestant: Contestant) -> int:
        """Runs the contestant, untimed. Returns the peak bytes of its largest process if its answer is right."""
        expected = self._reference_digest(contestant.reference)
        with tempfile.NamedTemporaryFile("r") as usage:
            # A child of this interpreter would inherit its peak memory; a child of GNU time starts small.
            measured = ("/usr/bin/time", "--quiet", "--format=%M", f"--output={usage.name}", *contestant.command)
            actual, process = self._digest(measured, contestant.normalize)
            require_status(contestant, process.returncode, process.stderr)
            peak_bytes = int(usage.read()) * 1024
        command = shlex.join(contestant.command)
        if (actual.lines, actual.any_order) != (expected.lines, expected.any_order):
            raise BenchmarkError(f"wrong answer ({actual.lines} lines, {expected.lines} expected) from {command}")
        if contestant.in_order and actual.in_order != expected.in_order:
            raise BenchmarkError(f"right lines in the wrong order from {command}")
        return peak_bytes

    def _reference_digest(self, reference: Command) -> Digest:
        if saved := cache.load("answers", reference):
            return Digest(*saved)
        note("  computing the reference answer")
        digest, process = self._digest(reference, "cat")
        if process.returncode != 0:
            raise BenchmarkError(f"{shlex.join(reference)}\nfailed:\n{process.stderr}")
        cache.save("answers", reference, digest)
        return digest

    def _digest(self, command: Command, normalize: str) -> tuple[Digest, subprocess.CompletedProcess[str]]:
        script = f"{shlex.join(command)} | {normalize} | {shlex.quote(str(self.digest_program))}"
        process = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        return Digest(*map(int, process.stdout.split())), process
