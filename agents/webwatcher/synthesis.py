"""The last step: say how the gathered pages lead to the answer, and cite them."""

import re
from collections.abc import Sequence

from ...corpus.words import one_line, shorten, spaced_words
from ..episode import Step, ToolCall
from ..json_replies import without_reasoning
from ..model import Model, any_of
from .settings import Settings

_MOST_PAGES, _MOST_PAGES_BRIEFLY, _EXCERPT = 20, 5, 600


def synthesise(
    question: str, answer: str, calls: Sequence[ToolCall], model: Model, settings: Settings
) -> list[str]:
    """Gives the cited URLs. Only a page that a tool brought can be cited."""
    seen: dict[str, list[str]] = {}
    for entry in (each for call in calls if call.output for each in call.output["entries"] if each["link"]):
        seen.setdefault(entry["link"], [entry["title"]]).append(entry["text"])
    texts = {url: shorten(one_line(" ".join(dict.fromkeys(each))), _EXCERPT) for url, each in seen.items()}
    telling = sorted(texts, key=lambda url: spaced_words(answer) not in spaced_words(texts[url]))
    urls = telling[: _MOST_PAGES_BRIEFLY if settings.brief else _MOST_PAGES]
    if not urls:
        return []
    listed = "\n".join(f"[{number}] {texts[url]}" for number, url in enumerate(urls, 1))
    prompt = (
        f"Sources:\n{listed}\n\nQuestion: {question}\nAnswer: {answer}\n\nSay briefly how the sources lead "
        "to the answer, or that they do not. After each claim, give its source's number in brackets."
    )
    numbers = [str(number) for number in range(1, len(urls) + 1)]
    claim = rf"[^\[<\n]{{1,{120 if settings.brief else 300}}}\[{any_of(numbers)}\]"
    pattern = rf"(?:{claim}){{1,{1 if settings.brief else 8}}}\.?" if settings.constrain else None
    account = without_reasoning(model.ask(prompt, max_tokens=1024, pattern=pattern))
    marked = (
        each for group in re.findall(r"\[([0-9, ]+)\]", account) for each in re.findall("[0-9]+", group)
    )
    cited = {each: urls[int(each) - 1] for each in marked if each in numbers}
    model.record(Step("\n".join([account, *(f"[{number}] {url}" for number, url in cited.items())])))
    return list(cited.values())
