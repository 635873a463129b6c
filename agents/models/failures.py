"""Describe a failure in words that are the same on every machine, and safe to share."""

import re

from ...common.errors import StillwebError
from ...corpus.words import clean_text

_FOLDERS = re.compile(r"""(?<![\w:/.])(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"]+)+[/\\]+(?=[^\s/\\'"])""")
_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+")


def describe_failure(error: BaseException) -> str:
    text = str(error) if isinstance(error, StillwebError) else f"{type(error).__name__}: {error}"
    return _ADDRESS.sub("", _FOLDERS.sub("", clean_text(text[:5000])))
