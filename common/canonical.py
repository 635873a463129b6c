"""One spelling for JSON values, so that their hashes are the same everywhere."""

import hashlib
import json
import re

_SURROGATES = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and file names can carry but UTF-8 cannot."""
    return _SURROGATES.sub("\ufffd", text)


def to_json(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return encodable(text).encode()


def compact_json(value: object) -> str:
    """In the order of its keys, for replies that models read whole."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    return sha256(to_json(value))
