"""Writing a file whole, and the versioned JSON documents that users keep."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.files import replacing

PathLike = str | os.PathLike[str]

# To change a layout, raise its version, migrate in its reader, and add a file to tests/stored.
VERSIONS = {"table": 1, "report": 1, "baseline": 1}


def write_pieces(path: PathLike, pieces: Iterable[str]) -> None:
    with (
        replacing(Path(path)) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(pieces)


def saved(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_pieces(path, [text])
    return text


def header(kind: str) -> dict[str, Any]:
    return {"format": f"exactstat-{kind}", "version": VERSIONS[kind]}


def json_pieces(head: dict[str, Any], key: str, rows: Iterable[object]) -> Iterator[str]:
    """An object that ends in a list, with a line for each row, so that a diff is readable."""
    yield "{\n"
    yield from (f"{json.dumps(k)}: {json.dumps(x, allow_nan=False)},\n" for k, x in head.items())
    yield f'"{key}": ['
    for index, row in enumerate(rows):
        yield f"{',' * bool(index)}\n{json.dumps(row, allow_nan=False)}"
    yield "\n]\n}\n"


def check_version(kind: str, version: int) -> None:
    if version > VERSIONS[kind]:
        raise ExactStatError(
            f"this {kind} has format version {version}: it needs a newer exactstat"
        )


@contextmanager
def reading(kind: str, path: PathLike) -> Iterator[str]:
    """The text of a file. If the block trips over its layout, the error names the file."""
    try:
        yield Path(path).read_text("utf-8-sig")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise DomainError(f"{path} is not an exactstat {kind}: {reason}") from None


def read_document(kind: str, text: str) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(text)
    if document["format"] != header(kind)["format"]:
        raise ValueError(f"its format is {document['format']!r}")
    check_version(kind, document["version"])
    return document
