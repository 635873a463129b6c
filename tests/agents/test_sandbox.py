import pytest

from stillweb.agents.models import sandbox
from stillweb.agents.models.sandbox import run_python
from stillweb.corpus import StillwebError


def test_output_locals_and_the_last_value():
    code = "import math\nside = 'é' * 2\nprint(math.isqrt(17))\nif False: never = 1\nside; len(side) + 1"
    assert run_python(code) == {"stdout": "4\n", "locals": {"side": "'éé'"}, "value": "3"}


@pytest.mark.parametrize(
    ("code", "error"),
    [
        (f"print(open({__file__!r}).read())", "PermissionError"),
        ("import socket", "ModuleNotFoundError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("import os; print(os.environ)", "RuntimeError"),
        ("import time; print(time.time())", "RuntimeError"),
        ("import datetime; print(datetime.date.today())", "RuntimeError"),
        ("x = 'a' * 10**9", "MemoryError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("def (", "SyntaxError"),
        ("#" * 20_001, "The code is longer"),
    ],
    ids=range(10),
)
def test_what_code_cannot_do(code, error):
    result = run_python(code)
    assert result["error"].startswith(error) and result["stdout"] == ""
    assert run_python(code) == result


def test_chance_is_seeded_and_sleep_takes_no_time():
    code = "import random, time\ntime.sleep(1000)\nprint(random.random(), {'a', 'b', 'c', 'd'}, hash('a'))"
    assert len({run_python(code)["stdout"] for _ in range(3)} - {""}) == 1


def test_running_out_of_time_is_a_failure_and_never_a_result(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.3)
    with pytest.raises(StillwebError, match="ran for more than"):
        run_python("try:\n    while True: pass\nexcept Exception:\n    print('caught')")
