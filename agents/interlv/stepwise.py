"""How the smallest VLMs are asked: each decision as one plain question, with a constrained reply.

Given the whole prompt they copy its placeholders, and asked for a query they answer from memory. So
the model picks its action from a lettered list of those that make sense now, and picks its queries and
notes from words that it has been shown.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from ...corpus.words import one_line, shorten
from ..episode import ToolCall
from ..model import Model
from .actions import write_action
from .local_tools import GRAPH_TOOL
from .policy import MEMORY_LINES
from .state import State

_RESULTS_SHOWN, _PASSAGE_LENGTH, _RESULTS_A_SEARCH = 3, 300, 5
_MIN_QUERY_WORDS, _MAX_SPAN_WORDS = 3, 12
_SENTENCE_END = re.compile(r"(?<=[^A-Z][.?!]) +")
_BRIEF = r" ?[^\x00-\x20<][^\x00-\x1f<]{0,79}"


class Option(NamedTuple):
    wording: str
    write: Callable[[], str]


class Finding(NamedTuple):
    title: str
    text: str
    address: str
    """A page's URL or an entity's id."""


def findings(call: ToolCall) -> list[Finding]:
    """A tool's output as plain text, best first."""
    output = call.output or {}
    found = [Finding(row["title"], row["snippet"], row["link"]) for row in output.get("organic_results", [])]
    for row in output.get("normalized_results", []) + output.get("visual_matches", []):
        # Further matches are other things that merely look alike.
        found = found or [Finding(row["title"], f"The picture shows: {row['title']}", row["page_url"])]
    for row in output.get("results", [])[: None if call.tool == "local_text_search" else 1]:
        found.append(Finding(row["text"].partition(":")[0], row["text"], row["entity_id"]))
    if "body" in output:
        found.append(Finding(output["title"], output["body"], ""))
    if "facts" in output:
        label = output["label"]
        facts = (
            f"{label}, {relation}: {', '.join(values[:5])}." for relation, values in output["facts"].items()
        )
        return [Finding(label, " ".join(facts), "")]
    return [
        each._replace(text=shorten(one_line(each.text), _PASSAGE_LENGTH)) for each in found[:_RESULTS_SHOWN]
    ]


class Stepwise:
    def turn(self, state: State, model: Model) -> str:
        options = list(self._options(state, model))
        letters = ascii_uppercase[: len(options)]
        listed = "\n".join(
            f"{letter}. {option.wording}" for letter, option in zip(letters, options, strict=True)
        )
        letter = "A"
        if len(options) > 1:
            prompt = (
                f"{self._known(state)}Question: {state.question.text}\n"
                f"What should be done {'next' if state.calls else 'first'}?\n"
                f"Choices:\n{listed}\nAnswer with the letter."
            )
            letter = model.ask(
                prompt, choices=[f"{lead}{each}" for lead in ("", "Answer: ") for each in letters]
            )[-1]
        chosen = options[letters.index(letter)]
        return f"{chosen.wording.replace('<', '(')}.\n{chosen.write()}"

    def remember(self, state: State, new_calls: Sequence[ToolCall], model: Model) -> str:
        notes = state.memory.splitlines()
        texts = [each.text for call in new_calls for each in findings(call)]
        sentences = [
            each for text in texts for each in _SENTENCE_END.split(text) if each and each not in notes
        ]
        if len(sentences) > 1:
            prompt = "\n".join(
                [*texts, f"Which sentence helps to answer this question? {state.question.text}"]
            )
            sentences = [model.ask(prompt, choices=list(dict.fromkeys(sentences)))]
        return "\n".join((notes + sentences)[-MEMORY_LINES:])

    def final_answer(self, state: State, model: Model) -> str:
        prompt = f"{self._known(state)}Question: {state.question.text}\nGive a very brief answer."
        reply = model.ask(prompt, state.pixels(state.attached()), max_tokens=24, pattern=_BRIEF)
        return one_line(reply).removesuffix(".")

    def _known(self, state: State) -> str:
        recent = [each.text for call in reversed(state.recent_calls()) for each in findings(call)]
        notes = [note for note in state.memory.splitlines() if not any(note in text for text in recent)]
        return "".join(f"{line}\n" for line in dict.fromkeys(notes + recent))

    def _options(self, state: State, model: Model) -> Iterator[Option]:
        """No call is offered twice, and no answer before the first call."""
        by_text, for_pictures, by_picture = state.tools.SEARCHES
        count = "num" if by_text == "web_search" else "top_k"
        made = {(call.tool, str(next(iter(call.arguments.values()), ""))) for call in state.calls}
        used = [call.tool for call in state.calls]
        lead = next((each for call in reversed(state.calls) for each in findings(call)), None)
        # What a picture turned out to show is a term for the next text search.
        subject = shorten(lead.title, 60) if lead and used[-1] in (by_picture, for_pictures) else ""

        def search(tool: str, wording: str, start: str) -> Option:
            def write() -> str:
                query = f"{start} {_choose_words(state.question.text, model)}".strip()
                return write_action(tool, {"query": query, count: _RESULTS_A_SEARCH})

            return Option(wording, write)

        def fixed(wording: str, tool: str, **arguments: str) -> Iterator[Option]:
            if tool in state.tools.names and (tool, *arguments.values()) not in made:
                yield Option(wording, lambda: write_action(tool, arguments))

        if subject or by_text not in used:
            yield search(by_text, "Search the web for facts", subject)
        if state.calls:
            yield Option(
                "Give the answer", lambda: f"<done>{self.final_answer(state, model).replace('<', '(')}</done>"
            )
        if for_pictures not in used:
            yield search(for_pictures, "Search for a picture", "")
        for picture in state.attached():
            if picture.handle in state.question.images:
                yield from fixed("Find out what the given picture shows", by_picture, image=picture.name)
        if lead and lead.address:
            yield from fixed("Read more about it", "browse_web_page", url=lead.address)
            if lead.address in state.calls[-1].entities:
                yield from fixed("Look up more facts about it", GRAPH_TOOL, entity=lead.address)


def _choose_words(question: str, model: Model) -> str:
    """The whole question, one of its sentences, or a short run of its words."""
    text = shorten(one_line(question.replace('"', " ")), 1000)
    words = text.removesuffix("?").split()
    spans = [
        " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + _MIN_QUERY_WORDS, min(start + _MAX_SPAN_WORDS, len(words)) + 1)
    ]
    choices = list(
        dict.fromkeys([" ".join(words) or text or "?", *filter(None, _SENTENCE_END.split(text)), *spans])
    )
    return model.ask(f"Question: {text}\nWhat is this question about?", choices=choices)
