"""The log of what a loader skipped, repaired or inferred."""

from dataclasses import dataclass, field
from enum import StrEnum

from prlib.locales import Message

_MAX_LISTED_NAMES = 40


class LogTopic(StrEnum):
    """Why a name is listed in the log. Each value is a key in the table ``files.listed``."""

    CORRUPT = "corrupt"
    TOO_LARGE = "too_large"
    NO_FACE = "no_face"
    UNASSIGNED = "unassigned"
    DUPLICATE = "duplicate"
    EXCLUDED = "excluded"
    BURST = "burst"
    SINGLE_BURST = "single_burst"
    LEAKED = "leaked"
    UNRELATED = "unrelated"
    HIDDEN = "hidden"
    EMPTY_DIRECTORY = "empty_directory"
    REPAIRED = "repaired"
    RESIZED = "resized"
    DOWNSCALED = "downscaled"
    MULTI_FRAME = "multi_frame"
    SINGLE_IMAGE = "single_image"
    UNUSED = "unused"
    SKIPPED_ROW = "skipped_row"
    SKIPPED_COLUMN = "skipped_column"


_DATA_LOSS_TOPICS = (LogTopic.CORRUPT, LogTopic.TOO_LARGE, LogTopic.NO_FACE, LogTopic.UNASSIGNED)


@dataclass
class LoadLog:
    """Collects the `notes` of a face set or a point set while it is loaded.

    Attributes:
        messages: Messages about the set as a whole, without repeats.
        names_by_topic: Names of the files, variables, rows or columns under each topic.
    """

    messages: list[Message] = field(default_factory=list)
    names_by_topic: dict[LogTopic, list[str]] = field(default_factory=dict)

    def add_message(self, message: Message) -> None:
        """Append `message`, unless it is already in the log."""
        if message not in self.messages:
            self.messages.append(message)

    def add_names(self, topic: LogTopic, *names: str) -> None:
        """List `names` under `topic`. With no names, the log does not change."""
        if names:
            self.names_by_topic.setdefault(topic, []).extend(names)

    def format_notes(self) -> tuple[Message, ...]:
        """Return one message per topic, with data loss first, followed by `messages`."""
        topics = sorted(self.names_by_topic, key=lambda topic: topic not in _DATA_LOSS_TOPICS)
        topic_notes = [_format_topic(topic, self.names_by_topic[topic]) for topic in topics]
        return (*topic_notes, *self.messages)


def _format_topic(topic: LogTopic, names: list[str]) -> Message:
    listed_names = ", ".join(names[:_MAX_LISTED_NAMES])
    if len(names) > _MAX_LISTED_NAMES:
        listed_names += ", …"
    return Message(f"files.listed.{topic}", count=len(names), names=listed_names)
