"""From a description to its network."""

from collections.abc import Callable

from wordferry.core.networks import AnyArchitecture
from wordferry.nn.blocks import Blocks
from wordferry.nn.network import Network
from wordferry.nn.reader import Encoder
from wordferry.nn.recurrent import Recurrent
from wordferry.nn.transformer import Transformer
from wordferry.nn.voice import VoiceNetwork
from wordferry.nn.whisper import Whisper

_NETWORKS: dict[str, Callable[..., Network]] = {
    "transformer": Transformer,
    "rnn": Recurrent,
    "encoder": Encoder,
    "blocks": Blocks,
    "whisper": Whisper,
    "voice": VoiceNetwork,
}


def build_network(shape: AnyArchitecture, dropout: float = 0.0) -> Network:
    return _NETWORKS[shape.network](shape, dropout)
