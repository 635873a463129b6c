"""Do what a page says, as a reader would do it: in an empty folder, and with nothing changed.

A block that follows "Save this as `NAME`:" is a file. In a `console` block, a line that starts with "$ " is a
command, and the lines below it are all that it prints. There, "..." stands for any text within a line, or,
on a line of its own, for any number of lines.
"""

import os
import re
import sys
from pathlib import Path

from helpers import TESTS, offline, write

ROOT = TESTS.parent
BLOCK = re.compile(r"(?:Save\sthis\sas\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def is_shown_as(printed, shown):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return bool(re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in printed.splitlines())))


def check_command(command, shown, folder, variables):
    done = offline(
        "bash",
        "-c",
        f"exec 2>&1; {command}",
        cwd=folder,
        PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        STILLWEB_SOURCE=ROOT,
        STILLWEB_QUIET="",
        COLUMNS=80,
        # A reader has no other plugins, and pytest prints more when it sees CI.
        PYTEST_DISABLE_PLUGIN_AUTOLOAD=1,
        PYTEST_ADDOPTS="-p stillweb",
        CI="",
        **variables,
    )
    seen = f"$ {command}\n{done.stdout}{done.stderr}"
    assert is_shown_as(done.stdout, shown), seen
    assert done.returncode == ("\nFAILED " in shown), seen


def follow(page, folder, on_saving=lambda name: None, **variables):
    """Gives the number of commands."""
    commands = 0
    for name, language, body in BLOCK.findall(page.read_text("utf-8")):
        if name:
            write(folder / name, body)
            on_saving(name)
        elif language == "console":
            assert body.startswith("$ "), body
            for command, shown in COMMAND.findall(body):
                check_command(command, shown, folder, variables)
                commands += 1
        else:
            assert language == "text", f"This block is neither a file nor a command:\n{body}"
    return commands
