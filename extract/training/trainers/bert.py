"""The built-in BERT token classifier in PyTorch, and the ONNX graphs that `extract.authors.ner` runs.

The graphs are written as ONNX text and use ONNX Runtime's fused attention. A traced graph has four times as many
nodes, which load slowly and, for a few dozen words, cost more in dispatch than in computation.
"""

from collections.abc import Mapping
from pathlib import Path

import onnx
import onnx.parser
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from _byline.extract.authors.ner import FIRST_SUBWORD_ID, LABELS, WORD_FEATURES

# The built-in tokenizer is word-level, so each word has exactly one vocabulary token.
TOKENS_PER_WORD = len(WORD_FEATURES) + 1
_HIDDEN_SIZE, _LAYER_COUNT, _CONTEXT_RADIUS = 48, 2, 2
# Attention bias per word of distance. One head looks back and one ahead; the slope is steeper in the other direction.
_ATTENTION_SLOPE, _OPPOSITE_DIRECTION_FACTOR = 0.1, 10.0
_DIRECTIONS = torch.tensor([1.0, -1.0])[:, None, None]
_EPSILON = 1e-5

_HEADER_TEMPLATE = """<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
tagger (int32[1, words, {width}] tokens, float[1, words] places) => (float[1, words, {labels}] probabilities)"""
_LAYER_TEMPLATE = """
    attended{n} = com.microsoft.Attention <num_heads = {heads}> (states{n}, {w}attend_weight, {w}attend_bias, , , bias)
    merged{n} = MatMul(attended{n}, {w}merge_weight)
    shifted{n} = Add(merged{n}, {w}merge_bias)
    sum{n} = Add(shifted{n}, states{n})
    mixed{n} = LayerNormalization <epsilon = {epsilon:e}> (sum{n}, {w}merge_norm_weight, {w}merge_norm_bias)
    expanded{n} = MatMul(mixed{n}, {w}expand_weight)
    active{n} = com.microsoft.BiasGelu(expanded{n}, {w}expand_bias)
    reduced{n} = MatMul(active{n}, {w}reduce_weight)
    change{n} = Add(reduced{n}, {w}reduce_bias)
    total{n} = Add(change{n}, mixed{n})
    states{next} = LayerNormalization <epsilon = {epsilon:e}> (total{n}, {w}reduce_norm_weight, {w}reduce_norm_bias)"""


