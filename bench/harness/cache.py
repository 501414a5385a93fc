"""Small results kept beside the inputs, in the current directory."""

import hashlib
import json
from pathlib import Path
from typing import Any


def _path(kind: str, subject: object) -> Path:
    return Path(kind) / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:16]}.json"


def load(kind: str, subject: object) -> Any:
    """What was saved for this subject, or None."""
    path = _path(kind, subject)
    return json.loads(path.read_text()) if path.exists() else None


def save(kind: str, subject: object, value: object) -> None:
    path = _path(kind, subject)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))
