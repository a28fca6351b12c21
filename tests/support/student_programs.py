"""Small programs such as students write, right and wrong. They use nothing from prlib."""

from dataclasses import dataclass

import numpy as np

BUGS_BY_RULE = {
    "perceptron": ["class_not_negated", "bias_missing", "bias_not_updated", "single_pass"],
    "batch": [
        "sum_not_reset",
        "class_not_negated",
        "bias_missing",
        "bias_not_updated",
        "single_pass",
    ],
    "lms": [
        "misclassified_only",
        "class_not_negated",
        "bias_missing",
        "bias_not_updated",
        "single_pass",
    ],
    "descent": [
        "sum_not_reset",
        "class_not_negated",
        "bias_missing",
        "bias_not_updated",
        "single_pass",
    ],
    "relaxation": ["class_not_negated", "bias_missing", "bias_not_updated", "single_pass"],
    "ho_kashyap": ["bias_missing", "bias_not_negated"],
}


@dataclass(frozen=True)
class Program:
    """A program's rule, bug and conventions. `start` is "zeros", "ones" or "random"."""

    rule: str
    bug: str | None = None
    step: float = 1.0
    margin: float = 0.0
    start: str = "zeros"
    bias_first: bool = False
    negated: bool = False
    strict: bool = False
    decays: bool = False
    epoch_count: int = 30

    def run(self, X, y):
        """Return the start and the weights after each update."""
        signs = np.where((y == y.max()) != self.negated, 1.0, -1.0)[:, None]
        ones = np.ones((len(X), 1))
        features = X if self.bug == "class_not_negated" else X * signs
        constants = ones if self.bug in ("class_not_negated", "bias_not_negated") else signs
        parts = [constants, features] if self.bias_first else [features, constants]
        Y = features if self.bug == "bias_missing" else np.hstack(parts)
        mask = np.ones(Y.shape[1])
        if self.bug == "bias_not_updated":
            mask[0 if self.bias_first else -1] = 0
        starts = {
            "zeros": 0,
            "ones": 1,
            "random": np.random.default_rng(len(X)).normal(size=len(mask)),
        }
        start = np.zeros(len(mask)) + starts[self.start]
        epochs = range(1 if self.bug == "single_pass" else self.epoch_count)
        return np.array([start, *getattr(self, f"_run_{self.rule}")(Y, start, mask, epochs)])

    def _is_wrong(self, scores):
        return scores < self.margin if self.strict else scores <= self.margin

    def _run_perceptron(self, Y, a, mask, epochs):
        for _ in epochs:
            for row in Y:
                if self._is_wrong(a @ row):
                    a = a + self.step * row * mask
                    yield a

    def _run_batch(self, Y, a, mask, epochs):
        total = 0
        for _ in epochs:
            is_wrong = self._is_wrong(Y @ a)
            if not is_wrong.any():
                return
            total = Y[is_wrong].sum(axis=0) + (total if self.bug == "sum_not_reset" else 0)
            a = a + self.step * total * mask
            yield a

    def _run_lms(self, Y, a, mask, epochs):
        update = 0
        for _ in epochs:
            for row in Y:
                if self.bug != "misclassified_only" or self._is_wrong(a @ row):
                    update += 1
                    rate = self.step / update if self.decays else self.step
                    a = a + rate * (1 - a @ row) * row * mask
                    yield a

    def _run_descent(self, Y, a, mask, epochs):
        gradient = 0
        for _ in epochs:
            gradient = Y.T @ (Y @ a - 1) + (gradient if self.bug == "sum_not_reset" else 0)
            a = a - self.step * gradient * mask
            yield a

    def _run_relaxation(self, Y, a, mask, epochs):
        for _ in epochs:
            for row in Y:
                if row.any() and self._is_wrong(a @ row):
                    a = a + self.step * (self.margin - a @ row) / (row @ row) * row * mask
                    yield a

    def _run_ho_kashyap(self, Y, a, mask, epochs):
        b = np.ones(len(Y))
        for _ in epochs:
            a = np.linalg.lstsq(Y, b)[0]
            yield a
            e = Y @ a - b
            b = b + self.step * (e + abs(e))


def generate_samples(rng):
    """Return random `X` and `y`: integers with many ties, decimals, or heights and weights."""
    count, feature_count = rng.integers(5, 20), rng.choice([2, 2, 3, 4])
    y = np.repeat([1, -1], count)
    X = rng.normal(0, 1.5, (2 * count, feature_count)) + y[:, None] * rng.uniform(0.3, 2)
    X += rng.normal(0, 1.5, feature_count)
    X = [X.round(), X.round(1), X, (X * 5 + 100).round(1)][rng.integers(4)]
    order = rng.permutation(len(y)) if rng.random() < 0.5 else np.arange(len(y))
    return X[order], y[order]


def generate_program(rng, X, rule, bug=None, *, is_usual=False):
    """Return a `Program` with random conventions. A usual one has a round start and step."""
    Y = np.column_stack([X, np.ones(len(X))])
    if rule in ("lms", "descent"):
        limit = 1 / (Y**2).sum(axis=1).max() if rule == "lms" else 1 / np.linalg.norm(Y, 2) ** 2
        step = 10 ** np.floor(np.log10(limit)) * rng.choice([1, 0.5, 0.2])
    else:
        steps = {"relaxation": [1.5, 1, 0.5], "ho_kashyap": [0.5, 0.9, 0.1]}
        step = rng.choice(steps.get(rule, [1, 1, 0.1, 0.5, 0.01]))
    if not is_usual and rng.random() < 0.25:
        step *= rng.uniform(0.5, 1)
    start = rng.choice(["zeros", "zeros", "ones"] + ["random"] * (not is_usual))
    return Program(
        rule,
        bug,
        step=float(f"{step:.12g}"),
        margin=rng.choice([1, 0.5] + [3] * (not is_usual)) if rule == "relaxation" else 0,
        start="zeros" if rule == "ho_kashyap" else start,
        bias_first=rng.random() < 0.5,
        negated=rng.random() < 0.5,
        strict=start != "zeros" and rng.random() < 0.5,
        decays=rule == "lms" and rng.random() < 0.3,
    )


def round_as_printed(weights, number_format):
    """Round `weights` with a format specification, or as "matlab" displays each row."""
    if number_format == "matlab":
        largest = np.abs(weights).max(axis=-1, keepdims=True)
        exponents = np.floor(np.log10(np.where(largest > 0, largest, 1)))
        scales = 10 ** np.where((exponents >= 3) | (exponents < -3), exponents, 0)
        return (weights / scales).round(4) * scales
    return np.vectorize(lambda value: float(format(value, number_format)))(weights)
