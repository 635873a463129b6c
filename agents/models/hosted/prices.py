"""What a call cost: by the user's rates, as the server says, or by the list that genai-prices keeps."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ..options import ModelOptions
from ..usage import Usage
from .vendors import Vendor

_OPEN_WEIGHTS = re.compile("gpt-oss|gemma|llama|/", re.IGNORECASE)


def priced(usage: Usage, options: ModelOptions, vendor: Vendor, names: Iterable[str], stored: int) -> Usage:
    """`stored` input tokens were written to a cache. The first of `names` that has a price counts."""
    if usage.uncounted:
        return usage
    if options.input_price is not None and options.output_price is not None:
        cached_price = options.input_price if options.cached_price is None else options.cached_price
        cost = (
            (usage.input_tokens - usage.cached_tokens) * options.input_price
            + usage.cached_tokens * cached_price
            + usage.output_tokens * options.output_price
        )
        return replace(usage, cost=round(cost / 10**6, 10), unpriced=0)
    listed = next(filter(None, (_listed(name, vendor) for name in names if name and usage.unpriced)), None)
    if listed is None:
        return usage
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=stored,
        output_tokens=usage.output_tokens,
    )
    with suppress(ValueError):  # The server's counts do not add up.
        price = genai_prices.calc_price(tokens, listed[0], provider_id=listed[1]).total_price
        return replace(usage, cost=round(float(price), 10), unpriced=0)
    return usage


@lru_cache(maxsize=64)
def _listed(name: str, vendor: Vendor) -> tuple[str, str] | None:
    """The name, and the list that has its price."""
    # Anyone can serve open weights, at a price that no list knows.
    if not vendor.name and _OPEN_WEIGHTS.search(name):
        return None
    import genai_prices

    for price_list in vendor.price_lists:
        with suppress(LookupError):
            genai_prices.calc_price(genai_prices.Usage(), name, provider_id=price_list)
            return name, price_list
    return None
