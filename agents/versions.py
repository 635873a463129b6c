"""The agents' prompt versions. A run names them, and is played at the same ones in every later release."""

from collections.abc import Mapping

from ..common.errors import StillwebError

Versions = Mapping[str, int]
NEWEST: Versions = {
    # 2 finds the chosen letter in a wordy reply, where 1 took the first capital that stood alone.
    "direct": 2,
    # 2 says in whole sentences what each picture is, repeats no passage, and adds `memory_of_reasoning`.
    "interlv": 2,
    # 2 has room for every saliency score, enlarges small objects, rewords three stages, and adds settings.
    "pixel-searcher": 2,
    # 2 names attached pictures and queries, keeps long quotations, and cites the results that were used.
    "webwatcher": 2,
}
FIRST: Versions = dict.fromkeys(NEWEST, 1)
FROZEN_WEB = (
    "The pages may be older than your own knowledge. Where a fact changes with time, go by the pages."
)
"""Advice from version 2 on. The papers' agents, which search the live web, need none."""


def check_version(agent: str, version: object, newest: int | None) -> None:
    if version != newest and not (type(version) is int and newest and 1 <= version <= newest):
        raise StillwebError(f"The run has version {version} of the prompts of {agent}. Upgrade Stillweb.")
