"""Keeping a suite's content in the store, and opening a suite from there or from its file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalledger.compute.lint.findings import Fault
from evalledger.derived.derivation import POSITIONAL, UNSAID
from evalledger.derived.reading import Reading
from evalledger.errors import Damaged, InputError, listed
from evalledger.events.encoding import compact_json
from evalledger.events.suite_document import Suite
from evalledger.events.suite_task import TaskData
from evalledger.events.suites import SuiteContent, SuiteVersion
from evalledger.readers.documents import DocumentSource, load_document
from evalledger.state.releases import stored_fingerprints, stored_suite
from evalledger.state.snapshot import State
from evalledger.state.transaction import Transaction
from evalledger.workflows.suites.loading import Content, Draft, read_draft
from evalledger.workflows.suites.versions import version_order

_PART_CHARACTERS = 1 << 20
_PREFIX = 12


def content_events(content: Content) -> list[SuiteContent]:
    text = compact_json({"document": content.document, "files": dict(content.files)})
    pieces = (text[at : at + _PART_CHARACTERS] for at in range(0, len(text), _PART_CHARACTERS))
    return [
        SuiteContent(content=content.fingerprint, part=part, text=piece)
        for part, piece in enumerate(pieces)
    ]


def keep_content(tx: Transaction, content: Content) -> None:
    if not tx.state.get(SuiteContent, content.fingerprint, 0):
        tx.add(*content_events(content))


@dataclass(frozen=True, kw_only=True)
class SuiteParams:
    """How a recorded figure names its suite."""

    suite: str
    version: str
    content: str


SUITE_OPTIONS: dict[str, Any] = {
    "suite": UNSAID,
    "version": UNSAID,
    "content": lambda fingerprint: {POSITIONAL: fingerprint[:_PREFIX]},
}
"""A record does not know its file's name, so commands name the content that was stored with it."""


def suite_of(reading: Reading, params: SuiteParams) -> Content:
    """The suite that a figure was given, or else the one that its record names."""
    content = reading.given or stored_content(reading.state, params.content)
    reading.note(content.fingerprint)
    if not reading.state.get(SuiteContent, content.fingerprint, 0):
        reading.companions += content_events(content)
    return content


def stored_content(state: State, fingerprint: str) -> Content:
    document, files = stored_suite(state, fingerprint)
    try:
        return Content(Suite.model_validate(document), files)
    except ValueError as error:
        raise Damaged(f"The stored content of suite {fingerprint[:12]} cannot be read.") from error


def version_event(content: Content) -> SuiteVersion:
    suite = content.suite
    return SuiteVersion(
        suite=suite.id, suite_version=suite.version, title=suite.title, content=content.fingerprint
    )


def open_draft(state: State, source: DocumentSource) -> Draft:
    content = _recorded(state, source)
    return as_draft(content) if content else read_draft(source)


def open_suite(state: State, source: DocumentSource) -> Content:
    content = _recorded(state, source)
    return as_draft(content).sound(()) if content else read_draft(source).sound()


def _recorded(state: State, source: DocumentSource) -> Content | None:
    """If no file has this name: an `ID`, an `ID@VERSION`, or the start of a fingerprint."""
    if not isinstance(source, str) or source == "-" or os.path.isfile(source):
        return None
    suite_id, _, version = source.partition("@")
    if recorded := {e.suite_version: e for e in state.events(SuiteVersion, leads=[suite_id])}:
        chosen = recorded.get(version or max(recorded, key=version_order))
        if chosen is None:
            raise InputError(f"{suite_id} has no {version}. It has {listed([*recorded])}.")
        return stored_content(state, chosen.content)
    found = stored_fingerprints(state, source) if len(source) >= _PREFIX else []
    return stored_content(state, found[0]) if len(found) == 1 else None


def as_draft(content: Content) -> Draft:
    document = load_document({"suite": content.document})
    tasks: dict[int, TaskData] = dict(enumerate(content.suite.tasks))
    return Draft(document, content.suite, tasks, content.files, [], list(_unread(content)))


def _unread(content: Content) -> Iterator[Fault]:
    if not content.files.sha256:
        message = "it was recorded before its files existed. Append it again with --supersede."
        yield Fault("DATA.FILE_MISSING", ("tasks",), message)
