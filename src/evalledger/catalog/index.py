"""The catalog: an SQLite index of commits, and of which segments can hold which keys."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalledger.errors import Damaged
from evalledger.events.encoding import compact_json
from evalledger.store.commits import Commit
from evalledger.store.erasures import record_file
from evalledger.store.files import Store
from evalledger.store.segments import SegmentRef

LAYOUT = 1
LISTED_ROWS = 2048
"""Segments up to this size have each lead indexed. Larger ones are found by their range."""
_LEADS_A_QUERY = 500

_SCHEMA = """
CREATE TABLE commits (
    seq INTEGER PRIMARY KEY,  -- parents come first
    id TEXT UNIQUE, time REAL, parents TEXT,
    covers INTEGER,           -- descends from every commit with a lower seq
    body BLOB);
CREATE INDEX concurrent ON commits (seq) WHERE NOT covers;
CREATE TABLE heads (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE scopes (id INTEGER PRIMARY KEY, kind TEXT, scope TEXT, UNIQUE (kind, scope));
CREATE TABLE kinds (kind TEXT PRIMARY KEY, rows INTEGER, latest INTEGER) WITHOUT ROWID;
CREATE TABLE segments (
    id INTEGER PRIMARY KEY, scope INTEGER, seq INTEGER, rows INTEGER,
    listed INTEGER, first TEXT, last TEXT, ref BLOB);
CREATE INDEX by_scope ON segments (scope, seq);
CREATE INDEX by_range ON segments (scope, last) WHERE NOT listed;
CREATE TABLE leads (scope INTEGER, lead TEXT, segment INTEGER,
    PRIMARY KEY (scope, lead, segment)) WITHOUT ROWID;
"""
TABLES = ("commits", "heads", "scopes", "kinds", "segments", "leads")
_SCOPE_ID = "(SELECT id FROM scopes WHERE kind = :kind AND scope = :scope)"
_decode_ref = msgspec.msgpack.Decoder(SegmentRef).decode
_decode_commit = lru_cache(4)(msgspec.msgpack.Decoder(Commit).decode)
"""A commit can hold thousands of runs, each of which asks for it."""


class Located(NamedTuple):
    seq: int
    ref: SegmentRef


class Logged(NamedTuple):
    seq: int
    id: str
    commit: Commit


class Catalog:
    """Rows are only ever added, so a reader that keeps to one range of `seq` sees a snapshot."""

    def __init__(
        self, store: Store, path: Path | None, *, create: bool = False, spill: bool = False
    ) -> None:
        """With no path it is held in memory, or with `spill` in a temporary file."""
        self.store = store
        self.path = path
        self.left_out: list[str] = []
        """The segments that were taken out of this copy, if it is one."""
        self._kinds: tuple[int, set[str]] = 0, set()
        target = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}" if path else ":memory:"
        target = "" if spill else target
        self.db = sqlite3.connect(target, uri=True, timeout=120, check_same_thread=False)
        weakref.finalize(self, self.db.close)
        if create:
            self.db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")

    def query(self, sql: str, parameters: Any = ()) -> list[Any]:
        try:
            return self.db.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            if self.path:
                with suppress(OSError):
                    self.path.unlink()
            raise Damaged(
                f"The store's index could not be read ({error}) and has been dropped. No recorded "
                "data is affected: run the command again."
            ) from error

    def tip(self) -> tuple[int, tuple[str, ...]]:
        """The number of commits, and the heads."""
        rows = self.query("SELECT (SELECT max(seq) FROM commits), id FROM heads ORDER BY id")
        return (rows[0][0] if rows else 0), tuple(id_ for _, id_ in rows)

    def add(self, id_: str, commit: Commit) -> None:
        """Index a commit whose parents are indexed. The caller commits the SQL transaction."""
        run = self.db.execute
        for parent in commit.parents:
            if not run("SELECT 1 FROM commits WHERE id = ?", [parent]).fetchone():
                builds = f", and commit {id_[:12]} builds on it"
                raise self.store.missing(self.store.commit_path(parent), builds)
            run("DELETE FROM heads WHERE id = ?", [parent])
        if commit.erasure and commit.erasure not in self.store.erasures.records:
            raise self.store.missing(self.store.root / record_file(commit.erasure))
        covers = not run("SELECT 1 FROM heads").fetchone()
        run("INSERT INTO heads VALUES (?)", [id_])
        body = msgspec.msgpack.encode(commit)
        values = [id_, commit.time.timestamp(), " ".join(commit.parents), covers, body]
        seq = run("INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
        for ref in commit.segments:
            self._add_segment(seq or 0, ref)

    def _add_segment(self, seq: int, ref: SegmentRef) -> None:
        run = self.db.execute
        names = _named(ref.kind, ref.scope)
        run("INSERT OR IGNORE INTO scopes VALUES (NULL, :kind, :scope)", names)
        (scope,) = run(f"SELECT {_SCOPE_ID}", names).fetchone()
        run(
            "INSERT INTO kinds VALUES (:kind, :rows, :seq) "
            "ON CONFLICT (kind) DO UPDATE SET rows = rows + :rows, latest = :seq",
            {"kind": ref.kind, "rows": ref.rows, "seq": seq},
        )
        leads = self._leads(ref)
        packed = msgspec.msgpack.encode(ref)
        values = [scope, seq, ref.rows, bool(leads), ref.first, ref.last, packed]
        segment = run("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
        self.db.executemany(
            "INSERT OR IGNORE INTO leads VALUES (?, ?, ?)", ((scope, x, segment) for x in leads)
        )

    def _leads(self, ref: SegmentRef) -> list[str]:
        if ref.rows <= 2:
            return [ref.first, ref.last]
        if ref.rows <= LISTED_ROWS:
            # A damaged segment is indexed by its range, and named by whatever needs its rows.
            with suppress(Damaged):
                return self.store.read_segment(ref, lambda name: None)[ref.lead]
        return []

    def ids(self) -> list[str]:
        return [id_ for (id_,) in self.query("SELECT id FROM commits ORDER BY seq")]

    def logged(self, before: int, limit: int) -> list[Logged]:
        """Commits with a `seq` below `before`, latest first."""
        sql = "SELECT seq, id, body FROM commits WHERE seq < ? ORDER BY seq DESC LIMIT ?"
        return [Logged(s, i, _decode_commit(b)) for s, i, b in self.query(sql, [before, limit])]

    def at(self, seq: int) -> Logged:
        return self.logged(seq + 1, 1)[0]

    def id_at(self, seq: int) -> str:
        return str(self.query("SELECT id FROM commits WHERE seq = ?", [seq])[0][0])

    def starting_with(self, prefix: str) -> list[Logged]:
        sql = "SELECT seq FROM commits WHERE id >= :p AND id < :p || 'g' LIMIT 5"
        return [self.at(seq) for (seq,) in self.query(sql, {"p": prefix})]

    def made_by(self, time: float) -> list[tuple[str, list[str]]]:
        """The id and parents of each commit dated no later, parents first."""
        rows = self.query("SELECT id, parents FROM commits WHERE time <= ? ORDER BY seq", [time])
        return [(id_, parents.split()) for id_, parents in rows]

    def node(self, id_: str) -> tuple[int, bool, list[str]]:
        """A commit's `seq`, whether it covers, and its parents."""
        rows = self.query("SELECT seq, covers, parents FROM commits WHERE id = ?", [id_])
        if not rows:
            raise self.store.missing(self.store.commit_path(id_))
        return rows[0][0], bool(rows[0][1]), rows[0][2].split()

    def scopes(self, kind: str) -> list[tuple[str, ...]]:
        rows = self.query("SELECT scope FROM scopes WHERE kind = ?", [kind])
        return sorted(tuple(msgspec.json.decode(scope)) for (scope,) in rows)

    def segments(self, kind: str, scope: Sequence[str]) -> list[Located]:
        sql = f"SELECT seq, ref FROM segments WHERE scope = {_SCOPE_ID}"
        return _located(self.query(sql, _named(kind, scope)))

    def all_segments(self) -> list[Located]:
        return _located(self.query("SELECT seq, ref FROM segments"))

    def latest_segments(self, limit: int) -> list[Located]:
        """Those of the latest commit first."""
        sql = "SELECT seq, ref FROM segments ORDER BY id DESC LIMIT ?"
        return _located(self.query(sql, [limit]))

    def may_hold(self, kind: str, until: int) -> bool:
        """False if no commit up to that `seq` has such events. Most stores lack most kinds."""
        if until > self._kinds[0]:
            self._kinds = until, set(self.rows_by_kind())
        return kind in self._kinds[1]

    def rows_by_kind(self) -> dict[str, int]:
        return dict(self.query("SELECT kind, rows FROM kinds ORDER BY kind"))

    def latest_writing(self, kind: str) -> int:
        """The `seq` of the last commit with events of a kind, or 0."""
        return max(
            (seq for (seq,) in self.query("SELECT latest FROM kinds WHERE kind = ?", [kind])),
            default=0,
        )

    def latest_concurrent(self) -> int:
        """The `seq` of the last commit that was made without knowing all before it, or 0."""
        return self.query("SELECT max(seq) FROM commits WHERE NOT covers")[0][0] or 0

    def latest_disturbances(self) -> tuple[int, int]:
        """The last merge and the last retraction, without which there can be no conflict."""
        return self.latest_concurrent(), self.latest_writing("retraction")

    def concurrent_scopes(self) -> list[tuple[str, tuple[str, ...]]]:
        rows = self.query(
            "SELECT kind, scope FROM scopes WHERE id IN (SELECT scope FROM segments "
            "WHERE seq IN (SELECT seq FROM commits WHERE NOT covers)) ORDER BY kind, scope"
        )
        return [(kind, tuple(msgspec.json.decode(scope))) for kind, scope in rows]

    def writing(self, kind: str, scope: Sequence[str], after: int, until: int) -> Iterator[int]:
        """The `seq` of each commit with events of a scope, found only as it is asked for."""
        if not self.may_hold(kind, until):
            return
        sql = f"SELECT min(seq) FROM segments WHERE scope = {_SCOPE_ID} AND seq > :after"
        names = _named(kind, scope)
        while 0 < (after := self.query(sql, names | {"after": after})[0][0] or 0) <= until:
            yield after

    def last_writers(
        self, kind: str, scope: Sequence[str], until: int
    ) -> Iterator[tuple[int, str, bool]]:
        """The seq and id of each commit with events of a scope, latest first, and if it covers."""
        if not self.may_hold(kind, until):
            return
        last = f"SELECT max(seq) FROM segments WHERE scope = {_SCOPE_ID} AND seq <= :until"
        sql, names = (
            f"SELECT seq, id, covers FROM commits WHERE seq = ({last})",
            _named(kind, scope),
        )
        while rows := self.query(sql, names | {"until": until}):
            yield rows[0]
            until = rows[0][0] - 1

    def segments_holding(self, kind: str, scope: Sequence[str], leads: list[str]) -> list[Located]:
        """Every segment that may hold one of the ascending `leads`."""
        scope_id = "(SELECT id FROM scopes WHERE kind = ?1 AND scope = ?2)"
        ranged = (
            "SELECT seq, ref FROM segments INDEXED BY by_range "
            f"WHERE scope = {scope_id} AND NOT listed AND last >= ?3 AND first <= ?4"
        )
        listed = f"SELECT segment FROM leads WHERE scope = {scope_id} AND lead"
        holding = f"SELECT seq, ref FROM segments WHERE id IN ({listed} IN ({{}}))"
        place = list(_named(kind, scope).values())
        ends = [*place, leads[0], leads[-1]]
        if len(leads) == 1:
            return _located(self.query(f"{ranged} UNION ALL {holding.format('?3')}", ends))
        found = self.query(ranged, ends)
        if self.query(f"{listed} BETWEEN ?3 AND ?4 LIMIT 1", ends):
            # Bound one by one: SQLite's JSON functions would cut a lead short at a NUL.
            for start in range(0, len(leads), _LEADS_A_QUERY):
                some = leads[start : start + _LEADS_A_QUERY]
                found += self.query(holding.format(", ".join("?" * len(some))), [*place, *some])
        return _located(dict.fromkeys(found))


def _named(kind: str, scope: Sequence[str]) -> dict[str, Any]:
    return {"kind": kind, "scope": compact_json(scope)}


def _located(rows: Iterable[tuple[int, bytes]]) -> list[Located]:
    return [Located(seq, _decode_ref(ref)) for seq, ref in rows]
