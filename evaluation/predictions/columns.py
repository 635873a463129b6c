"""Which columns of a file hold the predictions? Many programs copy the gold answer into their output."""

from collections.abc import Sequence

from ...common.errors import StillwebError
from ...corpus.readers.rows import Row
from ...corpus.words import clean_text
from ...tasks.formats.cells import leaves
from ...tasks.matching.match import bare_answer, matches
from ...tasks.task import Task

_PREDICTIONS = (
    *("prediction", "pred", "predicted", "predicted_answer", "pred_answer"),
    *("model_answer", "model_prediction", "gen"),
)
_REPLIES = ("response", "model_response", "output", "model_output", "completion", "generation", "reply")
_ANSWERS = ("final_answer", "answer")
"""These names stand for the prediction in some programs, and for the gold answer in others."""
COLUMNS = (*_PREDICTIONS, *_ANSWERS, *_REPLIES)
_GOLD = frozenset("gold gold_answer ground_truth expected expected_answer correct_answer reference".split())
_ABOUT_THE_ROW = frozenset(
    "id qa_id task_id sample_id task error seed seconds latency tokens cost confidence".split()
) | {""}
_COPIED = 0.9
"""A column that is the gold in this share of rows may be a copy of it, with a few since corrected."""

Paired = tuple[Row, Task | None]


def choose_columns(pairs: Sequence[Paired]) -> tuple[str, ...]:
    """For the whole file, so that a row with no prediction cannot fall back on its gold answer."""
    present = {name for row, _ in pairs for name in row}
    named, replies, answers = (
        tuple(name for name in names if name in present) for names in (_PREDICTIONS, _REPLIES, _ANSWERS)
    )
    if named or not answers:
        return named or replies
    column = answers[0]
    # Episodes, as we and InterLV-Search's runner write them.
    if "steps" in present and (column == "final_answer" or "stop_reason" in present):
        return (column,)
    marked = [(row, task) for row, task in pairs if task and task.answer and _text(row.get(column))]
    is_gold = is_copied([_holds_gold(row[column], task) for row, task in marked])
    if replies:
        return _answer_or_reply(marked, column, replies[0], is_gold)
    if is_gold and column == "answer":
        refuse_beside_others(present, column, "prediction")
    return (column,)


def is_copied(equals_gold: Sequence[bool]) -> bool:
    return bool(equals_gold) and sum(equals_gold) >= _COPIED * len(equals_gold)


def refuse_beside_others(present: set[str], column: str, better_name: str) -> None:
    """For a column that equals the gold. Alone, or beside one that is named as the gold, it is trusted."""
    others = present - _ABOUT_THE_ROW - {column}
    if others - (_GOLD | {"question"} if others & _GOLD else set()):
        raise StillwebError(
            f"its {column!r} equals the gold, so it may have been copied from the tasks. It also has "
            f"{', '.join(map(repr, sorted(others)))}. Name the column of predictions {better_name!r}."
        )


def _answer_or_reply(
    marked: Sequence[tuple[Row, Task]], column: str, reply: str, is_gold: bool
) -> tuple[str, ...]:
    given = [(_text(row.get(column)), _text(row.get(reply))) for row, _ in marked]
    is_quoted = all(answer.casefold() in whole.casefold() for answer, whole in given)
    if is_quoted and given and not is_gold:
        return (column,)
    if not given or (is_gold and not is_quoted) or all(matches(whole, [answer]) for answer, whole in given):
        return (reply,)
    raise StillwebError(
        f"either {column!r} or {reply!r} could hold the predictions. Name the one that does 'prediction'."
    )


def _holds_gold(value: object, task: Task) -> bool:
    if isinstance(value, str) and matches(value, task.accepted) and bare_answer(value) == value.strip():
        return True
    gold = [each.casefold() for each in task.accepted]
    # Data frames write 12 as 12.0, and a list in a cell as its text.
    return any(
        said in gold or said.removesuffix(".0") in gold or (said.startswith("[") and gold[0] in said)
        for said in (_text(each).casefold() for each in leaves(value))
    )


def _text(value: object) -> str:
    return "" if value is None or value != value else clean_text(str(value)).strip()
