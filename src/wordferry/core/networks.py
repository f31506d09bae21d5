"""The kinds of network, told apart by the setting `model.network`."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, SerializeAsAny

from wordferry.core.architecture import Architecture
from wordferry.core.readers import BlockArchitecture, EncoderArchitecture
from wordferry.core.recurrent import RecurrentArchitecture
from wordferry.core.speech import VoiceArchitecture, WhisperArchitecture
from wordferry.core.tables import DocumentShape, LinearShape, TopicShape, VectorShape

_Neural = Architecture | RecurrentArchitecture | EncoderArchitecture | BlockArchitecture
_Speech = WhisperArchitecture | VoiceArchitecture
_Kind = _Neural | _Speech | LinearShape | VectorShape | DocumentShape | TopicShape
NETWORKS: dict[str, type[_Kind]] = {kind.model_fields["network"].default: kind for kind in get_args(_Kind)}


def _of_its_kind(values: Any) -> Any:
    """Validated as one kind alone, so that an error speaks of that kind."""
    if not isinstance(values, dict):
        return values
    if (name := str(values.get("network", "transformer"))) not in NETWORKS:
        raise ValueError(f"network must be one of {', '.join(NETWORKS)}, not {name!r}")
    if foreign := [key for key in values if key not in NETWORKS[name].model_fields]:
        raise ValueError(f"{foreign[0]} is no setting of model.network = {name}")
    return NETWORKS[name].model_validate(values)


AnyArchitecture = Annotated[SerializeAsAny[_Kind], BeforeValidator(_of_its_kind)]
