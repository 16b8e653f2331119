"""Reading text in blocks of whole lines."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from evalledger.readers.limits import BLOCK_BYTES, BULK_BLOCK_BYTES, BULK_BYTES, MAX_ROW_BYTES, MB
from evalledger.readers.table import TableReading


def read_line(text: IO[str], reading: TableReading) -> str:
    line = text.readline(MAX_ROW_BYTES)
    if len(line) == MAX_ROW_BYTES:
        raise reading.error(f"a line is longer than {MAX_ROW_BYTES // MB} MB, the limit.")
    return line


def blocks(text: IO[str], reading: TableReading) -> Iterator[str]:
    """About `BLOCK_BYTES` at a time, or more in a large file, always ending in a line break."""
    # One large read would be copied several times, each time into memory that must be mapped anew.
    reads = iter(partial(text.read, BLOCK_BYTES), "")
    size, many = 0, -(-BULK_BLOCK_BYTES // BLOCK_BYTES)
    small = 1 if _bytes_on_disk(text) > BULK_BYTES + BULK_BLOCK_BYTES else BULK_BYTES
    while pieces := list(islice(reads, 1 if size < small else many)):
        block = "".join([*pieces, read_line(text, reading)])
        size += len(block)
        yield block if block.endswith("\n") else block + "\n"


def _bytes_on_disk(text: IO[str]) -> int:
    try:
        return os.fstat(text.fileno()).st_size
    except OSError:  # it is in memory, or in an archive
        return 0


def is_bulk(block: str) -> bool:
    return len(block) >= BULK_BLOCK_BYTES
