"""Real architectures at tiny size, with seeded weights."""


def save_tiny_qwen3_vl(folder, words=()):
    """`words` each get a token of their own."""
    import torch
    import transformers
    from tokenizers import pre_tokenizers

    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    markers = {name: f"<|{name}|>" for name in ("image_pad", "video_pad", "vision_start", "vision_end")}
    tokenizer.add_special_tokens({"additional_special_tokens": list(markers.values())})
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|im_start|>"]})
    tokenizer.add_tokens(list(words))
    template = (
        "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
        "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
        "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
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
    model.generation_config.eos_token_id = tokenizer.eos_token_id
    model.save_pretrained(folder)
    return tokenizer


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
