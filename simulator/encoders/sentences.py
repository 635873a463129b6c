"""Dense text vectors from sentence-transformers."""

from collections.abc import Sequence
from typing import Any, cast

from sentence_transformers import SentenceTransformer

from ...corpus.tables import Array
from .base import Input, Precision, Role
from .hub import fetch
from .tensors import placement


class SentenceNetwork:
    def __init__(self, name: str, revision: str | None, precision: Precision) -> None:
        device, dtype = placement(precision)
        folder, self.revision = fetch(name, revision)
        options = {"dtype": dtype, "attn_implementation": "sdpa"}
        try:
            model = SentenceTransformer(folder, device=str(device), model_kwargs=options)
        except ValueError:  # Some architectures, such as MPNet, have only their own attention.
            model = SentenceTransformer(folder, device=str(device), model_kwargs={"dtype": dtype})
        self.model: Any = model.to(dtype)

    def embed(self, inputs: Sequence[Input], role: Role) -> Array:
        encode = self.model.encode_query if role == "query" else self.model.encode_document
        vectors = encode(
            list(inputs), batch_size=len(inputs), convert_to_tensor=True, show_progress_bar=False
        )
        return cast(Array, vectors.cpu().numpy())
