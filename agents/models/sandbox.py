"""Run model-written Python in Monty: another process, with no files, network or clock."""

import ast
from typing import Any

from ...common.errors import Unavailable

SECONDS = 10
MEMORY_BYTES = 256 * 2**20
MAX_CODE_LENGTH = 20_000
_MAX_PRINTED, _MAX_SHOWN, _MAX_VALUE, _MAX_LOCALS = 2**20, 4000, 300, 20


def run_python(code: str) -> dict[str, Any]:
    """`stdout` and `locals`, with `value` for a final expression, or `error` if the code raised."""
    import pydantic_monty as monty

    if len(code) > MAX_CODE_LENGTH:
        return {
            "stdout": "",
            "locals": {},
            "error": f"The code is longer than {MAX_CODE_LENGTH:,} characters.",
        }
    printed = monty.CollectString(_MAX_PRINTED)
    result: dict[str, Any] = {"locals": {}}
    limits: monty.ResourceLimits = {"max_feed_duration_secs": SECONDS, "max_memory": MEMORY_BYTES}
    # Calls to the host are refused, since we give it no handler.
    policy: monty.OSPolicy = {"datetime": "call_host", "sleep": "zero", "random_start": {"seed": 0}}
    try:
        with (
            monty.Monty(max_processes=1, request_timeout=3 * SECONDS) as pool,
            pool.checkout(limits=limits, os_policy=policy) as session,
        ):
            session.feed_run(_keeping_the_value(code), print_callback=printed)
            for name in _assigned_names(code):
                shown = session.feed_run(_SHOW.format(name=name, length=_MAX_VALUE), print_callback=printed)
                if isinstance(shown, str):
                    result["locals"][name] = shown
        if (value := result["locals"].pop(_VALUE, "None")) != "None":
            result["value"] = value
    except monty.MontyCrashedError as error:
        if error.timed_out:
            raise _too_slow() from None
        result["error"] = "The interpreter crashed."
    except monty.MontyError as error:
        cause = error.exception()
        if isinstance(cause, TimeoutError) and "time limit" in str(cause):
            raise _too_slow() from None
        # Monty's own message has measured sizes in it.
        detail = (
            "the code needs too much memory, or prints too much" if isinstance(cause, MemoryError) else cause
        )
        result["error"] = f"{type(cause).__name__}: {detail}"[:_MAX_SHOWN]
    return result | {"stdout": printed.output[:_MAX_SHOWN]}


_VALUE = "final_value_"
_SHOW = "try:\n    shown_ = repr({name})[:{length}]\nexcept NameError:\n    shown_ = None\nshown_"


def _too_slow() -> Unavailable:
    # How far code gets in that time depends on the machine, so this cannot be a tool's result.
    return Unavailable(f"Model-written code ran for more than {SECONDS} seconds.")


def _parsed(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # The sandbox will say what is wrong.


def _keeping_the_value(code: str) -> str:
    """Name a final expression, so that its value is spelled inside the sandbox and never leaves it whole."""
    last = _parsed(code)[-1:]
    if not (last and isinstance(last[0], ast.Expr)):
        return code
    lines = code.encode().splitlines(keepends=True)
    cut = sum(map(len, lines[: last[0].lineno - 1])) + last[0].col_offset
    return f"{code.encode()[:cut].decode()}{_VALUE} = {code.encode()[cut:].decode()}"


def _assigned_names(code: str) -> list[str]:
    nodes = (node for statement in _parsed(code) for node in ast.walk(statement))
    names = (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return [*list(dict.fromkeys(names))[:_MAX_LOCALS], _VALUE]
