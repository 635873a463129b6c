import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from helpers import chat_server, write, write_rows
from stillweb.agents import ToolCall
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, replay, run, score
from stillweb.runs.scoring.intervals import wilson_interval
from stillweb.runs.scoring.scores import score_episodes
from stillweb.tasks.evidence import Hop
from stillweb.tasks.formats.reading import read_tasks
from stillweb.tasks.matching.match import matches
from stillweb.tasks.task import Task


@given(st.integers(1, 500), st.integers(0, 500))
def test_the_interval_equals_scipys(total, right):
    right %= total + 1
    assert wilson_interval(right, total) == pytest.approx(
        tuple(binomtest(right, total).proportion_ci(method="wilson")), abs=1e-9
    )


@pytest.mark.parametrize(
    ("prediction", "answer", "is_right"),
    [
        ("the SÃO tomé!", "Sao Tome", True),
        ("<think>blue?</think>So: <answer>Red</answer>", "red", True),
        ("I looked.\n**Final answer:** red", "red", True),
        ("1,200", "1200", True),
        ("1.5", "1,5", False),
        ("-4", "4", False),
        ("not red", "red", False),
        ("", "?", False),
    ],
)
def test_the_normalised_match(prediction, answer, is_right):
    assert matches(prediction, [answer]) == is_right


HOPS = (
    Hop(
        step="follow", source="e:lima", source_label="Lima", entity="e:peru", label="Peru", pages=("p:peru",)
    ),
    Hop(step="look", source="e:peru", source_label="Peru", entity="e:peru", label="Peru", images=("flag",)),
)
FINDS_PERU = ToolCall("search", {"query": "Lima"}, {"rows": ["Lima is in Peru"]})


@pytest.mark.parametrize(
    ("calls", "cause", "hop", "retrieved"),
    [
        ([], "never searched", 1, False),
        ([ToolCall("search", {"query": "flags"}, {})], "never searched", 1, False),
        ([ToolCall("search", {"query": "Lima Peru"}, {"query": "Lima Peru"})], "not retrieved", 1, False),
        ([FINDS_PERU], "retrieved but not used", 1, False),
        ([FINDS_PERU, ToolCall("read", {"url": "p:peru"}, {})], "not retrieved", 2, False),
        (
            [FINDS_PERU, ToolCall("images", {}, images=("flag",))],
            "wrong answer from the right evidence",
            2,
            True,
        ),
        (
            [FINDS_PERU, ToolCall("images", {}, images=(*"abcde", "flag"))],
            "wrong answer from the right evidence",
            2,
            False,
        ),
    ],
)
def test_the_first_hop_that_broke(calls, cause, hop, retrieved):
    episode = {"answer": "blue", "steps": [{"calls": list(map(asdict, calls))}]}
    (mark,) = score_episodes([Task("1", "level1", "?", "red", (), (), HOPS)], {"1": episode}).marks
    assert (mark.correct, mark.cause, mark.hop, mark.retrieved) == (False, cause, hop, retrieved)


