import csv
import io

import pytest

from helpers import chat_server, encoded, pennant, write, write_rows
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, run, score
from stillweb.evaluation.predictions.files import read_predictions
from stillweb.tasks.formats.reading import read_tasks, with_handles

CAPITALS = [
    {"id": "q0", "question": "Peru?", "answer": "Lima"},
    {"id": "q1", "question": "Mali?", "answer": "Bamako"},
]


def write_table(path, rows):
    table = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    table.writeheader()
    table.writerows(rows)
    return write(path, text.getvalue().encode())


@pytest.fixture
def tasks(tmp_path):
    return write_rows(tmp_path / "t.jsonl", CAPITALS)


def marks(tasks, predictions):
    return [mark.correct for mark in score(tasks, predictions).marks]


def episodes(tasks, rows):
    path = write_rows(tasks.with_name("p.jsonl"), rows)
    return read_predictions(path, {task.id: task for task in read_tasks(tasks)})


def both(**columns):
    return [{"id": f"q{n}"} | {name: cells[n] for name, cells in columns.items()} for n in range(2)]


GOLD, GUESSED = ("Lima", "Bamako"), ("Paris", "Bamako")


@pytest.mark.parametrize("save", [write_rows, write_table])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        *(
            (both(answer=GOLD, **{name: GUESSED}), [False, True])
            for name in ("response", "output", "pred", "model_answer", "final_answer", "gen")
        ),
        (both(final_answer=GOLD, model_answer=GUESSED), [False, True]),
        (both(answer=(["Lima"], ["Bamako"]), response=GUESSED), [False, True]),
        (both(answer=GOLD, response=GOLD), [True, True]),
        (both(answer=GOLD), [True, True]),
        (both(answer=GOLD, gold=GOLD, seconds=(1, 2)), [True, True]),
        (both(answer=GUESSED, reasoning=("Hm", "Ha")), [False, True]),
        (both(answer=GUESSED, response=("It is Paris.", "It is Bamako.")), [False, True]),
    ],
)
def test_the_true_predictions_are_marked(tasks, save, rows, expected):
    assert (
        marks(tasks, save(tasks.with_name("p.csv" if save is write_table else "p.jsonl"), rows)) == expected
    )


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (both(answer=GOLD, my_model=GUESSED), "'answer' equals the gold.*'my_model'"),
        (both(answer=("lima ", "Ba\xadmako"), guess=GUESSED), "'answer' equals the gold.*'guess'"),
        (CAPITALS, "'answer' equals the gold.*'question'"),
        (both(answer=GOLD, response=("Not Lima", "Not Bamako")), "either 'answer' or 'response'"),
        (both(answer=("Cusco", "Bamako"), response=("Paris", "Paris")), "either 'answer' or 'response'"),
        (both(guess=GUESSED), "line 1 needs an 'id' and a 'prediction', and has 'id', 'guess'"),
        ([{"prediction": "Lima"}], "line 1 needs an 'id'"),
    ],
)
def test_a_file_whose_predictions_are_in_doubt_is_refused(tasks, rows, named):
    with pytest.raises(StillwebError, match=named):
        episodes(tasks, rows)


def test_a_bad_row_scores_nothing_says_why_and_stops_nothing(tasks):
    good = {"id": "q0", "prediction": ["Lima"], "answer": "Lima"}
    for bad, name, note in (
        ({"id": "q1", "answer": "Bamako"}, "q1", "it has no prediction"),
        ({"id": "q1", "prediction": ["Bamako", "Gao"]}, "q1", "its prediction is not one text"),
        ({"id": "q1", "prediction": {"text": "Bamako"}}, "q1", "its prediction is not one text"),
        ({"prediction": "Bamako"}, "(line 2)", "it has no id"),
    ):
        assert episodes(tasks, [good, bad]) == {"q0": {"answer": "Lima"}, name: {"answer": "", "note": note}}


@pytest.mark.parametrize(
    "error", [False, 0, 0.0, float("nan"), None, "", "None", "FALSE", "null", " N/A", []]
)
def test_an_error_column_may_say_that_there_was_none(tasks, error):
    rows = both(prediction=GOLD, error=(error, "timed out"))
    assert episodes(tasks, rows) == {"q0": {"answer": "Lima"}, "q1": {"answer": "", "error": "timed out"}}
    assert marks(tasks, write_table(tasks.with_name("p.csv"), rows)) == [True, False]


