"""The exception that a user is meant to read."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad arguments or input. The message says where, what was found and what to do.

    The command line prints it without a traceback and exits with status 2.
    """


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return `` Did you mean 'x'?`` for the choice closest to a mistyped name, or an empty string."""
    close = difflib.get_close_matches(name, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
