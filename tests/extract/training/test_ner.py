"""Tests for NER model export and byline generation."""

import json
import random

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from safetensors.torch import save_file  # noqa: E402

from _byline.extract.authors.lines import CreditLine  # noqa: E402
from _byline.extract.authors.ner import (  # noqa: E402
    FIRST_SUBWORD_ID,
    NER_FILE,
    ORG_START,
    OUTSIDE,
    PERSON_START,
    TOKENIZER_FILE,
    tag_lines,
)
from _byline.extract.errors import ModelError  # noqa: E402
from _byline.extract.inference.models import ModelSet, get_default_models  # noqa: E402
from _byline.extract.training.augmentation.bylines import BylineGenerator, load_languages  # noqa: E402
from _byline.extract.training.export.hub import export_token_classifier  # noqa: E402
from _byline.extract.training.trainers.bert import TOKENS_PER_WORD, SmallBert  # noqa: E402

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "By", "Ann", "Ro", "##e", "AP"]
HIDDEN_SIZE = 8


@pytest.fixture
def checkpoint(tmp_path):
    """Return a directory with a random one-layer BERT in Hugging Face format, and its weights."""
    shapes = {
        "embeddings.word_embeddings": (len(VOCABULARY), HIDDEN_SIZE),
        "embeddings.position_embeddings": (16, HIDDEN_SIZE),
        "embeddings.token_type_embeddings": (2, HIDDEN_SIZE),
        "embeddings.LayerNorm": (HIDDEN_SIZE,),
        **{f"encoder.layer.0.attention.self.{part}": (HIDDEN_SIZE, HIDDEN_SIZE) for part in ("query", "key", "value")},
        **{
            f"encoder.layer.0.{part}.dense": (HIDDEN_SIZE, HIDDEN_SIZE)
            for part in ("attention.output", "intermediate", "output")
        },
        **{f"encoder.layer.0.{part}.LayerNorm": (HIDDEN_SIZE,) for part in ("attention.output", "output")},
        "classifier": (4, HIDDEN_SIZE),
    }
    torch.manual_seed(0)
    weights = {f"{name}.weight": torch.randn(shape) / 2 for name, shape in shapes.items()}
    weights |= {f"{name}.bias": torch.randn(shape[0]) / 2 for name, shape in shapes.items()}
    directory = tmp_path / "checkpoint"
    directory.mkdir()
    save_file({f"bert.{name}": value for name, value in weights.items()}, directory / "model.safetensors")
    config = {
        "model_type": "bert",
        "vocab_size": len(VOCABULARY),
        "hidden_size": HIDDEN_SIZE,
        "intermediate_size": HIDDEN_SIZE,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "max_position_embeddings": 16,
        "id2label": {"0": "B-ORG", "1": "B-LOC", "2": "O", "3": "B-PER"},
    }
    (directory / "config.json").write_text(json.dumps(config))
    (directory / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (directory / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    return directory, weights


def run_reference_bert(weights, ids):
    """Return the label probabilities for `ids`, computed from `weights` with PyTorch's encoder layer."""
    layer = torch.nn.TransformerEncoderLayer(HIDDEN_SIZE, 2, HIDDEN_SIZE, 0, "gelu", 1e-12)
    names = {
        "self_attn.out_proj": "attention.output.dense",
        "norm1": "attention.output.LayerNorm",
        "linear1": "intermediate.dense",
        "linear2": "output.dense",
        "norm2": "output.LayerNorm",
    }
    state = {}
    for kind in ("weight", "bias"):
        state |= {
            f"{torch_name}.{kind}": weights[f"encoder.layer.0.{bert_name}.{kind}"]
            for torch_name, bert_name in names.items()
        }
        parts = [weights[f"encoder.layer.0.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
        state[f"self_attn.in_proj_{kind}"] = torch.cat(parts)
    layer.load_state_dict(state)
    words, positions, types = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    norm = [weights[f"embeddings.LayerNorm.{kind}"] for kind in ("weight", "bias")]
    states = layer(torch.nn.functional.layer_norm(words[ids] + positions[: len(ids)] + types[0], [HIDDEN_SIZE], *norm))
    return (states @ weights["classifier.weight"].T + weights["classifier.bias"]).softmax(1).detach().numpy()


def test_exported_checkpoint_matches_reference_bert(checkpoint, tmp_path):
    directory, weights = checkpoint
    export_token_classifier(str(directory), tmp_path / "models")
    _, tags = tag_lines(ModelSet(tmp_path / "models"), [CreditLine("AP"), CreditLine("By Roe Ann")])
    expected = run_reference_bert(weights, [2, 4, 6, 7, 5, 3])[[1, 2, 4]]
    actual = np.array(tags.probabilities)
    assert actual[:, [ORG_START, PERSON_START]] == pytest.approx(expected[:, [0, 3]], abs=1e-4)
    assert actual[:, OUTSIDE] == pytest.approx(expected[:, 1] + expected[:, 2], abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"model_type": "roberta"}, "Only BERT"), ({"id2label": {"0": "POSITIVE"}}, "no person label")],
)
def test_export_rejects_unsupported_model(checkpoint, tmp_path, change, message):
    config = checkpoint[0] / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        export_token_classifier(str(checkpoint[0]), tmp_path / "models")


def test_tokenizer_without_ner_model_raises_model_error(tmp_path):
    (tmp_path / TOKENIZER_FILE).write_bytes(get_default_models().find_file(TOKENIZER_FILE).read_bytes())
    with pytest.raises(ModelError, match="same directory"):
        tag_lines(ModelSet(tmp_path), [CreditLine("By Ann Roe")])


def test_small_bert_export_matches_pytorch(tmp_path):
    torch.manual_seed(0)
    model = SmallBert(10).eval()
    model.export_onnx(tmp_path / NER_FILE)
    tokens, positions = (
        torch.randint(FIRST_SUBWORD_ID, (1, 9, TOKENS_PER_WORD)),
        torch.tensor([[0, 1, 2, 3, 4, 1024, 1025, 1026, 1027.0]]),
    )
    (actual,) = ModelSet(tmp_path).run_model(NER_FILE, {"tokens": tokens.int().numpy(), "places": positions.numpy()})
    assert actual == pytest.approx(model(tokens, positions).softmax(-1).detach().numpy(), abs=0.02)


def test_expand_pattern_fills_every_pattern():
    for language in load_languages().values():
        generator = BylineGenerator(language, random.Random(0))
        for kind, patterns in language.patterns.items():
            for pattern in patterns:
                parts = generator.expand_pattern(pattern)
                roles = {part.role for part in parts}
                assert not any("{" in part.text or "¦" in part.text for part in parts), pattern
                assert kind not in ("by", "bio") or roles & {"person", "organization"}, pattern
                assert kind not in ("other", "noise") or "person" not in roles, pattern
