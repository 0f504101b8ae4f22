"""Reading and writing users' files."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from definable.errors import InputError, LimitError
from definable.runtime import limits

PathLike = str | os.PathLike[str]

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BINARY_FORMATS = {  # by their first bytes
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "a workbook such as .xlsx, or an archive: save the table as "
    "CSV (UTF-8), or in Python pass `pandas.read_excel(path)`",
    (b"\x93NUMPY",): "a NumPy array: save it with `numpy.savetxt`, or in Python pass `numpy.load(path)`",
    (b"PAR1",): "a Parquet file: save the table as CSV, or in Python pass `pandas.read_parquet(path)`",
    (b"\x1f\x8b",): "compressed with gzip: unpack it first",
}
_NOT_UTF8 = "not UTF-8 text: save it with the UTF-8 encoding"


def printable(text: str) -> str:
    """With control characters other than line breaks spelled out, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):  # `open` would take a number for a descriptor
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", str(path)) or not str(path):
        raise InputError(f"{path!r:.60} is not the path of a file")


@contextlib.contextmanager
def _reading(path: PathLike) -> Iterator[TextIO]:
    _check_path(path)
    try:
        with open(path, encoding="utf-8-sig") as file:
            start = file.buffer.peek()  # type: ignore[attr-defined]
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        kind = next((kind for marks, kind in _BINARY_FORMATS.items() if start.startswith(marks)), _NOT_UTF8)
        raise InputError(f"{path} is {kind}") from None


def read_text(path: PathLike, most_bytes: int = limits.TABLE_BYTES) -> str:
    with _reading(path) as file:
        too_long = os.fstat(file.fileno()).st_size > most_bytes
        text = "" if too_long else file.read(most_bytes + 1)  # a pipe has no size
    if too_long or len(text) > most_bytes:
        raise LimitError(f"{path} is larger than the limit of {most_bytes // 10**6} MB")
    return text


def read_lines(path: PathLike, first: int, size: int) -> Generator[tuple[str, bool], None, None]:
    """Whole lines, about `first` characters and then `size` at a time, and whether they are the last."""
    with _reading(path) as file:
        text = file.read(first)
        while True:
            end = file.readline(limits.LINE_BYTES)
            if len(end) == limits.LINE_BYTES:
                raise LimitError(f"{path} has a line past the limit of {limits.LINE_BYTES // 10**6} MB")
            following = file.read(size)
            yield text + end, not following
            if not (text := following):
                return


def _descriptor(path: PathLike) -> int | None:
    """The open stream that a path such as /dev/stdout stands for. The shell may have sent it to a file."""
    if named := re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", os.path.abspath(path)):
        return int(named[1])
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            if (found := os.stat(path)).st_ino and os.path.samestat(found, os.fstat(descriptor)):
                return descriptor
    return None


def would_replace(path: PathLike) -> bool:
    """Whether writing there takes the place of a file's contents."""
    return os.path.isfile(path) and _descriptor(path) is None


def check_writable(path: PathLike) -> None:
    """Refuse a path that `write_text` could not write, or should not."""
    _check_path(path)
    if _descriptor(path) is not None:
        return
    target = os.path.realpath(path)
    folder, exists = os.path.dirname(target), os.path.exists(path)
    if os.path.isdir(path):
        problem = "it is a folder"
    elif exists and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        problem = "it is write-protected"
    elif exists and not os.path.isfile(path):
        return
    elif not os.path.isdir(folder) or str(path).endswith(("/", os.sep)):
        problem = f"there is no folder {os.path.dirname(path) or folder}"
    elif not os.access(folder, os.W_OK | os.X_OK):
        problem = "its folder is write-protected"
    elif os.path.islink(target):
        problem = os.strerror(errno.ELOOP)
    else:
        return
    raise InputError(f"cannot write {path}: {problem}")


def write_text(path: PathLike, text: str | Iterable[str]) -> None:
    """Write all of `text` or nothing: a failure or Ctrl-C leaves an old file whole. A stream is added to."""
    check_writable(path)
    given, pieces = Path(path), [text] if isinstance(text, str) else text
    try:
        if (descriptor := _descriptor(path)) is not None:
            if sys.stdout:
                sys.stdout.flush()
            with open(descriptor, "w", encoding="utf-8", closefd=False) as stream:
                stream.writelines(pieces)
        elif given.exists() and not given.is_file():  # a pipe or a device must not be replaced
            _write(given, pieces)
        else:
            _replace(given.resolve(), pieces)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def _replace(target: Path, pieces: Iterable[str]) -> None:
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        _write(draft, pieces)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
