import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from helpers import STILLWEB, encoded, environment, pennant, write, write_rows
from stillweb.evaluation import RunSettings, replay, run


@pytest.fixture
def tasks(tmp_path):
    write(tmp_path / "flag.png", encoded(pennant("blue")))
    rows = [{"id": n, "question": f"Where {n}?", "answer": "Ørvik", "image": "flag.png"} for n in range(3)]
    return write_rows(tmp_path / "tasks.jsonl", rows)


def waiting(folder, count):
    for _ in range(1200):
        if (
            len(found := [each for each in sorted(folder.glob("0*")) if not (each / "reply.txt").exists()])
            >= count
        ):
            return found
        time.sleep(0.05)
    raise AssertionError("the requests did not come")


def test_several_requests_wait_and_the_replies_are_taped(harbour_folder, tasks, tmp_path):
    settings = RunSettings(
        agent="webwatcher", model=f"relay:{tmp_path / 'relay'}", workers=3, image_ranker="basic"
    )
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, harbour_folder, tasks, tmp_path / "run", settings)
        requests = waiting(tmp_path / "relay", 3)
        text, given = (
            (requests[0] / "request.txt").read_text("utf-8"),
            json.loads((requests[0] / "request.json").read_bytes()),
        )
        picture = Image.open(requests[0] / "picture-1.png").tobytes()
        write(requests[0] / "reply.txt", "")  # As an editor makes it.
        time.sleep(0.6)
        for request, encoding in zip(requests, ("utf-8", "utf-8-sig", "utf-16"), strict=True):
            write(request / "reply.txt", "<answer>Ørvik</answer>\r\n".encode(encoding))
        result = running.result(60)
    assert "=== user ===\n[picture-1.png]\nQuestion: Where" in text and picture == pennant("blue").tobytes()
    assert [(each["role"], each["pictures"]) for each in given["messages"]] == [
        ("system", []),
        ("user", ["picture-1.png"]),
    ]
    assert (result.failed, result.metrics) == ({}, {"accuracy": 1}) and replay(tmp_path / "run") == result
    assert tmp_path.name not in (tmp_path / "run/run.json").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process alone")
def test_ctrl_c_ends_the_wait_and_a_reply_written_meanwhile_is_found(harbour_folder, tasks, tmp_path):
    command = [
        *STILLWEB,
        "run",
        harbour_folder,
        tasks,
        "--agent",
        "direct",
        "--model",
        "relay:r",
        "--out",
        "run",
    ]
    heed = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(
        [*command, "--workers", "3"], cwd=tmp_path, env=environment(), preexec_fn=heed
    ) as process:
        try:
            requests = waiting(tmp_path / "r", 3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
    for request in requests:
        write(request / "reply.txt", "Orvik")
    settings = RunSettings(agent="direct", model=f"relay:{tmp_path / 'r'}")
    assert run(harbour_folder, tasks, tmp_path / "run", settings).metrics == {"accuracy": 1}
