"""A command to time, and the answer that it must give."""

from dataclasses import dataclass

Command = tuple[str, ...]


@dataclass(frozen=True)
class Contestant:
    name: str  # Contestants that share a name are alternatives, and the fastest one stands for all.
    command: Command
    reference: Command  # Prints the right answer.
    in_order: bool  # Whether the lines must also be in the reference's order.
    exact: bool = True
    self_timed: bool = False  # Reports its own time, without the interpreter's start-up: see peers/worker.py.
    status: int = 0
    normalize: str = "cat"  # Rewrites the output in the reference's form. Used in the check only, so never timed.


def shell(script: str) -> Command:
    return ("bash", "-c", script)
