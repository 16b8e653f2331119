"""Checking that a folder holds the files of a frozen split, or of frozen gold labels."""

from collections.abc import Iterator
from pathlib import Path

from evalledger.events.checksums import file_sha256
from evalledger.events.gold import GOLD
from evalledger.quoting import command
from evalledger.state.snapshot import State
from evalledger.state.versions import GOLDS, SPLITS


def folder_problems(state: State, ref: str, folder: Path) -> Iterator[tuple[str, str]]:
    """Each file of `ref` that is missing or different, with a message. A bare name means its
    latest version."""
    freeze = (GOLDS if ref.startswith(GOLD) else SPLITS).find(state, ref).freeze
    mend = command("reproduce", ref, out=folder)
    for name, expected in sorted(freeze.files.items()):
        path = folder / name
        if not path.is_file():
            cause = "is missing"
        elif file_sha256(path) != expected:
            cause = "was edited, or is of another version"
        else:
            continue
        yield str(path), f"{path} {cause}. `{mend}` writes the files of {ref} again."
