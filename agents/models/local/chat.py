"""A conversation as a VLM's tensors, in the same way for answering and for training."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..base import Turn, as_messages

TILING_FAMILIES = ("idefics3", "smolvlm")
_PROTOCOL_TAG = re.compile("</?(think|tool_call|tool_response)>")
# Each closes with a / after its first character.
THOUGHT_OPENING = re.compile(r"<(?:think|thinking|seed:think)>|\[THINK\]|◁think▷")
_WRITTEN_TAG = re.compile(r"</?(think|thinking|seed:think|tool_call|answer)>|\[/?THINK\]|◁/?think▷")


def written_tags(tokenizer: Any) -> dict[str, int]:
    """The tags that a model writes in its replies, where its vocabulary has a token for each."""
    return {
        text: token for text, token in tokenizer.get_added_vocab().items() if _WRITTEN_TAG.fullmatch(text)
    }


class Chat:
    def __init__(self, processor: Any, model_type: str) -> None:
        self.processor = processor
        if model_type in TILING_FAMILIES:
            # Tiles cost up to 17 passes of the vision tower for each picture.
            processor.image_processor.do_image_splitting = False
        tokenizer = processor.tokenizer
        markers = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
        self._markers = re.compile(
            "|".join(re.escape(each) for each in sorted(markers) if each.startswith("<"))
        )
        special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}
        self._unwritten = special - set(written_tags(tokenizer).values())

    def as_text(self, text: str, *, keep_protocol: bool) -> str:
        """A page that spells out <image> or the end of a turn must stay text."""

        def spelled(marker: re.Match[str]) -> str:
            return marker[0] if keep_protocol and _PROTOCOL_TAG.fullmatch(marker[0]) else f"< {marker[0][1:]}"

        return self._markers.sub(spelled, text)

    def inputs(self, turns: Sequence[Turn]) -> Any:
        """Ready for a reply, unless the last turn is one."""
        # An agent that opens with a system turn writes these tags itself, and keeps them out of pages.
        keep = turns[0].role == "system"
        messages = as_messages(
            replace(each, text=self.as_text(each.text, keep_protocol=keep)) for each in turns
        )
        text = self.processor.apply_chat_template(
            messages, add_generation_prompt=turns[-1].role != "assistant", tokenize=False
        )
        images = [image for turn in turns for image in turn.images]
        return self.processor(text=[text], images=[images] if images else None, return_tensors="pt")

    def text(self, tokens: Sequence[int]) -> str:
        """Without control tokens, but with the tags of thoughts and calls, however those are flagged."""
        kept = [token for token in tokens if token not in self._unwritten]
        return str(self.processor.tokenizer.decode(kept, clean_up_tokenization_spaces=False))

    def opened_thought(self, prompt: Sequence[int]) -> str:
        """The tag with which the template has begun the reply's thought, if it has."""
        end = self.processor.tokenizer.decode(prompt[-16:]).rstrip()
        return next((tag for tag in THOUGHT_OPENING.findall(end) if end.endswith(tag)), "")
