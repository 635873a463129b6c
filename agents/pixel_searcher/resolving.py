"""The first phase: decompose the question, search and reason, then verify and repair. It sees no picture."""

from dataclasses import dataclass

from ...corpus.words import shorten
from . import prompts
from .hypothesis import NOBODY, Hypothesis, hypothesis_in, is_attested
from .inquiry import Inquiry, listing

_GOOD_SCORE, _UNATTESTED_SCORE, _CLEAR_GAIN = 3.5, 2.5, 0.25
_VERIFIED_LENGTH, _REPAIRED_LENGTH = 5000, 6000


@dataclass(frozen=True)
class Verdict:
    hypothesis: Hypothesis
    is_consistent: bool
    score: float
    issues: tuple[str, ...]
    queries: tuple[str, ...]


class Resolver:
    def __init__(self, inquiry: Inquiry, question: str) -> None:
        self._inquiry = inquiry
        self._question = question
        self._evidence: list[str] = []
        self._results: list[str] = []
        self._asked: set[str] = set()

    def resolve(self) -> Hypothesis | None:
        reply = self._inquiry.ask(prompts.DECOMPOSE, question=self._question)
        steps = reply.texts("sub_questions", 3) or (self._question,)
        self._inquiry.note(f"Steps: {' | '.join(steps)}")
        hypothesis = self._search_and_reason(steps) or self._force()
        return hypothesis and self._checked(hypothesis)

    def resolve_briefly(self) -> Hypothesis | None:
        """For one of several options: its own words are searched first, and nothing is verified."""
        self._search(self._question)
        return self._search_and_reason((self._question,)) or self._force()

    def _search_and_reason(self, steps: tuple[str, ...]) -> Hypothesis | None:
        rounds, used, thought = self._inquiry.settings.search_rounds, 0, None
        while used < rounds:
            reply = self._inquiry.ask(
                prompts.SEARCH,
                question=self._question,
                evidence=self._so_far(),
                steps="\n".join(steps),
                round=used + 1,
                rounds=rounds,
            )
            action, hypothesis = reply.text("action").upper(), hypothesis_in(reply)
            if action == "SEARCH":
                self._search(self._fresh(reply.text("query"), steps, thought or ""))
            elif hypothesis and action != "THINK":
                return hypothesis
            elif action != "ANSWER":
                is_second, thought = thought is not None, reply.text("reasoning") or reply.said[:500]
                self._evidence.append(f"Thought: {thought}")
                self._inquiry.note(thought)
                if used + 1 == rounds:
                    return None
                if not is_second:
                    continue  # One thought is free.
                self._search(self._fresh("", steps, thought))
            used, thought = used + 1, None
        return None

    def _fresh(self, query: str, steps: tuple[str, ...], thought: str) -> str:
        """In place of an empty or repeated query, the first stand-in that has not been used."""
        with_thought = f"{self._question} {shorten(thought, 120)}"
        unused = (
            each for each in (query, *steps, self._question) if each and each.lower() not in self._asked
        )
        return next(unused, with_thought)

    def _search(self, query: str) -> None:
        self._asked.add(query.lower())
        self._results.append(listing(self._inquiry.search(query)))
        self._evidence.append(f"Search {len(self._results)}: {query}\n{self._results[-1] or 'No results.'}")

    def _so_far(self, length: int = 0) -> str:
        """Cut from the start, so that the searches made for a repair are read."""
        return "\n".join(self._evidence)[-length:] or "None yet."

    def _force(self) -> Hypothesis | None:
        reply = self._inquiry.ask(prompts.FORCE, question=self._question, evidence=self._so_far())
        return hypothesis_in(reply) if reply.is_object else NOBODY

    def _checked(self, hypothesis: Hypothesis) -> Hypothesis:
        verdict, other = self._verify(hypothesis), self._final_target()
        if other and other.differs_from(hypothesis):
            second = self._verify(other)
            if second.score >= verdict.score + _CLEAR_GAIN or second.is_consistent > verdict.is_consistent:
                verdict = second
        if verdict.is_consistent and verdict.score >= _GOOD_SCORE:
            return verdict.hypothesis
        new = self._repair(verdict)
        is_better = new and new.score >= verdict.score
        if new and is_better and (new.is_consistent or new.hypothesis.differs_from(verdict.hypothesis)):
            return new.hypothesis
        return verdict.hypothesis

    def _verify(self, hypothesis: Hypothesis) -> Verdict:
        reply = self._inquiry.ask(
            prompts.VERIFY,
            question=self._question,
            evidence=self._so_far(_VERIFIED_LENGTH),
            target=hypothesis,
        )
        is_consistent, score = (
            str(reply.get("is_consistent")).lower() == "true",
            reply.number("consistency_score", 5),
        )
        issues, queries = reply.texts("issues", 4), reply.texts("followup_queries", 2)
        if not (hypothesis.is_known and is_attested(hypothesis.name, "\n".join(self._results))):
            is_consistent, score = False, min(score, _UNATTESTED_SCORE)
            issues += ("No search result names it.",)
            quoted = (f'"{hypothesis.name}"', f'"{hypothesis.name}" {self._question}')
            queries = queries or (quoted if hypothesis.is_known else ())
        verdict = "consistent" if is_consistent else "not consistent"
        self._inquiry.note(
            f"Checked {hypothesis.name}: {verdict}, {score:g} of 5. {' '.join(issues)}".strip()
        )
        return Verdict(hypothesis, is_consistent, score, issues, queries)

    def _final_target(self) -> Hypothesis | None:
        return hypothesis_in(
            self._inquiry.ask(
                prompts.FINAL_TARGET, question=self._question, evidence=self._so_far(_REPAIRED_LENGTH)
            )
        )

    def _repair(self, verdict: Verdict) -> Verdict | None:
        for query in verdict.queries:
            if query.lower() not in self._asked:
                self._search(query)
        final = self._final_target()
        issues = " ".join(verdict.issues) or "weak support."
        repaired = hypothesis_in(
            self._inquiry.ask(
                prompts.REPAIR,
                question=self._question,
                evidence=self._so_far(_REPAIRED_LENGTH),
                target=verdict.hypothesis,
                issues=issues,
            )
        )
        rivals = (
            [final, repaired]
            if final and repaired and final.differs_from(repaired)
            else [final or repaired or self._force()]
        )
        return max((self._verify(each) for each in rivals if each), key=lambda each: each.score, default=None)
