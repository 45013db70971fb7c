"""Training of gradient-boosted tree rankers, and their export to ONNX."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper

# Rankers train on a few thousand pages. Small trees with column subsampling generalized best to unseen sites.
DEFAULT_SETTINGS: dict[str, Any] = {
    "objective": "binary",
    "num_iterations": 200,
    "learning_rate": 0.06,
    "num_leaves": 20,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.4,
    "lambda_l2": 3.0,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


def fit_trees(
    rows: NDArray[Any], labels: NDArray[Any], *, seed: int, weights: NDArray[Any] | None = None, **settings: Any
) -> lightgbm.Booster:
    """Train and return a binary classifier. `settings` are LightGBM parameters that override DEFAULT_SETTINGS."""
    dataset = lightgbm.Dataset(np.asarray(rows, np.float32), labels, weight=weights)
    return lightgbm.train({**DEFAULT_SETTINGS, "seed": seed, **settings}, dataset)


def save_trees(booster: lightgbm.Booster, path: Path, *, scale: float = 1.0, shift: float = 0.0) -> None:
    """Write `booster` to `path` as an ONNX model that outputs the calibrated value `scale * logit + shift`."""
    node_attributes: dict[str, list[Any]] = defaultdict(list)
    for tree_id, tree_info in enumerate(booster.dump_model()["tree_info"]):
        nodes = [tree_info["tree_structure"]]
        for node_id, node in enumerate(nodes):
            is_leaf = "leaf_value" in node
            row = {
                "nodes_treeids": tree_id,
                "nodes_nodeids": node_id,
                "nodes_modes": "LEAF" if is_leaf else "BRANCH_LEQ",
                "nodes_featureids": node.get("split_feature", 0),
                "nodes_values": float(node.get("threshold", 0)),
                "nodes_truenodeids": 0 if is_leaf else len(nodes),
                "nodes_falsenodeids": 0 if is_leaf else len(nodes) + 1,
            }
            if is_leaf:
                weight = float(node["leaf_value"] * scale)
                row |= {"target_treeids": tree_id, "target_nodeids": node_id, "target_ids": 0, "target_weights": weight}
            else:
                nodes += [node["left_child"], node["right_child"]]
            for name, value in row.items():
                node_attributes[name].append(value)
    attributes: dict[str, Any] = {"n_targets": 1, "base_values": [float(shift)], **node_attributes}
    graph = helper.make_graph(
        [helper.make_node("TreeEnsembleRegressor", ["features"], ["logit"], domain="ai.onnx.ml", **attributes)],
        path.stem,
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, booster.num_feature()])],
        [helper.make_tensor_value_info("logit", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