class _EncoderLayer(nn.Module):
    """A BERT encoder layer. The attribute names become the weight names in the ONNX graph."""

    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Linear(_HIDDEN_SIZE, 3 * _HIDDEN_SIZE)
        self.merge = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.merge_norm = nn.LayerNorm(_HIDDEN_SIZE, _EPSILON)
        self.expand = nn.Linear(_HIDDEN_SIZE, 2 * _HIDDEN_SIZE)
        self.reduce = nn.Linear(2 * _HIDDEN_SIZE, _HIDDEN_SIZE)
        self.reduce_norm = nn.LayerNorm(_HIDDEN_SIZE, _EPSILON)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.attend(states).unflatten(2, (3, len(_DIRECTIONS), -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
        states = self.merge_norm(states + self.merge(attended))
        output: Tensor = self.reduce_norm(states + self.reduce(functional.gelu(self.expand(states))))
        return output


class SmallBert(nn.Module):
    """The built-in token classifier, which trains in minutes and runs in under a millisecond.

    It differs from BERT in three ways: word features are summed into the embedding, a convolution adds the context
    of neighboring words, and positions are relative.
    """

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(FIRST_SUBWORD_ID + vocabulary_size, _HIDDEN_SIZE) * 0.04)
        self.norm = nn.LayerNorm(_HIDDEN_SIZE, _EPSILON)
        # Each line starts and ends with a marker token, so the convolution never reaches the words of another line.
        self.neighbours = nn.Conv1d(_HIDDEN_SIZE, _HIDDEN_SIZE, 2 * _CONTEXT_RADIUS + 1, padding=_CONTEXT_RADIUS)
        self.layers = nn.ModuleList(_EncoderLayer() for _ in range(_LAYER_COUNT))
        self.classifier = nn.Linear(_HIDDEN_SIZE, len(LABELS))

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        """Return the label logits for a batch of `tokens` and their `positions`."""
        words = functional.embedding_bag(tokens.flatten(0, 1), self.table, mode="sum").view(*positions.shape, -1)
        states = self.norm(functional.dropout(words, 0.05, self.training))
        states = states + self.neighbours(states.transpose(1, 2)).relu().transpose(1, 2)
        distances = (positions[:, None, :, None] - positions[:, None, None, :]) * _DIRECTIONS
        bias = functional.leaky_relu(distances, -_OPPOSITE_DIRECTION_FACTOR) * -_ATTENTION_SLOPE
        for layer in self.layers:
            states = layer(states, bias)
        logits: Tensor = self.classifier(states)
        return logits

    def export_onnx(self, path: Path) -> None:
        """Write the model to `path` as ONNX. The embedding table, nearly all of its size, is quantized to int8."""
        weights = dict(self.state_dict())
        scale = weights["table"].abs().max().item() / 127
        weights |= {
            "table": (weights["table"] / scale).round().to(torch.int8),
            "columns": torch.tensor([2]),
            "directions": _DIRECTIONS[None],
            "slope": torch.tensor(-_ATTENTION_SLOPE),
        }
        nodes = f"""
            bytes = Gather(table, tokens)
            rows = Cast <to = 1> (bytes)
            sums = ReduceSum <keepdims = 0> (rows, columns)
            embedded = LayerNormalization <epsilon = {_EPSILON / scale**2:e}> (sums, norm_weight, norm_bias)
            channels = Transpose <perm = [0, 2, 1]> (embedded)
            context = com.microsoft.FusedConv <activation = "Relu", pads = [{_CONTEXT_RADIUS}, {_CONTEXT_RADIUS}]>
                (channels, neighbours_weight, neighbours_bias)
            context_rows = Transpose <perm = [0, 2, 1]> (context)
            states0 = Add(embedded, context_rows)
            transposed_positions = Transpose(places)
            offsets = Sub(transposed_positions, places)
            distances = Mul(offsets, directions)
            costs = LeakyRelu <alpha = {-_OPPOSITE_DIRECTION_FACTOR}> (distances)
            bias = Mul(costs, slope)
            {format_encoder_nodes(_LAYER_COUNT, len(_DIRECTIONS), _EPSILON)}
            probabilities = Softmax(logits)"""
        save_graph(nodes, weights, TOKENS_PER_WORD, path)


def format_encoder_nodes(layer_count: int, head_count: int, epsilon: float) -> str:
    """Return the encoder layers and classifier as ONNX text, from inputs `states0` and `bias` to output `logits`."""
    nodes = (
        _LAYER_TEMPLATE.format(n=index, next=index + 1, w=f"layers_{index}_", heads=head_count, epsilon=epsilon)
        for index in range(layer_count)
    )
    return f"""{"".join(nodes)}
        scores = MatMul(states{layer_count}, classifier_weight)
        logits = Add(scores, classifier_bias)"""


def save_graph(nodes: str, weights: Mapping[str, Tensor], width: int, path: Path) -> None:
    """Write the graph `nodes` to `path`, for `width` tokens per word. `weights` use PyTorch's names and layout."""
    model = onnx.parser.parse_model(f"{_HEADER_TEMPLATE.format(width=width, labels=len(LABELS))} {{ {nodes} }}")
    for name, value in weights.items():
        is_linear = name.endswith(".weight") and value.ndim == 2
        array = (value.T if is_linear else value).numpy()
        model.graph.initializer.append(numpy_helper.from_array(array, name.replace(".", "_")))
    onnx.save(model, path)
