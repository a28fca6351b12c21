"""The position of a boosting round in a trained cascade, as 1-based stage and round numbers."""

from prlib.vision.training.records import TrainedCascade


def list_round_numbers(cascade: TrainedCascade) -> list[tuple[int, int]]:
    """Return the stage and round number of every round, in the order of training."""
    return [
        (stage_number, round_number)
        for stage_number, record in enumerate(cascade.stage_records, 1)
        for round_number in range(1, len(record.rounds) + 1)
    ]


def clamp_round_numbers(cascade: TrainedCascade, numbers: tuple[int, int]) -> tuple[int, int]:
    """Return the nearest stage and round numbers that `cascade` has."""
    stage_number = min(numbers[0], len(cascade.stage_records))
    return stage_number, min(numbers[1], len(cascade.stage_records[stage_number - 1].rounds))
