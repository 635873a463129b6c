"""What a call cost: by the user's rates, as the server says, or by the list that genai-prices keeps."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from .options import ModelOptions
from .usage import Usage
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
    if not usage.unpriced:
        return usage
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=stored,
        output_tokens=usage.output_tokens,
    )
    # Anyone can serve open weights, at a price that no list knows.
    for name in (each for each in names if each and (vendor.name or not _OPEN_WEIGHTS.search(each))):
        for price_list in vendor.price_lists:
            with suppress(LookupError, ValueError):
                price = genai_prices.calc_price(tokens, name, provider_id=price_list).total_price
                return replace(usage, cost=round(float(price), 10), unpriced=0)
    return usage
