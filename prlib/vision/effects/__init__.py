"""Face effects and annotations, drawn in place on BGR images."""

from prlib.vision.effects.catalogue import ANONYMISING_EFFECTS, EFFECTS, Effect

__all__ = ["ANONYMISING_EFFECTS", "EFFECTS", "Effect"]
