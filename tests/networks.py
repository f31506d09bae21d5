"""Small networks with random weights, for tests that compare two forms of one computation."""

import numpy as np
import torch

from wordferry.core.architecture import Architecture
from wordferry.core.settings import TrainingSettings
from wordferry.nn.transformer import Transformer
from wordferry.tasks.learning.objective import NextTokenObjective
from wordferry.training.examples import TokenPairs

SMALL = {"vocabulary": 150, "width": 64, "heads": 2, "feed_forward": 96, "encoder_layers": 2, "max_length": 40}
SHAPES = {
    "default": {},
    "odd sizes": {"vocabulary": 131, "width": 30, "heads": 3, "feed_forward": 50},
    "wide heads": {"width": 160, "heads": 2},
    "like T5": {
        **{"positions": "relative", "relative_buckets": 8, "relative_distance": 20, "norm_gains": True},
        **{"scale_embedding": False, "scale_attention": False, "scale_output": True, "head_width": 8},
    },
    "gated": {"activation": "gelu_tanh", "gated": True, "tied_output": False, "feed_forward": 50},
    "like Marian": {
        **{"positions": "table", "norm": "layer", "norm_position": "post", "norm_gains": True, "biases": True},
        **{"activation": "silu", "embedding_norm": False, "width": 40},
    },
    "like the paper": {"positions": "sinusoid", "norm": "layer", "norm_position": "post", "embedding_norm": False},
    "like BART": {"positions": "table", "norm": "layer", "norm_position": "post", "activation": "gelu"},
    "banded": {"band": 5, "positions": "relative"},
}
LANGUAGE_MODELS = {
    "banded alone": {"encoder_layers": 0, "band": 6},
    "like GPT-2": {"encoder_layers": 0, "positions": "table", "norm": "layer", "norm_gains": True, "biases": True},
    "like Llama": {
        **{"encoder_layers": 0, "heads": 4, "heads_per_key": 2, "feed_forward": 128, "norm_gains": True},
        **{"gated": True, "activation": "silu", "tied_output": False, "rotary_stretch": (4, 8, 30)},
    },
}


class Arrays(dict):
    """Weights in memory."""

    cached = None

    def rows(self, name, part):
        return self[name][part]


def random_network(name="default", **changes):
    """No weight is left at zero or one, where a mistake in its use would not show."""
    torch.manual_seed(0)
    network = Transformer(Architecture(**SMALL | (SHAPES | LANGUAGE_MODELS)[name] | changes))
    with torch.no_grad():
        for weight in [*network.parameters(), network.output_bias]:
            weight += torch.randn_like(weight) * (0.5 * weight.shape[1] ** -0.5 if weight.ndim == 2 else 0.2)
    network.is_output[::7] = False
    return network.eval()


def weights_of(network):
    return Arrays({name: weight.numpy() for name, weight in network.state_dict().items()})


def random_sentences(lengths, seed=0):
    random = np.random.default_rng(seed)
    return [random.integers(4, 130, length).tolist() for length in lengths]


def loss_of(network, pairs):
    """The training loss of all the pairs as one batch."""
    size = network.shape.vocabulary
    objective = NextTokenObjective(network, TokenPairs([pairs], size), [1], [], TrainingSettings(), size)
    return lambda: objective.loss(list(range(len(pairs))), slice(None), np.random.default_rng(0), 0.0)
