"""A clock that tests advance explicitly."""


class FakeClock:
    """A replacement for `time.monotonic` that returns the attribute `seconds`."""

    def __init__(self):
        self.seconds = 1000.0

    def __call__(self):
        return self.seconds

    def advance(self, seconds):
        self.seconds += seconds
