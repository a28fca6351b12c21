"""The preview of an uploaded table: its first rows, and the role of each column."""

from html import escape
from typing import NamedTuple

from prlib.datasets import PointSet
from prlib.datasets.points.column import Column
from prlib.datasets.points.label_source import LabelSource, list_layouts
from prlib.datasets.points.loader import PointLoader
from prlib.datasets.points.options import ClassLayout, ColumnKey
from prlib.datasets.points.reading import Reading
from prlib.datasets.points.table import Table
from prlib.locales import Language, translate

_MAX_TABLE_COUNT = 5
_MAX_COLUMN_COUNT = 100
_MAX_CELL_CHARACTERS = 24


class ColumnPreview(NamedTuple):
    """One column of a table.

    Attributes:
        key: Identifies the column in the reader's options.
        title: Its number and its header.
        cells: Its first cells.
        role: "label", "feature", "unused", or "undecided" while a question is open.
        feature_index: For a feature, its column in the point set.
    """

    key: ColumnKey
    title: str
    cells: list[str]
    role: str
    feature_index: int | None


class TablePreview(NamedTuple):
    """What the page shows of a table, and the choices that it offers.

    Attributes:
        name: The file, sheet or variable.
        row_count: The number of data rows.
        columns: The columns that are not empty.
        label_source: The option that selects the current labels, as (name, value), if known.
        layouts: The layouts that the table allows.
        header_row: The header's row number, or 0.
        is_transposed: Whether the points are the file's columns.
    """

    name: str
    row_count: int
    columns: list[ColumnPreview]
    label_source: tuple[str, ColumnKey] | None
    layouts: list[ClassLayout]
    header_row: int
    is_transposed: bool


def create_previews(loader: PointLoader, points: PointSet | None) -> list[TablePreview]:
    """Describe the first tables of a loader that has run, as far as it got."""
    row_count = 4 if len(loader.tables) == 1 else 2
    previews = []
    for index, table in enumerate(loader.tables[:_MAX_TABLE_COUNT]):
        source = (loader.label_sources[index] or "one_class") if loader.label_sources else None
        reading = loader.readings[index] if loader.readings else None
        previews.append(_create_preview(table, source, reading, points, row_count))
    return previews


def format_preview(preview: TablePreview, language: Language) -> str:
    """Return `preview` as an HTML table."""
    half_count = _MAX_COLUMN_COUNT // 2
    columns = preview.columns[:half_count] + preview.columns[half_count:][-half_count:]
    roles = [column.role for column in columns]

    def format_row(tag: str, texts: list[str]) -> str:
        cells = (
            f'<{tag} data-role="{role}">{escape(text)}</{tag}>'
            for role, text in zip(roles, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    caption = translate(
        language,
        "points.page.preview",
        name=preview.name,
        row_count=preview.row_count,
        column_count=len(preview.columns),
    )
    head = format_row("th", [translate(language, f"points.role.{role}") for role in roles])
    head += format_row("th", [column.title for column in columns])
    rows = zip(*(column.cells for column in columns), strict=True)
    body = "".join(format_row("td", list(row)) for row in rows)
    return (
        f'<figure class="point-preview"><figcaption>{escape(caption)}</figcaption>'
        f'<div tabindex="0"><table><thead>{head}</thead><tbody>{body}</tbody></table>'
        "</div></figure>"
    )


def _create_preview(
    table: Table,
    source: LabelSource | None,
    reading: Reading | None,
    points: PointSet | None,
    row_count: int,
) -> TablePreview:
    groups = reading.groups if reading else []
    sources = [source, *(group.label for group in groups)]
    labels = [label for label in sources if isinstance(label, Column)]
    feature_indices: dict[Column, int] = {}
    for features, _ in groups:
        names = [column.name for column in features]
        # Several files may have the same features in different orders.
        is_aligned = points is not None and sorted(set(names)) == sorted(points.features)
        order = (
            {name: index for index, name in enumerate(points.features)}
            if points and is_aligned
            else {}
        )
        feature_indices |= {
            column: order.get(column.name, index) for index, column in enumerate(features)
        }
    roles = dict.fromkeys(feature_indices, "feature") | dict.fromkeys(labels, "label")
    rows = range(min(row_count, len(table.body)))
    columns = [
        ColumnPreview(
            table.get_key(column),
            _format_title(column),
            [table.body.get_text(row, column.index)[:_MAX_CELL_CHARACTERS] for row in rows],
            roles.get(column, "unused" if reading else "undecided"),
            feature_indices.get(column),
        )
        for column in table.columns
    ]
    label_source: tuple[str, ColumnKey] | None = None
    if source is not None:
        label_source = (
            ("label_column", table.get_key(source))
            if isinstance(source, Column)
            else ("layout", source)
        )
    return TablePreview(
        table.name,
        len(table.body),
        columns,
        label_source,
        list_layouts(table),
        table.header_row,
        table.body.is_transposed,
    )


def _format_title(column: Column) -> str:
    number = column.index + 1
    return f"{number}. {column.name[:_MAX_CELL_CHARACTERS]}" if column.name else f"#{number}"
