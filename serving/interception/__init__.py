"""Answer an unmodified program's requests from a snapshot."""

from .session import Interception, intercept

__all__ = ["Interception", "intercept"]
