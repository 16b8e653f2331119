"""What git took from the store: files that later commits need, and erasures."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalledger.errors import Damaged, InputError
from evalledger.events.encoding import digest
from evalledger.store import git
from evalledger.store.commits import Commit
from evalledger.store.durable import write_atomically
from evalledger.store.erasures import FOLDER, Erasures, decode_replacements, record_file
from evalledger.store.files import Store
from evalledger.store.format import FIXED_FILES
from evalledger.store.purging import CATALOG_LOCK
from evalledger.store.segments import SegmentRef


def restore_from_git(store: Store) -> Iterator[str]:
    """Says what came back. Erased files never do."""
    if not git.top_folder(store):
        raise InputError("--from-git needs a git repository around the store, and there is none.")
    with store.lock(), store.lock(CATALOG_LOCK):
        job = _Restoring(store)
        job.run()
    for id_, commit in job.commits.items():
        retract = f"ledger retract {id_[:12]} --reason reverted"
        yield (
            f"Put back commit {id_[:12]} ({commit.message}), which later commits build on. "
            + ("" if commit.erasure else f"Its events count again; `{retract}` withdraws them.")
        ).rstrip()
    if job.files:
        yield f"Put back {job.files:,} file(s) from git's history. Commit them to git."


def undone_erasures(store: Store) -> Iterator[str]:
    """Reverting an erasure leaves no trace in the store, and only git's history knows of it."""
    blobs = git.files_ever_committed(store) if git.top_folder(store) else {}
    named = [name for name in blobs if name == record_file(Path(name).stem)]
    records = {}
    for name in (name for name in named if Path(name).stem not in store.erasures.records):
        with suppress(ValueError):
            records[name] = decode_replacements(git.content(store, blobs[name]))
    erased = set(Erasures(records).erased_files()).difference(store.erasures.erased_files())
    if back := [name for name in erased if (store.root / name).exists()]:
        yield (
            f"{len(back):,} file(s) here hold text that was erased elsewhere in git's history: on "
            "another branch, or by a commit that was undone. Commands read that text. Bring in "
            "the erasure with git, or run `ledger erase` again."
        )


class _Restoring:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._blobs = git.files_ever_committed(store)
        self.commits: dict[str, Commit] = {}
        self.files = 0

    def run(self) -> None:
        store = self._store
        self.files += sum(not (store.root / name).exists() for name in FIXED_FILES)
        store.create()
        for name in store.erasures.serving_files():
            self._restore(name)
        waiting = sorted(store.commit_ids())
        seen, needed = set(waiting), list[SegmentRef]()
        while waiting:
            with suppress(Damaged):  # which the inspection then names
                id_ = waiting.pop()
                file = store.erasures.commits.file(store.erasures.commits.current(id_)[0])
                restored, commit = self._restore(file), store.read_commit(id_)
                self.commits |= {id_: commit} if restored else {}
                if commit.erasure:
                    self._restore_erasure(commit.erasure)
                needed += commit.segments
                earlier = {*commit.parents, *(commit.read or ())} - seen
                seen |= earlier
                waiting += earlier
        for ref in needed:  # last, once it is known which of them were erased
            if ref.hash not in store.erasures.segments.by:
                self._restore(store.erasures.segments.file(ref.hash))

    def _restore_erasure(self, name: str) -> None:
        store = self._store
        if name not in store.erasures.records and (data := self._from_git(record_file(name))):
            record = decode_replacements(data)
            for suffix, replaced in (("zst", record.segments), ("commit", record.commits)):
                for new in replaced.values():
                    if new not in {*store.erasures.segments.by, *store.erasures.commits.by}:
                        self._restore(f"{FOLDER}/{new}.{suffix}")
            self._restore(record_file(name))
            store.refresh()
            store.declare_format()

    def _from_git(self, name: str) -> bytes | None:
        data = git.content(self._store, self._blobs[name]) if name in self._blobs else b""
        return data if digest(data) == Path(name).stem else None

    def _restore(self, name: str) -> bool:
        path = self._store.root / name
        if path.exists() or not (data := self._from_git(name)):
            return False
        write_atomically(path, data, self._store.scratch)
        self.files += 1
        return True
