"""Export a Hugging Face BERT token classifier, which replaces the built-in NER model through BYLINE_MODELS."""

import json
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from _byline.extract.authors.ner import (
    FIRST_SUBWORD_ID,
    LABELS,
    LINE_POSITION_STRIDE,
    NER_FILE,
    OUTSIDE,
    TOKENIZER_FILE,
    WORD_FEATURES,
)
from _byline.extract.errors import ModelError
from _byline.extract.training.trainers.bert import format_encoder_nodes, save_graph

_CHECKPOINT_FILES = ("config.json", "model.safetensors", "vocab.txt", "tokenizer_config.json")
# BERT's vocabulary splits a rare name into at most about eight subwords.
_TOKENS_PER_WORD = len(WORD_FEATURES) + 8
_LAYER_PARTS = {
    "merge": "attention.output.dense",
    "merge_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "reduce": "output.dense",
    "reduce_norm": "output.LayerNorm",
}


# `BertForTokenClassification` with the inputs and output of the built-in model: a word gets the labels of its first
# subword. The graph is ONNX text because `transformers` conflicts with the `tokenizers` version that extraction needs.
_GRAPH_TEMPLATE = """
    feature_end = Constant <value_ints = [{feature_count}]> ()
    row_end = Constant <value_ints = [{width}]> ()
    first_axis = Constant <value_ints = [0]> ()
    last_axis = Constant <value_ints = [-1]> ()
    outer_axes = Constant <value_ints = [0, 1]> ()
    first_subword_id = Constant <value = int32 {{{first_subword_id}}}> ()
    zero = Constant <value_int = 0> ()
    one = Constant <value_int = 1> ()
    two = Constant <value_int = 2> ()
    last_position = Constant <value_int = {last_position}> ()
    line_stride = Constant <value_float = {line_stride:.1f}> ()
    masked = Constant <value_float = -10000.0> ()
    unmasked = Constant <value_float = 0.0> ()

    padded = Slice(tokens, feature_end, row_end, last_axis)
    present = NonZero(padded)
    coordinates = Transpose(present)
    token_ids = GatherND(padded, coordinates)
    subword_ids = Sub(token_ids, first_subword_id)
    word_indexes = Gather(present, one)
    slots = Gather(present, two)

    word_positions = Gather <axis = 1> (places, word_indexes)
    scaled_positions = Div(word_positions, line_stride)
    lines = Floor(scaled_positions)
    transposed_lines = Transpose(lines)
    same_line = Equal(transposed_lines, lines)
    mask = Where(same_line, unmasked, masked)
    bias = Unsqueeze(mask, outer_axes)
    members = Cast <to = 7> (same_line)
    earlier = Trilu <upper = 0> (members)
    counts = ReduceSum <keepdims = 0> (earlier, last_axis)
    order = Sub(counts, one)
    positions = Min(order, last_position)

    subword_rows = Gather(subword_table, subword_ids)
    position_rows = Gather(position_table, positions)
    sums = Add(subword_rows, position_rows)
    embedded = LayerNormalization <epsilon = {epsilon:e}> (sums, norm_weight, norm_bias)
    states0 = Unsqueeze(embedded, first_axis)
    {encoder}
    is_first = Equal(slots, zero)
    word_logits = Compress <axis = 1> (logits, is_first)
    source_probabilities = Softmax(word_logits)
    probabilities = MatMul(source_probabilities, projection)"""


