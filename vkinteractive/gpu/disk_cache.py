"""Keeps SPIR-V and pipelines between processes. It is disposable: whatever goes wrong is a miss."""

import contextlib
import hashlib
import os
from functools import cache
from pathlib import Path

from .native import cache_folder

_MOST_BYTES = 256 * 2**20
_DIGEST_BYTES = hashlib.sha256().digest_size


def _path(key: str) -> Path:
    return cache_folder() / "shaders" / hashlib.sha256(key.encode()).hexdigest()


def load(key: str) -> bytes | None:
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    # A driver may crash on damaged input, so each entry starts with its digest.
    digest, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return data if hashlib.sha256(data).digest() == digest else None


def store(key: str, data: bytes) -> None:
    path = _path(key)
    draft = path.with_suffix(f".{os.urandom(16).hex()}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        _trim_once(path.parent)
        try:
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@cache
def _trim_once(folder: Path) -> None:
    total = 0
    for status, path in sorted(((p.stat(), p) for p in folder.iterdir()), key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink(missing_ok=True)
