"""The interface of a learning rule."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from prlib.linear.features import expand_features
from prlib.linear.problem import TrainingConfig, TrainingProblem, TrainingResult
from prlib.linear.trace import Trace
from prlib.linear.update_details import UpdateDetails

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

type Criterion = Literal["perceptron", "squared_error", "relaxation", "fisher", "hinge", "log_loss"]
type UpdateNote = Literal[
    "margin_violation", "sample_margin", "batch_size", "max_residual", "pocket_update"
]

_STABLE_STEP_FRACTION = 0.9


class LearningRule(ABC):
    """A stateless description of one learning rule: its algorithm and its presentation.

    The estimators, the page and the report read everything that is specific to a rule from here.
    To add a rule, subclass this class in a new module and list an instance in
    `prlib.linear.catalogue`. The locale files hold its texts: ``linear.rules.<name>``,
    ``linear.name.<name>`` and ``linear.method.<name>``.

    Attributes:
        name: The identifier in experiment files, URLs and locale keys.
        criterion: The function that the rule optimises.
        converges_to_least_squares: Whether the goal is the minimum of ``‖Ya − 1‖²``, as opposed to
            any weights that separate the classes.
        is_closed_form: Whether the rule computes its solution without updates to display.
        adapts_targets: Whether the rule changes the targets ``b``. It then records its criterion
            in `Trace.statistics`, because the weights alone do not determine it.
        is_affine_invariant: Whether whitening leaves the discriminants unchanged. Such a rule is
            always trained on whitened features, for accuracy, and displayed in input units.
        has_automatic_step: Whether a step of None selects a stable step on whitened features.
        max_step: The exclusive upper bound of the step, if there is one.
        requires_margin: Whether the margin must be positive.
        setting_fields: The fields of `LinearSettings` that affect the rule, other than `degree`.
        step_field: The field of `LinearSettings` that holds the step, if the rule has one.
        non_separable_message_key: The locale key that explains how the rule behaves on
            non-separable data. Unused if `converges_to_least_squares`.
        update_formula: The update equation as plain text, for the playback.
        update_template: `update_formula` with placeholders for the playback columns.
        update_notes: The annotations that the playback shows under an update, in order.
        highlights_all_violations: Whether an update is caused by all samples with
            ``a·y ≤ margin``, as opposed to the one sample in the trace.
        updates_competing_class: Whether a multiclass update also subtracts the sample from the
            discriminant of the competing class.
        estimator_name: The class in `prlib.linear` that generated code instantiates.
        estimator_arguments: Source code of the arguments that select this rule in that class.
        estimator_defaults: The configuration of that class when no other argument is passed.
    """

    name: ClassVar[str]
    criterion: ClassVar[Criterion]
    converges_to_least_squares: ClassVar[bool] = False
    is_closed_form: ClassVar[bool] = False
    adapts_targets: ClassVar[bool] = False
    is_affine_invariant: ClassVar[bool] = False

    has_automatic_step: ClassVar[bool] = False
    max_step: ClassVar[float | None] = None
    requires_margin: ClassVar[bool] = False
    setting_fields: ClassVar[tuple[str, ...]] = ()
    step_field: ClassVar[str | None] = None

    non_separable_message_key: ClassVar[str] = "linear.diagnosis.never_converges"
    update_formula: ClassVar[str]
    update_template: ClassVar[str] = "{weights_before} + {step} × {direction} = {weights_after}"
    update_notes: ClassVar[tuple[UpdateNote, ...]] = ()
    highlights_all_violations: ClassVar[bool] = False
    updates_competing_class: ClassVar[bool] = False

    estimator_name: ClassVar[str]
    estimator_arguments: ClassVar[tuple[str, ...]] = ()
    estimator_defaults: ClassVar[TrainingConfig] = TrainingConfig()

    @abstractmethod
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        """Select the settings that affect this rule.

        A run is reused while its configuration is unchanged, so all other fields must keep their
        default values.

        Args:
            settings: The settings of the experiment.
            X: The training samples, shape (n_samples, n_features), which determine a stable step.
        """

    @abstractmethod
    def train(self, problem: TrainingProblem) -> TrainingResult:
        """Train the discriminants. Callers use `prlib.linear.training.train_rule`."""

    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        """Compute the values that `update_template` and `update_notes` display.

        Args:
            details: The operands of the displayed updates.
            result: The result of the run.

        Returns:
            Arrays by column name, each with one scalar or one weight vector per update.
        """
        if self.is_closed_form:
            return {"weights_after": result.basis.to_input_weights(details.last_discriminant)}
        return {
            "weights_before": details.weights_before,
            "step": details.steps,
            "direction": details.directions,
            "weights_after": details.weights_after,
        }

    def uses_whitening(self, config: TrainingConfig) -> bool:
        """Return whether the rule trains on whitened features under `config`."""
        is_step_automatic = self.has_automatic_step and config.step is None
        return config.rescale or is_step_automatic or self.is_affine_invariant

    def compute_stability_limit(self, Z: np.ndarray) -> float:
        """Compute a bound below which every step is stable on features `Z`.

        Returns:
            The bound, or 0 if the rule has none or its computation overflows.
        """
        return 0.0

    def select_stable_step(self, Z: np.ndarray) -> float | None:
        """Select a stable step for the textbook rule on features `Z`: 1, 2 or 5 times 10ⁿ.

        Returns:
            The step, or None if the rule has no automatic step or the features overflow.
        """
        if not self.has_automatic_step or not np.isfinite(np.vdot(Z, Z)):
            return None
        mantissa, exponent = f"{self._compute_efficient_step(Z):e}".split("e")
        digit = max(digit for digit in (1, 2, 5) if digit <= float(mantissa))
        return float(f"{digit}e{exponent}")

    def _compute_efficient_step(self, Z: np.ndarray) -> float:
        """Compute the step that `select_stable_step` rounds down."""
        return _STABLE_STEP_FRACTION * self.compute_stability_limit(Z)

    def resolve_step(self, settings: LinearSettings, X: np.ndarray) -> float | None:
        """Return the step in `settings`, or else a stable one for samples `X`.

        Returns:
            The step, or None if training is to select one on whitened features.
        """
        step: float | None = getattr(settings, str(self.step_field))
        if step is not None or settings.rescale or settings.rescale_automatic or not X.size:
            return step
        with np.errstate(all="ignore"):
            return self.select_stable_step(expand_features(X, settings.degree))

    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        """Return increasing steps to compare on features `Z`. Empty for a rule without a step."""
        return []

    def get_output_updates(self, trace: Trace, updates: np.ndarray) -> np.ndarray:
        """Return the update whose weights the rule outputs if it stops after each of `updates`."""
        return updates


def scale_steps(stability_limit: float, factors: tuple[float, ...]) -> list[float]:
    """Multiply a stability limit by each factor, rounding to two significant digits.

    Args:
        stability_limit: The result of `LearningRule.compute_stability_limit`.
        factors: The multipliers.

    Returns:
        One step per factor, or an empty list if `stability_limit` is 0.
    """
    if stability_limit == 0:
        return []
    return [float(f"{factor * stability_limit:.2g}") for factor in factors]
