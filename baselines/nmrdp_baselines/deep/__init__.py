"""Deep baselines, and the scoring of any Stable-Baselines3 model. Only this package imports torch."""

from nmrdp_baselines.experiment.catalog import require_deep

require_deep(__name__)

from nmrdp_baselines.deep.callback import RegretCallback  # noqa: E402
from nmrdp_baselines.deep.scoring import Score, score_model  # noqa: E402

__all__ = ["RegretCallback", "Score", "score_model"]
