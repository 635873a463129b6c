"""The last step: say how the gathered pages lead to the answer, and cite them."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise, zip_longest

from ...corpus.words import folded_words, one_line, shorten, spaced_words
from ..episode import Step, ToolCall
from ..model import any_of
from .tools import Tools

_MOST_PAGES, _MOST_PAGES_BRIEFLY, _EXCERPT, _LONGER_EXCERPT = 20, 5, 600, 1200


def _with_the_answer_first(answer: str, steps: Sequence[Step]) -> dict[str, str]:
    """Version 1's sources."""
    seen: dict[str, list[str]] = {}
    for entry in (each for step in steps for call in step.calls for each in _entries(call)):
        seen.setdefault(entry["link"], [entry["title"]]).append(entry["text"])
    texts = {url: shorten(one_line(" ".join(dict.fromkeys(each))), _EXCERPT) for url, each in seen.items()}
    return dict(sorted(texts.items(), key=lambda each: spaced_words(answer) not in spaced_words(each[1])))


def _along_the_chain(question: str, steps: Sequence[Step]) -> dict[str, str]:
    """Each call's most telling result, then each one's second, and so on.

    A result tells as much as it has words that the model used in its next turn, and had not used before.
    A picture's bare title counts only as its call's best.
    """
    known, rankings = set(folded_words(question)), []
    for step, following in pairwise(steps):
        known |= _words_of(step)
        taken_up = _words_of(following) - known
        for entries in map(_entries, step.calls):
            used = [len(taken_up.intersection(folded_words(f"{e['title']} {e['text']}"))) for e in entries]
            ranked = [entries[place] for place in sorted(range(len(entries)), key=lambda place: -used[place])]
            rankings.append([each for place, each in enumerate(ranked) if each["text"] or place == 0])
    seen: dict[str, list[str]] = {}
    for entry in filter(None, chain(*zip_longest(*rankings))):
        seen.setdefault(entry["link"], []).append(f"{entry['title']}: {entry['text']}".removesuffix(": "))
    # Several calls may bring one page, each for another fact.
    return {
        url: " | ".join([shorten(one_line(text), _LONGER_EXCERPT) for text in dict.fromkeys(each)][:3])
        for url, each in seen.items()
    }


def _entries(call: ToolCall) -> list[dict[str, str]]:
    return [each for each in call.output["entries"] if each["link"]] if call.output else []


def _words_of(step: Step) -> set[str]:
    return set(folded_words(" ".join([step.reply, *(str(call.arguments) for call in step.calls)])))


def synthesise(answer: str, steps: Sequence[Step], tools: Tools) -> list[str]:
    """Gives the cited URLs. Only a page that a tool brought can be cited."""
    question, model, settings = tools.question.text, tools.model, tools.settings
    texts = _with_the_answer_first(answer, steps) if tools.version == 1 else _along_the_chain(question, steps)
    urls = list(texts)[: _MOST_PAGES_BRIEFLY if settings.brief else _MOST_PAGES]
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
    account = model._reply(prompt, max_tokens=1024, pattern=pattern, whole=False).said
    marked = (
        each for group in re.findall(r"\[([0-9, ]+)\]", account) for each in re.findall("[0-9]+", group)
    )
    cited = {each: urls[int(each) - 1] for each in marked if each in numbers}
    model.record(Step("\n".join([account, *(f"[{number}] {url}" for number, url in cited.items())])))
    return list(cited.values())
