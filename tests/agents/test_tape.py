import pytest

from helpers import write, write_rows
from stillweb.agents.models import tape
from stillweb.agents.models.failures import describe_failure
from stillweb.agents.models.tape import Tape, TapeMiss
from stillweb.corpus import StillwebError


def ask(tape, prompt, reply=None):
    return tape.call({"kind": "model", "prompt": prompt}, lambda: reply or pytest.fail("computed again"))


def test_calls_replay_in_any_order_and_a_miss_says_what_differs(tmp_path):
    recording = Tape(tmp_path / "tape")
    assert [ask(recording, "same\nA", "a"), ask(recording, "B", "b"), ask(recording, "same\nA")] == [
        "a",
        "b",
        "a",
    ]
    replaying = Tape(tmp_path / "tape", replaying=True)
    assert [ask(replaying, "B"), ask(replaying, "same\nA")] == ["b", "a"]
    with pytest.raises(TapeMiss, match=r"-prompt: A\n\+prompt: C$"):
        ask(replaying, "same\nC")


def test_a_line_cut_short_by_a_kill_is_dropped_but_other_damage_is_an_error(tmp_path):
    path = tmp_path / "tape"
    ask(Tape(path), "A", "a")
    write(path, path.read_bytes() + b'{"format":1,"requ')
    ask(Tape(path), "B", "b")
    assert [ask(Tape(path, replaying=True), prompt) for prompt in "AB"] == ["a", "b"]
    for damage, cause in ((b"oops\n", "line 1"), (b'{"format":99}\n', "Upgrade")):
        with pytest.raises(StillwebError, match=cause):
            Tape(write(path, damage))


@pytest.mark.parametrize(
    ("error", "described"),
    [
        (OSError("no '/home/al/w/x.bin'"), "OSError: no 'x.bin'"),
        (OSError(r"no C:\Users\al\x.bin"), "OSError: no x.bin"),
        (KeyError(object()), "KeyError: <object object>"),
        (StillwebError("no https://a.test/b/c, or org/model"), "no https://a.test/b/c, or org/model"),
    ],
)
def test_failures_hold_nothing_of_this_machine(error, described):
    assert describe_failure(error) == described


def test_the_work_of_describing_a_miss_does_not_grow_with_the_tape(tmp_path, monkeypatch):
    entries = [
        {"format": 1, "request": {"kind": "model", "prompt": "old", "seed": n}, "response": ""}
        for n in range(500)
    ]
    replaying, compared = Tape(write_rows(tmp_path / "tape", entries), replaying=True), []
    monkeypatch.setattr(
        tape, "_lines", lambda request, lines=tape._lines: compared.append(1) or lines(request)
    )
    with pytest.raises(TapeMiss, match=r"so:\n.*\n.*\n.*\n-prompt: old\n\+prompt: new$"):
        replaying.call({"kind": "model", "prompt": "new", "seed": 499}, None)
    with pytest.raises(TapeMiss):
        replaying.call({"kind": "model", "prompt": "new", "seed": 500}, None)
    assert len(compared) < 30


def test_an_empty_reply_on_an_earlier_tape_replays_but_is_asked_again(tmp_path):
    ask(Tape(tmp_path / "tape"), "A", "lost")
    write(tmp_path / "tape", (tmp_path / "tape").read_text().replace("lost", ""))
    assert (ask(Tape(tmp_path / "tape", replaying=True), "A"), ask(Tape(tmp_path / "tape"), "A", "a")) == (
        "",
        "a",
    )
