"""Message catalogues in English and Simplified Chinese.

A key has the form ``"<area>.<name>"``: ``"app.home.title"`` is the entry ``home.title`` of
``en/app.toml`` and ``zh/app.toml``. Entries are `str.format` templates.
"""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Any, Literal, Self

Language = Literal["en", "zh"]
LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}

# Chinese punctuation is full-width, so no space follows it.
_SENTENCE_SEPARATORS: dict[Language, str] = {"en": " ", "zh": ""}


class Message(str):
    """An English string that keeps its locale key, so that it can be translated later.

    Args:
        key: Locale key of the template.
        **values: Values of the template's placeholders. They may be `Message` objects.

    Attributes:
        key: The locale key.
        values: The placeholder values.
    """

    key: str
    values: dict[str, object]

    def __new__(cls, key: str, /, **values: object) -> Self:
        """Format the English template."""
        message = super().__new__(cls, translate("en", key, **values))
        message.key = key
        message.values = values
        return message

    def to(self, language: Language) -> str:
        """Return the message in `language`."""
        return translate(language, self.key, **self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, self.key, **self.values), ()


def translate(language: Language, key: str, /, **values: object) -> str:
    """Format a template of the message catalogue.

    Args:
        language: ``"en"`` or ``"zh"``.
        key: Locale key of the template.
        **values: Values of the placeholders. `Message` values are translated too.

    Returns:
        The formatted text.

    Raises:
        KeyError: The area has no such entry, or a placeholder has no value.
    """
    area, _, entry_name = key.partition(".")
    translated_values = {
        name: value.to(language) if isinstance(value, Message) else value
        for name, value in values.items()
    }
    return load_templates(language, area)[entry_name].format(**translated_values)


def join_sentences(sentences: Iterable[str], language: Language) -> str:
    """Join sentences into a paragraph with the separator of `language`.

    Args:
        sentences: `Message` objects, which are translated, or strings already in `language`.
        language: Language of the paragraph.

    Returns:
        The paragraph.
    """
    return _SENTENCE_SEPARATORS[language].join(
        sentence.to(language) if isinstance(sentence, Message) else sentence
        for sentence in sentences
    )


@cache
def load_templates(language: Language, area: str) -> dict[str, str]:
    """Load one catalogue file.

    Args:
        language: Language of the catalogue.
        area: Stem of the TOML file, which is the first component of its keys.

    Returns:
        The templates by dotted entry name, without the area. The result is cached and must not
        be modified.
    """
    catalogue_path = files(__name__) / language / f"{area}.toml"
    table = tomllib.loads(catalogue_path.read_text(encoding="utf-8"))
    return dict(_flatten_table(table))


def _flatten_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten_table(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
