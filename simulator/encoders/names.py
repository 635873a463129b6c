"""What an encoder's name says: a model, with a prefix for its arithmetic and one for its library."""

import re
from pathlib import Path

from ...common.errors import StillwebError, require
from .hub import model_name

INT8_PREFIX, OPEN_CLIP_PREFIX = "int8:", "open_clip:"
INT8_MODULES = ("huggingface_hub", "ml_dtypes", "safetensors", "tokenizers")
_INT8_PREFIXES = re.compile("int8:(open_clip:(hf-hub:|local-dir:)?)?")


def files_of(name: str) -> str:
    """The folder or the repository on the hub that an integer encoder is made from."""
    return name[found.end() :] if (found := _INT8_PREFIXES.match(name)) else name


def source_revision(revision: str | None) -> str | None:
    """An integer encoder's revision is the hash of its rounded weights, "@", and their source's revision."""
    return revision and revision.rpartition("@")[2]


def beside(folder: Path, name: str) -> str:
    """A recipe's folder of weights lies beside the recipe."""
    files = files_of(name)
    return name.removesuffix(files) + str(folder / files) if files and (folder / files).is_dir() else name


def encoder_name(name: str) -> str:
    """The same for every working directory. An integer encoder's also needs no torch to be understood."""
    files = files_of(name)
    prefixes = name.removesuffix(files)
    if not files:
        raise StillwebError(f"Name a model after {name}, as in int8:google/siglip2-base-patch16-224.")
    if prefixes == INT8_PREFIX + OPEN_CLIP_PREFIX:
        return f"{prefixes}hf-hub:{_open_clip_repository(files)}"
    return prefixes + model_name(files)


def _open_clip_repository(name: str) -> str:
    otherwise = f", or name the weights as {INT8_PREFIX}{OPEN_CLIP_PREFIX}hf-hub:REPOSITORY"
    require("models", f"Looking up {name}", "open_clip", otherwise=otherwise)
    from open_clip import get_pretrained_cfg

    architecture, _, tag = name.partition("/")
    repository = str(get_pretrained_cfg(architecture, tag).get("hf_hub", ""))
    if not repository.endswith("/"):
        raise StillwebError(
            f"open_clip lists no repository for {name}. Give an architecture and its weights, as in "
            f"ViT-B-32/laion2b_s34b_b79k{otherwise}."
        )
    return repository.rstrip("/")
