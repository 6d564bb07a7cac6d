"""The setting `optimizer`, for a torch module. This needs the `train` extra."""

import torch
from torch import nn

from smackdown_agents.one_hot_features import OUTPUTS
from smackdown_env.errors import SmackdownError

_DECAY = 0.02


def optimizers_for(name: str, module: nn.Module) -> dict[str, torch.optim.Optimizer]:
    """Between them they have every weight that learns, and one learning rate suits them all.

    Muon (Jordan and others, 2024) makes each step of a matrix orthogonal, which suits only the
    hidden layers. AdamW has the biases, the norms, the embeddings and the last layer.
    """
    weights = [it for it in module.parameters() if it.requires_grad]
    if name == "adam":
        return {"adam": torch.optim.Adam(weights)}
    embeddings = {it.weight for it in module.modules() if isinstance(it, nn.Embedding)}
    hidden = {it for it in weights if it.ndim == 2 and min(it.shape) > OUTPUTS} - embeddings
    if not hidden:
        raise SmackdownError("optimizer=muon needs a network with a hidden layer's matrix")
    matrices = [it for it in weights if it in hidden]
    others = [it for it in weights if it not in hidden]
    return {
        "adam": torch.optim.AdamW([{"params": others}], weight_decay=0),
        "muon": torch.optim.Muon(
            matrices, momentum=0.9, weight_decay=_DECAY, adjust_lr_fn="match_rms_adamw"
        ),
    }