def test_accuracy_is_split_by_kind_and_retrieval_and_the_unknown_is_not_zero():
    found = [{"calls": [asdict(ToolCall("images", {}, images=("flag",)))]}, {"calls": []}]
    tasks = [Task(str(n), "ab"[n // 3], "?", "red", (), (), HOPS * (n < 3)) for n in range(5)]
    episodes = {
        "0": {"answer": "red", "steps": found},
        "1": {"answer": "red", "steps": found, "error": "failed after all"},
        "2": {"answer": "red", "steps": [{"calls": []}]},
        "3": {"answer": "blue", "steps": found},
    }
    scores = score_episodes(tasks, episodes)
    known, unknown = scores.by_kind["a"], scores.by_kind["b"]
    assert scores.overall.accuracy == 2 / 5
    assert (known.recall_at_5, known.accuracy_retrieved, known.accuracy_not_retrieved) == (2 / 3, 1 / 2, 1)
    assert (known.mean_steps, known.mean_tool_calls) == (5 / 3, 2 / 3)
    assert (unknown.recall_at_5, unknown.accuracy_retrieved, unknown.failures) == (None, None, {"unknown": 2})


@pytest.fixture
def tasks(tmp_path):
    return write_rows(
        tmp_path / "t.jsonl", [{"id": n, "question": f"Q{n}?", "answer": "red"} for n in range(4)]
    )


def test_missing_null_and_failed_predictions_are_wrong(tasks, tmp_path):
    rows = [
        {"id": 0, "prediction": "Red."},
        {"id": 1, "prediction": None, "answer": "red"},
        {"id": 2, "prediction": "red", "error": "x"},
        {"id": 9, "prediction": "red"},
    ]
    scores = score(tasks, write_rows(tmp_path / "p.jsonl", rows))
    assert (scores.overall.accuracy, scores.overall.tasks, scores.overall.mean_steps) == (1 / 4, 4, None)
    assert scores.notes == (
        "Failed episodes, counted as wrong: 1.",
        "Tasks with no prediction, counted as wrong: 1.",
        "Predictions for no task, left out: 1.",
    )
    for wrong, cause in (
        ([rows[0]] * 2, "repeats the id"),
        (rows[3:], "No id in"),
        ([{"id": 0}], "needs an"),
    ):
        with pytest.raises(StillwebError, match=cause):
            score(tasks, write_rows(tmp_path / "p.jsonl", wrong))


def test_a_judge_is_on_the_tape(tasks, harbour_folder, tmp_path):
    def respond(prompt, body, headers):
        asked.append(body["model"])
        return (
            "a deep crimson" if body["model"] == "m" else "Hm. YES, no doubt" if "Q1" in prompt else "Noted"
        )

    asked = []
    with chat_server(respond) as url:
        result = run(
            harbour_folder,
            tasks,
            tmp_path / "run",
            RunSettings(agent="direct", model="m", judge="j", endpoint=url),
        )
        assert (result.metrics, result.scores.method) == ({"accuracy": 1 / 4}, "judged by j")
        asked.clear()
        assert [score(tasks, tmp_path / "run", judge="j", judge_endpoint=url) for _ in range(2)] == [
            result.scores
        ] * 2
        assert asked == ["j"] * 4
    assert replay(tmp_path / "run") == result
    assert score(tasks, tmp_path / "run").overall.accuracy == 0


def test_interlv_files(tmp_path):
    first = write(
        tmp_path / "level2.json",
        json.dumps([{"id": 0, "question": "A?", "answer": 7, "entity_qid": "Q5"}], indent=1),
    )
    (task,) = read_tasks(first)
    assert (task.id, task.kind, task.answer, task.evidence) == ("0", "level2", "7", (Hop(entity="Q5"),))
    rows = [
        {"id": n, "question": "B?", "answer": "b", "search_chain": "[V] x", "chain_type": kind}
        for n, kind in enumerate(("single_thread", "parallel_comparison"))
    ]
    assert [each.kind for each in read_tasks(write(tmp_path / "level3.json", json.dumps(rows)))] == [
        "level3",
        "branch",
    ]
    assert (
        "not InterLV-Search's own metric"
        in score(first, write_rows(tmp_path / "p.jsonl", [{"id": 0, "prediction": "7"}])).notes[0]
    )
    episode = {
        "answer": "x",
        "steps": [{"calls": [asdict(ToolCall("s", {}, entities=("https://w.test/entity/Q5",)))]}],
    }
    assert score_episodes([task], {"0": episode}).overall.recall_at_5 == 1
    with pytest.raises(StillwebError, match=r"crypto_tool\.py"):
        read_tasks(write(tmp_path / "level1.json.enc", b"\x93\x00"))


@pytest.mark.parametrize(
    "saved",
    [
        b'question,answer\n"Where, then?",Caf\xc3\xa9\n',
        "My quiz\r\n\r\nQuestion ;Answer\r\nWhere, then?;Café\r\n;\r\n".encode("utf-8-sig"),
        "ANSWER\tQUESTION\nCafé\tWhere, then?".encode("utf-16"),
    ],
    ids=range(3),
)
def test_tables_as_people_save_them(tmp_path, saved):
    assert [(task.question, task.answer) for task in read_tasks(write(tmp_path / "t.csv", saved))] == [
        ("Where, then?", "Café")
    ]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [("q,a\n1,2", "no header row"), ("question,answer\nWhere, then?,x", "line 2: it has more cells")],
)
def test_bad_tables(tmp_path, saved, cause):
    with pytest.raises(StillwebError, match=cause):
        read_tasks(write(tmp_path / "t.csv", saved))


def test_prose_is_no_evidence_and_whole_floats_are_whole(tmp_path):
    row = {"id": 3.0, "question": "?", "answer": 12.0, "evidence": ["see the manual", {"page": 4}]}
    (task,) = read_tasks(write_rows(tmp_path / "t.jsonl", [row]))
    assert (task.id, task.answer, task.evidence) == ("3", "12", ())
