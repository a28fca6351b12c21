"""The result of a check, and the sentences that describe a replay."""

from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np

from prlib.linear.criteria import compute_weight_margins
from prlib.linear.features import augment_features
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.calculation import UpdateCalculation, format_numbers
from prlib.linear.program_check.hypotheses import TIES_UPDATE, Bug, CheckProblem
from prlib.linear.program_check.printout import Layout
from prlib.linear.program_check.replay import Replay
from prlib.locales import Message

_STEP_KEYS = {
    kernel.CONSTANT: "step",
    kernel.PER_UPDATE: "step_per_update",
    kernel.PER_EPOCH: "step_per_epoch",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class TraceCheck:
    """The result of `prlib.linear.check_trace`.

    Attributes:
        matches: Whether the weights follow the rule under some usual convention.
        rule_name: The rule that they were compared with.
        messages: The sentences of the verdict, in English. ``message.to("zh")`` translates one.
        weights: The program's weights with the estimators' order and sign, shape
            (n_updates + 1, n_discriminants, n_terms + 1). A single row for final weights alone.
        first_mismatch_update: The 1-based update at which the weights leave the rule. None if they
            match, or if they are final weights that no replay gives.
        bugs: Each bug whose replay gives the weights. More than one means that these samples
            cannot tell them apart.
        step: The program's step, if it is known.
        reference_weights: The correct rule's weights under the program's conventions, laid out as
            `weights`, or None if those are unknown.
        calculations: The rule's and the program's calculation of the first differing update.
    """

    matches: bool
    rule_name: str
    messages: tuple[Message, ...]
    weights: np.ndarray
    first_mismatch_update: int | None = None
    bugs: tuple[Bug, ...] = ()
    step: float | None = None
    reference_weights: np.ndarray | None = None
    calculations: tuple[Message, ...] = ()

    @property
    def bug(self) -> Bug | None:
        """The most likely of `bugs`, or None."""
        return self.bugs[0] if self.bugs else None

    @property
    def diagnosis(self) -> Message:
        """`messages` as one string."""
        return _join_messages("sentences", list(self.messages))

    def __repr__(self) -> str:
        return f"TraceCheck(matches={self.matches}, diagnosis={str(self.diagnosis)!r})"


def create_message(name: str, **values: object) -> Message:
    """Create the message ``linear.check.<name>``."""
    return Message(f"linear.check.{name}", **values)


def describe_bugs(bugs: tuple[Bug, ...]) -> list[Message]:
    """Name the first of `bugs`, and the others as alternatives."""
    return [
        create_message("other_bug" if index else "bug", cause=Message(f"linear.bug.{bug}"))
        for index, bug in enumerate(bugs)
    ]


def describe_hidden_bugs(bugs: tuple[Bug, ...]) -> list[Message]:
    """Name the first of `bugs`, which give the same weights as the correct rule."""
    return [create_message("hidden_bug", cause=Message(f"linear.bug.{bug}")) for bug in bugs[:1]]


def describe_conventions(
    layout: Layout, replay: Replay | None = None, *, is_rounded: bool = False
) -> list[Message]:
    """Return a sentence with the conventions that differ from prlib's, or none if none does."""
    conventions: dict[str, dict[str, object] | None] = {
        "bias_first": {} if layout.is_bias_first else None,
        "negated": {} if layout.is_negated else None,
    }
    if replay is not None:
        hypothesis = replay.hypothesis
        model = hypothesis.model
        start = replay.weights[0]
        if len(replay.weights) > 1 and (replay.step != 1 or model.kind != kernel.ADDITIVE):
            conventions[_STEP_KEYS[hypothesis.schedule]] = {"step": replay.step}
        if hypothesis.margin:
            conventions["margin"] = {"margin": hypothesis.margin}
        if replay.observation.first_update and model.kind != kernel.HO_KASHYAP:
            conventions["unknown_start"] = {}
        elif start.any() and model.kind != kernel.HO_KASHYAP:
            conventions["start"] = {"weights": format_numbers(layout.from_standard(start))}
        has_other_ties = hypothesis.tie_mask != TIES_UPDATE or (
            replay.has_borderline_decision and not is_rounded
        )
        flags = {
            "ties": has_other_ties and model.kind != kernel.RELAXATION,
            "class_order": hypothesis.order != "given",
            "restarts": hypothesis.restarts,
            "prints_epochs": hypothesis.prints_epochs,
        }
        conventions |= {name: {} for name, is_set in flags.items() if is_set}
    if is_rounded:
        conventions["rounded"] = {}
    items = [
        Message(f"linear.convention.{name}", **values)
        for name, values in conventions.items()
        if values is not None
    ]
    return [create_message("conventions", items=_join_messages("items", items))] if items else []


def describe_calculations(
    problem: CheckProblem, reference: Replay, before: np.ndarray, after: np.ndarray | None
) -> tuple[Message, ...]:
    """Show the first update of `reference` beyond its observation, and the program's.

    Args:
        problem: The samples.
        reference: A replay of the correct rule whose observation ends before the update.
        before: The program's weights before the update, in the standard layout.
        after: Its weights after the update, or None if it has stopped.
    """
    hypothesis = reference.hypothesis
    model, layout = hypothesis.model, hypothesis.layout
    row = len(reference.observation.rows)
    rule_change = np.zeros_like(before)
    if reference.continues:
        rule_change = reference.weights[row] - reference.weights[row - 1]
    program_change = np.zeros_like(before) if after is None else after - before
    discriminant = int(np.abs(program_change - rule_change).max(axis=1).argmax())

    def calculate(change: np.ndarray, *factors: float) -> str:
        direction = layout.from_standard(change[discriminant] / prod(factors))
        start = layout.from_standard(before[discriminant])
        return str(UpdateCalculation(start, factors, direction))

    step = reference.step
    if not reference.continues:
        rule_line = create_message("rule_stops")
    else:
        epoch, position, sample_count = reference.update_log[row].tolist()
        update = row + reference.observation.first_update
        step /= {kernel.PER_UPDATE: update, kernel.PER_EPOCH: epoch}.get(hypothesis.schedule, 1)
        if model.is_batch:
            equation = calculate(rule_change, step)
            rule_line = create_message("rule_batch", count=sample_count, equation=equation)
        else:
            index = int(problem.get_sample_order(hypothesis.order)[position])
            Z, labels = problem.Z[index : index + 1], problem.labels[index : index + 1]
            y = augment_features(Z)[0] * (2 * labels[0] - 1 if len(before) == 1 else 1)
            residual = float(rule_change[discriminant] @ y / (y @ y) / step)
            has_residual = model.kind != kernel.ADDITIVE and residual != 0
            rule_line = create_message(
                "rule_sample",
                number=index + 1,
                margin=format_numbers(compute_weight_margins(before, Z, labels), 4)[1:-1],
                equation=calculate(rule_change, step, *[residual] * has_residual),
            )
    if after is None:
        return rule_line, create_message("program_stops")
    return rule_line, create_message("program_update", equation=calculate(program_change, step))


def _join_messages(template_name: str, messages: list[Message]) -> Message:
    return reduce(
        lambda first, second: create_message(template_name, first=first, second=second), messages
    )
