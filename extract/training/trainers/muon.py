"""The Muon optimizer (Jordan et al., 2024) in float32.

`torch.optim.Muon` computes in bfloat16, which takes 40% of the training time on a CPU without bfloat16 instructions.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
# The coefficients of the quintic Newton-Schulz iteration, and its step count.
_COEFFICIENTS, _STEP_COUNT = (3.4445, -4.7750, 2.0315), 4
# Times the square root of a matrix's longer side, this gives its update the root mean square of an AdamW update.
_UPDATE_SCALE = 0.2


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with an orthogonalized update and decoupled weight decay, for weight matrices."""

    def __init__(self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonalize_matrix(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * _UPDATE_SCALE * max(matrix.shape) ** 0.5)


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Return `matrix` with its singular values moved close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize_matrix(matrix.T).T
    linear, cubic, quintic = _COEFFICIENTS
    matrix = matrix / matrix.square().sum().sqrt().clamp(min=1e-7)
    for _ in range(_STEP_COUNT):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
