"""Where a model behind a server is, and which key it gets."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

from ....common.canonical import digest
from ....common.errors import StillwebError
from ....corpus.urls import normalise_url

JUDGE_KEY = "STILLWEB_JUDGE_API_KEY"
_ANY_SERVERS_KEY = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Vendor:
    name: str
    url: str = ""
    url_variable: str = ""
    key_variables: tuple[str, ...] = ()
    hosts: str = ""
    """A pattern, by which an `--endpoint` is known as this vendor's."""
    price_lists: tuple[str, ...] = ()
    limit_field: str = "max_tokens"
    longest_side: int = 2048
    picture_bytes: int = 18 * 10**6
    """For all of a request's pictures, in base64. Gemini's 20 MB for a request is the least that we know."""


ANTHROPIC = Vendor(
    "anthropic",
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    ("ANTHROPIC_API_KEY",),
    r"api\.anthropic\.com",
    ("anthropic",),
    longest_side=2000,
    picture_bytes=30 * 10**6,
)
AZURE = Vendor(
    "azure",
    "",
    "AZURE_OPENAI_ENDPOINT",
    ("AZURE_OPENAI_API_KEY",),
    r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
    ("azure",),
    "max_completion_tokens",
)
VENDORS = {
    vendor.name: vendor
    for vendor in (
        Vendor(
            "openai",
            "https://api.openai.com/v1",
            "OPENAI_BASE_URL",
            ("OPENAI_API_KEY",),
            r"(.+\.)?api\.openai\.com",
            ("openai",),
            "max_completion_tokens",
        ),
        ANTHROPIC,
        Vendor(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_BASE_URL",
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            r"generativelanguage\.googleapis\.com",
            ("google",),
        ),
        AZURE,
        Vendor(
            "openrouter",
            "https://openrouter.ai/api/v1",
            "OPENROUTER_BASE_URL",
            ("OPENROUTER_API_KEY",),
            r"openrouter\.ai",
            ("openrouter",),
        ),
    )
}
# A server that offers a closed model under its own name can only be passing the calls on.
_ANY_SERVER = Vendor("", price_lists=("openai", "anthropic", "google"))


@dataclass(frozen=True)
class Server:
    vendor: Vendor
    url: str
    model: str
    """The name by which the server knows it."""
    key_variables: tuple[str, ...]
    """The first that is set holds the key."""
    is_named: bool = False
    """The user named the vendor, as in `openai:gpt-5`, and gave no endpoint."""

    @property
    def key(self) -> str:
        return next(filter(None, (os.environ.get(name, "").strip() for name in self.key_variables)), "")

    @property
    def base(self) -> str:
        return self.url.partition("?")[0].rstrip("/").removesuffix("/chat/completions")

    @property
    def public_name(self) -> str:
        """The whole name. A path would show someone's folders, so a hash stands for them."""
        path = PureWindowsPath(self.model)  # It reads both kinds of separator.
        name = f"{path.name}@{digest(path.as_posix())[:10]}" if path.root else self.model
        return f"{self.vendor.name}:{name}" if self.is_named else name

    @property
    def address(self) -> str:
        """A hash, which tells servers apart without saying where they are."""
        return digest(normalise_url(self.base))[:12]

    def missing_key(self) -> str | None:
        if self.key or not self.is_named:
            return None
        return f"The model {self.public_name} needs a key. Set {' or '.join(self.key_variables)}."

    def with_key_from(self, variable: str | None) -> "Server":
        if variable is None:
            return self
        if not os.environ.get(variable, "").strip():
            raise StillwebError(
                "The variable that key_variable names is not set. Give its name, not the key."
            )
        return replace(self, key_variables=(variable,))

    def as_judge_of(self, agents: "Server | None") -> "Server":
        """The agent's key goes to the agent's server alone."""
        own = self.key_variables
        if agents is not None:
            is_same = urlsplit(agents.url)[:2] == urlsplit(self.url)[:2]
            own = agents.key_variables if is_same else self.vendor.key_variables
        return replace(self, key_variables=(JUDGE_KEY, *own))


def vendor_named(model: str | None) -> Vendor | None:
    prefix, colon, _ = (model or "").partition(":")
    return VENDORS.get(prefix) if colon else None


def find_server(model: str | None, endpoint: str | None) -> Server | None:
    """None if the model is behind no server. With an endpoint, the name goes to it as it is."""
    if endpoint is not None:
        if model is None:
            raise StillwebError("With an endpoint, also give the name by which the server knows the model.")
        host = urlsplit(_checked(endpoint, "An endpoint")).hostname or ""
        known = (each for each in VENDORS.values() if re.fullmatch(each.hosts, host))
        vendor = next(known, AZURE if "api-version=" in endpoint else _ANY_SERVER)
        return Server(
            vendor, endpoint, model, tuple(dict.fromkeys((*vendor.key_variables, _ANY_SERVERS_KEY)))
        )
    named = vendor_named(model)
    if model is None or named is None:
        return None
    if not (name := model.partition(":")[2]):
        raise StillwebError(f"Give the model's name after {model!r}.")
    url = _checked(os.environ.get(named.url_variable, "").strip() or named.url, named.url_variable)
    if named is AZURE and urlsplit(url).path in ("", "/"):
        url = f"{url.rstrip('/')}/openai/v1"
    return Server(named, url, name, named.key_variables, is_named=True)


def _checked(url: str, what: str) -> str:
    if normalise_url(url) is None:
        raise StillwebError(f"{what} must be an address such as http://localhost:8000/v1, not {url!r}.")
    return url
