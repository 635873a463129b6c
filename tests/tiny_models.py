"""Real architectures at tiny size, with seeded weights."""

import json

# Qwen3-VL's added tokens, in its order. The first kind is flagged as special, and the second is not.
_CONTROLS = (
    "endoftext im_start im_end object_ref_start object_ref_end box_start box_end quad_start quad_end "
    "vision_start vision_end vision_pad image_pad video_pad"
)
_TAGS = (
    "<tool_call> </tool_call> <|fim_prefix|> <|fim_middle|> <|fim_suffix|> <|fim_pad|> <|repo_name|> "
    "<|file_sep|> <tool_response> </tool_response> <think> </think>"
)
# The thinking kind lays out each thought afresh, drops those before the last question, and opens the next.
_TEMPLATE = """
{%- macro body(turn) -%}
  {%- for part in ([{"text": turn.content}] if turn.content is string else turn.content) -%}
    {{- "<|vision_start|><|image_pad|><|vision_end|>" if part.type == "image" else part.text -}}
  {%- endfor -%}
{%- endmacro -%}
{%- set question = namespace(at=0) -%}
{%- for turn in messages -%}
  {%- if turn.role == "user" and not body(turn).startswith("<tool_response>") -%}
    {%- set question.at = loop.index -%}
  {%- endif -%}
{%- endfor -%}
{%- for turn in messages -%}
  {%- set text = body(turn) -%}
  {%- if THINKS and turn.role == "assistant" -%}
    {%- set thought, _, said = text.rpartition("</think>") -%}
    {%- set thought = thought.split("<think>")[-1].strip() -%}
    {%- set is_kept = loop.index > question.at and (thought or loop.last) -%}
    {%- set text = ("<think>\\n" ~ thought ~ "\\n</think>\\n\\n" if is_kept else "") ~ said.lstrip() -%}
  {%- endif -%}
  {{- "<|im_start|>" ~ turn.role ~ "\\n" ~ text ~ "<|im_end|>\\n" -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- "<|im_start|>assistant\\n" ~ ("<think>\\n" if THINKS else "") -}}
{%- endif -%}
"""


def save_tiny_qwen3_vl(folder, words=(), thinking=False, terse=False):
    """`words` each get a token of their own. With `thinking`, the template opens <think> in the prompt.

    With `terse`, it leans towards calling tools and closing what it has opened, so replies are short.
    """
    import torch
    import transformers
    from tokenizers import AddedToken, pre_tokenizers

    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    markers = {name: f"<|{name}|>" for name in ("image_pad", "video_pad", "vision_start", "vision_end")}
    tokenizer.add_special_tokens({"additional_special_tokens": [f"<|{each}|>" for each in _CONTROLS.split()]})
    tokenizer.add_tokens([AddedToken(each, special=False, normalized=False) for each in _TAGS.split()])
    tokenizer.add_tokens([AddedToken(each, special=False, normalized=False) for each in words])
    template = _TEMPLATE.replace("THINKS", str(thinking))
    pictures = transformers.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 1024, "longest_edge": 4096}
    )
    transformers.Qwen3VLProcessor(
        pictures, tokenizer, transformers.Qwen3VLVideoProcessor(), chat_template=template
    ).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32}
    config = transformers.Qwen3VLConfig(
        text_config=size
        | {
            "vocab_size": len(tokenizer) + 7,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "head_dim": 16,
        }
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}},
        vision_config=size
        | {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        **{
            f"{name.removesuffix('_pad')}_token_id": tokenizer.convert_tokens_to_ids(text)
            for name, text in markers.items()
        },
    )
    torch.manual_seed(0)
    model = transformers.Qwen3VLForConditionalGeneration(config)
    ends = {"eos_token_id": [tokenizer.eos_token_id, tokenizer.pad_token_id]}
    model.generation_config.update(**ends, pad_token_id=tokenizer.pad_token_id)
    model.generation_config.update(do_sample=True, temperature=0.7, top_k=20, top_p=0.8)
    # Seeded weights would seldom close a thought.
    leanings = {f"<think>\n{text}": 20 for text in ("H", "Hm", "Hm.", "Hm.</think>")} if thinking else {}
    if terse:
        leanings |= {'"': 4, '"A': 2, '"<|im_end|>': 9}
        leanings |= dict.fromkeys(("\n<think>", "<think></think>", "</think>\n<tool_call>"), 9)
    biases = [[tokenizer.encode(text), float(bias)] for text, bias in leanings.items()]
    model.generation_config.sequence_bias = biases or None
    model.save_pretrained(folder)
    return tokenizer


