"""The agents' prompt versions. A run names them, and is played at the same ones in every later release."""

from collections.abc import Mapping

from ..corpus.errors import StillwebError

Versions = Mapping[str, int]
NEWEST: Versions = {
    # 2 lists pictures with whole sentences and no ranks, and says no passage of an entry twice.
    "interlv": 2,
    # 2 has room for every saliency score, and adds the settings in its `ADDED_IN_VERSION_2`.
    "pixel-searcher": 2,
    # 2 names attached pictures, keeps long quotations, and cites from the pages that the search used.
    "webwatcher": 2,
}
FIRST: Versions = dict.fromkeys(NEWEST, 1)


def check_version(agent: str, version: object, newest: int | None) -> None:
    if version != newest and not (type(version) is int and newest and 1 <= version <= newest):
        raise StillwebError(f"The run has version {version} of the prompts of {agent}. Upgrade Stillweb.")
