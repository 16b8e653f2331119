"""What releases of suites have given out."""

from collections.abc import Container, Iterator
from typing import Any

import msgspec

from evalledger.errors import Damaged
from evalledger.events.suites import Release, SuiteContent, SuiteFiles
from evalledger.state.loading import load_segment
from evalledger.state.snapshot import State
from evalledger.state.splits import pool_items
from evalledger.state.versions import SPLITS
from evalledger.state.views import present


def stored_suite(state: State, content: str) -> tuple[Any, SuiteFiles]:
    """A suite's document and files. They are named by their hash, so any commit may hold them."""
    parts = _anywhen(state).read(SuiteContent, leads=[content])["text"]
    try:
        kept = msgspec.json.decode("".join(parts))
        return kept["document"], SuiteFiles(**kept["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise Damaged(f"The stored content of suite {content[:12]} cannot be read.") from error


def stored_fingerprints(state: State, prefix: str) -> list[str]:
    contents = _anywhen(state).read(SuiteContent, columns=())["content"]
    return sorted({content for content in contents if content.startswith(prefix)})


def _anywhen(state: State) -> State:
    return State(state.catalog, present(state.catalog))


def released_items(state: State, listed: Container[str]) -> dict[str, set[str]]:
    """By dataset, what releases gave out without listing it, retracted ones included.

    `listed` has the contents of those that came with `exposure` events.
    """
    given: dict[str, set[str]] = {}
    for seq, ref in state.history(Release).segments():
        for content in load_segment(state.catalog.store, Release, ref, ["content"])["content"]:
            if content not in listed:
                for name, items in _public(state.as_of([state.catalog.id_at(seq)]), content):
                    given.setdefault(name, set()).update(items)
    return given


def _public(then: State, content: str) -> Iterator[tuple[str, set[str]]]:
    """Its bundle kept back what the suite hid, and each held-out pool that was not `test`."""
    from evalledger.events.suite_document import Suite

    document, files = stored_suite(then, content)
    suite = Suite.model_validate(document)
    hidden = suite.items(files.ids, hidden=True)
    for freeze in (split.freeze for split in SPLITS.latest(then)):
        if freeze.dataset in hidden and freeze.held_out and freeze.held_out != "test":
            hidden[freeze.dataset].update(pool_items(then, freeze, freeze.held_out))
    for name, items in suite.items(files.ids, hidden=False).items():
        yield name, items - hidden[name]