def save_tiny_smolvlm(folder):
    import torch
    import transformers
    from tokenizers import pre_tokenizers

    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<end_of_utterance>")
    template = (
        "{% for turn in messages %}{{ turn.role }}: {% for part in turn.content %}"
        "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}<end_of_utterance>{% endfor %}"
        "{% if add_generation_prompt %}assistant: {% endif %}"
    )
    side = {"longest_edge": 32}
    pictures = transformers.Idefics3ImageProcessor(size=side, max_image_size=side)
    transformers.Idefics3Processor(pictures, tokenizer, 4, chat_template=template).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    config = transformers.Idefics3Config(
        text_config=size
        | ends
        | {"model_type": "llama", "vocab_size": len(tokenizer), "max_position_embeddings": 8192},
        vision_config=size | {"image_size": 32, "patch_size": 8},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)


def save_tiny_sam3(folder):
    """Laid out as the real checkpoint is: a detector and a tracker, of which the tracker is loaded."""
    import torch
    import transformers

    small = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    backbone = {
        "model_type": "sam3_vit_model",
        "image_size": 112,
        "window_size": 4,
        "global_attn_indexes": [0],
    }
    vision = {
        "backbone_config": small | backbone | {"num_hidden_layers": 1},
        "fpn_hidden_size": 32,
        "backbone_feature_sizes": [[32, 32], [16, 16], [8, 8]],
    }
    parts = ("geometry_encoder", "detr_encoder", "detr_decoder", "mask_decoder")
    config = transformers.Sam3VideoConfig(
        detector_config={f"{part}_config": small | {"num_layers": 1} for part in parts}
        | {"vision_config": vision, "text_config": small | {"num_hidden_layers": 1}},
        tracker_config={
            "initializer_range": 0.3,
            "vision_config": vision,
            "image_size": 112,
            "prompt_encoder_config": {"hidden_size": 32, "image_size": 112},
            "mask_decoder_config": {"hidden_size": 32, "mlp_dim": 32, "iou_head_hidden_dim": 32},
        },
    )
    torch.manual_seed(0)
    transformers.Sam3VideoModel(config).save_pretrained(folder, save_original_format=False)
    transformers.Sam3ImageProcessor(size={"height": 112, "width": 112}).save_pretrained(folder)


def save_seeded_siglip(folder, is_tiny=True):
    import torch
    import transformers
    from tokenizers import pre_tokenizers

    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    size = size if is_tiny else {}
    torch.manual_seed(0)
    config = transformers.SiglipConfig(text_config=size | {"vocab_size": 300}, vision_config=size)
    transformers.SiglipModel(config).save_pretrained(folder)
    transformers.SiglipImageProcessor().save_pretrained(folder)


def _shaken(model):
    """A new model's biases and norms are all alike, which would hide a mix-up between them."""
    import torch

    with torch.no_grad():
        for each in model.parameters():
            each += torch.randn_like(each) * (
                0.1 if each.ndim == 1 else each[0].numel() ** -0.5 if each.ndim else 0
            )
    return model


def _save_letter_tokenizer(folder):
    """Each text lies between a start (256) and an end (257), and is padded with 258."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "<s>", "</s>", "<pad>"]
    tokenizer = Tokenizer(models.BPE({each: number for number, each in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 257), ("<s>", 256))
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=48, **names).save_pretrained(folder)


def save_seeded_clip(folder, dtype="float32"):
    import torch
    import transformers

    _save_letter_tokenizer(folder)
    size = {"hidden_size": 48, "intermediate_size": 100, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.CLIPConfig(
        text_config=size | {"vocab_size": 300, "bos_token_id": 256, "eos_token_id": 257},
        vision_config=size | {"image_size": 30, "patch_size": 7},
        projection_dim=40,
    )
    torch.manual_seed(0)
    _shaken(transformers.CLIPModel(config)).to(getattr(torch, dtype)).save_pretrained(folder)
    transformers.CLIPImageProcessor().save_pretrained(folder)


def save_tiny_open_clip(folder, seed, **settings):
    import open_clip
    import torch
    from safetensors.torch import save_file

    config = settings | {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 32, "layers": 2, "width": 64, "patch_size": 8},
        "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 2},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    torch.manual_seed(seed)
    save_file(_shaken(open_clip.CLIP(**config)).state_dict(), folder / "open_clip_model.safetensors")
    return f"open_clip:local-dir:{folder}"


def save_seeded_sentences(folder, family, pooling):
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer

    _save_letter_tokenizer(folder / "bare")
    size = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    size = {"dim": 64, "hidden_dim": 96, "n_layers": 2, "n_heads": 4} if family == "distilbert" else size
    config = transformers.AutoConfig.for_model(family, vocab_size=300, pad_token_id=258, **size)
    torch.manual_seed(0)
    _shaken(transformers.AutoModel.from_config(config)).save_pretrained(folder / "bare")
    model = SentenceTransformer(str(folder / "bare"), prompts={"query": "q: ", "document": "the page: "})
    model[1].pooling_mode = pooling
    model.save(str(folder / "model"), create_model_card=False)
    return folder / "model"
