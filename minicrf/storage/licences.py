"""What a model may be used for. That follows from the corpora and the encoder that it has learnt from."""

from minicrf.corpora import licence_of
from minicrf.model.model import Model
from minicrf.training.pretrained import REPOSITORIES


def licences(model: Model) -> list[str]:
    """The licence of each of the model's corpora, and that of its pretrained encoder."""
    found = [licence_of(name) for name in model.corpora]
    if encoder := model.config.pretrained:
        found.append(
            f"Apache-2.0, from {encoder}" if encoder in REPOSITORIES.values() else f"that of {encoder}"
        )
    return found


def is_open(model: Model) -> bool:
    """Whether it has learnt from no corpus that forbids commercial use."""
    return not any("non-commercial" in licence for licence in licences(model))
