"""Telling a copy of the erasures that another knows. This goes first, and deletes nothing."""

from collections.abc import Iterator

import msgspec

from evalledger.errors import Damaged, listed
from evalledger.events.encoding import digest
from evalledger.state.remnants import is_faithful
from evalledger.store.erasures import (
    FOLDER,
    RECORD_NAME,
    Erasures,
    Replacements,
    decode_replacements,
    record_file,
)
from evalledger.store.format import FORMAT_FILE, format_bytes, is_intact
from evalledger.workflows.sharing.copies import Copy
from evalledger.workflows.sharing.holdings import hash_in


class KnownErasures:
    """What one copy's folder of erasures holds. Records are always read, and stand-ins if asked."""

    def __init__(self, copy: Copy, *, check: bool) -> None:
        self.copy = copy
        self.listed = {f"{FOLDER}/{name}" for name in copy.sizes(FOLDER)}
        self.records: dict[str, Replacements] = {}
        for found in filter(
            None, (RECORD_NAME.fullmatch(n.partition("/")[2]) for n in self.listed)
        ):
            if data := self.sound(record_file(found[1])):
                try:
                    self.records[found[1]] = decode_replacements(data)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    name = f"{copy.label}/{record_file(found[1])}"
                    raise Damaged(f"{name} breaks the store format: {error}.") from error
        self._check = check

    @property
    def erasures(self) -> Erasures:
        return Erasures(self.records)

    def sound(self, name: str) -> bytes | None:
        data = self.copy.read(name)
        return data if data and digest(data) == hash_in(name) else None

    def learn(self, source: "KnownErasures") -> list[str]:
        """Take the source's records, each after its stand-ins. Returns the files that it mended."""
        both = Erasures(self.records | source.records)
        names = [name for name in both.serving_files() if self._lacks(name)]
        names += (record_file(name) for name in source.records.keys() - self.records)
        stated = self.copy.read(FORMAT_FILE) if both else None
        if not both or (not names and stated == format_bytes(2)):
            return []
        files = {name: source.sound(name) for name in names}
        if lost := [name for name, data in files.items() if data is None]:
            raise Damaged(
                f"Neither copy has {listed(lost, 3)} whole, so nothing was exchanged: erased text "
                "could have come back. Restore it from git, or sync with another copy."
            )
        if forged := list(self._misrepresented(both, files)):
            raise Damaged(
                f"{source.copy.label} says that text was erased from {listed(forged, 3)}, but "
                "changes more than text. Nothing was exchanged. Ask whoever made that erasure."
            )
        with self.copy.receiving():
            if stated != format_bytes(2):
                damaged = stated is not None and not is_intact(FORMAT_FILE, stated)
                self.copy.write(FORMAT_FILE, format_bytes(2), damaged=damaged)
            for name, data in files.items():
                self.copy.write(name, data or b"", damaged=name in self.listed)
        mended = self.listed.intersection(files).union(
            set(self.erasures.serving_files()) & {*files}
        )
        self.records, self.listed = both.records, self.listed.union(files)
        return sorted(mended)

    def _lacks(self, name: str) -> bool:
        return name not in self.listed or (self._check and not self.sound(name))

    def _misrepresented(self, both: Erasures, files: dict[str, bytes | None]) -> Iterator[str]:
        """Only a copy that still has an original can tell."""
        own = self.erasures
        for replaced, known in ((both.segments, own.segments), (both.commits, own.commits)):
            for old in (old for old in replaced.by if replaced.by[old] != known.by.get(old)):
                original = self.sound(name := replaced.file(old))
                for new in map(replaced.file, replaced.current(old) if original else ()):
                    stand_in = files.get(new) or self.sound(new) or b""
                    if not is_faithful(name, original or b"", stand_in):
                        yield name