def export_token_classifier(name: str, output_directory: Path) -> None:
    """Write `ner.onnx` and `tokenizer.json` to `output_directory` for the Hub model ID or local directory `name`.

    Raise ModelError if the model cannot be downloaded or is not a BERT token classifier with person labels.
    """
    try:
        source = (
            Path(name) if Path(name).is_dir() else Path(snapshot_download(name, allow_patterns=list(_CHECKPOINT_FILES)))
        )
    except Exception as error:  # The Hub client raises its own exceptions, httpx exceptions and ValueError.
        raise ModelError(f"Cannot download {name}: {str(error).partition(chr(10))[0]}") from error
    if missing := [file for file in _CHECKPOINT_FILES[:3] if not (source / file).is_file()]:
        raise ModelError(f"{name} has no {' or '.join(missing)}. Only BERT models in safetensors can be exported.")
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    if config.get("model_type") != "bert" or config.get("hidden_act", "gelu") != "gelu":
        raise ModelError(f"{name} is a {config.get('model_type')} model. Only BERT models can be exported.")
    sorted_labels = sorted(config.get("id2label", {}).items(), key=lambda item: int(item[0]))
    # Truncation maps B-PERSON to B-PER and B-ORGANIZATION to B-ORG.
    labels = [label.upper()[:5] for _, label in sorted_labels]
    if not {"B-PER", "I-PER"} & set(labels):
        raise ModelError(f"{name} has no person label: id2label in config.json must contain B-PER or I-PER.")

    try:
        layer_count, epsilon = config["num_hidden_layers"], config.get("layer_norm_eps", 1e-12)
        encoder = format_encoder_nodes(layer_count, config["num_attention_heads"], epsilon)
        weights = _convert_weights(load_file(source / "model.safetensors"), layer_count)
    except (KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"The weights of {name} do not match a BERT token classifier: {error}") from error
    if len(weights["classifier.bias"]) != len(labels):
        raise ModelError(f"The classifier weights of {name} do not match the {len(labels)} labels in its config.json.")
    weights["projection"] = torch.eye(len(LABELS))[
        [LABELS.index(label_name) if label_name in LABELS else OUTSIDE for label_name in labels]
    ]
    nodes = _GRAPH_TEMPLATE.format(
        feature_count=len(WORD_FEATURES),
        width=_TOKENS_PER_WORD,
        first_subword_id=FIRST_SUBWORD_ID,
        last_position=len(weights["position_table"]) - 1,
        line_stride=LINE_POSITION_STRIDE,
        epsilon=epsilon,
        encoder=encoder,
    )
    tokenizer_config_path = source / "tokenizer_config.json"
    lowercase = not tokenizer_config_path.is_file() or json.loads(
        tokenizer_config_path.read_text(encoding="utf-8")
    ).get("do_lower_case", True)
    subwords = (source / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    output_directory.mkdir(parents=True, exist_ok=True)
    save_graph(nodes, weights, _TOKENS_PER_WORD, output_directory / NER_FILE)
    tokenizer = Tokenizer(models.WordPiece({subword: token_id for token_id, subword in enumerate(subwords)}))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase, strip_accents=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(output_directory / TOKENIZER_FILE)


def _convert_weights(weights: dict[str, Tensor], layer_count: int) -> dict[str, Tensor]:
    """Return the Hugging Face `weights`, renamed and merged for the ONNX graph."""
    weights = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value.float()
        for key, value in weights.items()
    }
    # The token type is always 0, so its embedding is folded into the position embeddings.
    first_type = weights["embeddings.token_type_embeddings.weight"][0]
    converted = {
        "subword_table": weights["embeddings.word_embeddings.weight"],
        "position_table": weights["embeddings.position_embeddings.weight"] + first_type,
    }
    for kind in ("weight", "bias"):
        converted[f"norm.{kind}"] = weights[f"embeddings.LayerNorm.{kind}"]
        converted[f"classifier.{kind}"] = weights[f"classifier.{kind}"]
        for layer_index in range(layer_count):
            source_prefix = f"encoder.layer.{layer_index}"
            parts = [weights[f"{source_prefix}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            converted[f"layers.{layer_index}.attend.{kind}"] = torch.cat(parts)
            for part, source in _LAYER_PARTS.items():
                converted[f"layers.{layer_index}.{part}.{kind}"] = weights[f"{source_prefix}.{source}.{kind}"]
    return converted