def test_a_failed_row_may_be_tried_again(tasks):
    failed = {"id": "q0", "prediction": "Lima", "error": True}
    assert episodes(tasks, [failed]) == {"q0": {"answer": "", "error": "failed"}}
    assert episodes(tasks, [failed, failed | {"error": False}]) == {"q0": {"answer": "Lima"}}


def test_a_runs_own_episodes_are_predictions(tasks, harbour_folder, tmp_path):
    with chat_server(lambda prompt, *_: "Lima" if "Peru?" in prompt else "Bamako") as url:
        run(harbour_folder, tasks, tmp_path / "run", RunSettings(agent="direct", model="m", endpoint=url))
    assert marks(tasks, tmp_path / "run/episodes.jsonl") == [True, True]


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ('["Lima", "Los Reyes"]', ("Lima", "Los Reyes")),
        ("['Lima', \"King's City\"]", ("Lima", "King's City")),
        ("['Lima'\n 'Los Reyes']", ("Lima", "Los Reyes")),
        ("[['Lima', 'a, b']]", ("Lima", "a, b")),
        ("['29', 29.5, None]", ("29", "29.5")),
        ("[]", ()),
        ("Lima, Peru", ("Lima, Peru",)),
        ("[sic]", ("[sic]",)),
    ],
)
def test_a_cell_may_hold_a_list(tmp_path, cell, values):
    rows = [
        {"question": "?", "answer": cell, "aliases": "", "images": cell},
        {"question": "?", "answer": "x", "aliases": cell},
    ]
    first, second = read_tasks(write_table(tmp_path / "t.csv", rows))
    assert (first.accepted, first.images, second.aliases) == (values or ("",), values, values)


def test_an_answer_that_only_looks_like_a_list_stays_whole(tmp_path):
    assert read_tasks(write_table(tmp_path / "t.csv", [{"question": "?", "answer": "[0, 1]"}]))[
        0
    ].accepted == ("[0, 1]",)
    assert (
        read_tasks(write_rows(tmp_path / "t.jsonl", [{"question": "?", "answer": '["a"]'}]))[0].answer
        == '["a"]'
    )
    with pytest.raises(StillwebError, match="line 2: its 'aliases' is not a valid list"):
        read_tasks(write_table(tmp_path / "t.csv", [{"question": "?", "aliases": "[“Lima”, “Rimac”]"}]))


def webwatcher_row(prompt, picture, answer):
    address = f"https://files.test/a%2F{picture}"
    return {
        "prompt": prompt,
        "source": "HLE",
        "task": "hle/Other",
        "file_path": address,
        "answers": [[answer]],
    }


HLE = [
    webwatcher_row("Which colour?", "0.png", "red"),
    webwatcher_row("Which colour?", "1.png", "blue"),
    webwatcher_row("How many?", "2.png", "0.75<OR>three quarters"),
    webwatcher_row("Who?", "3.png", "Ada"),
]


def test_webwatchers_task_files_load_with_their_pictures(harbour, tmp_path):
    write(tmp_path / "images/hle/a%2F0.png", encoded(pennant("red")))
    write(tmp_path / "images/hle/1.png", encoded(pennant("blue")))
    tasks = read_tasks(write_rows(tmp_path / "hle.jsonl", HLE))
    assert [(task.source, task.answer) for task in tasks[:2]] == [
        ("browsecomp-vl", "red"),
        ("browsecomp-vl", "blue"),
    ]
    assert tasks[2].aliases == ("0.75", "three quarters")
    assert [with_handles(task, tmp_path, harbour).images for task in tasks[:2]] == [
        (harbour.upload(encoded(pennant(colour))),) for colour in ("red", "blue")
    ]


def test_webwatchers_output_is_joined_by_question_and_picture(tmp_path):
    tasks = write_rows(tmp_path / "hle.jsonl", HLE)
    said = {3: "Timeout/Error", 1: "blue", 2: "3/4", 0: "blue"}
    rows = [
        HLE[n] | {"gen": gen, "response": f"<answer>{HLE[n]['answers'][0][0]}</answer>"}
        for n, gen in said.items()
    ]
    assert episodes(tasks, rows)["4"] == {"answer": "", "error": "Timeout/Error"}
    assert marks(tasks, tmp_path / "p.jsonl") == [False, True, True, False]
    assert "1" not in episodes(tasks, [rows[1], rows[3] | {"file_path": "other.png"}])
    with pytest.raises(StillwebError, match="line 1 needs an 'id': 2 tasks ask its question"):
        episodes(tasks, [{"prompt": "Which colour?", "gen": "red"}])
    with pytest.raises(StillwebError, match="line 2 repeats"):
        episodes(tasks, [rows[1]] * 2)
