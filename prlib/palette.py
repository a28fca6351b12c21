"""Categorical colours and Vega-Lite marker shapes, legible on light and dark backgrounds."""

COLOURS = (
    "#2f7ed8",
    "#e8702a",
    "#1fa187",
    "#b65fcf",
    "#d4a017",
    "#e0527d",
    "#56b4e9",
    "#8a9a2b",
    "#8d6e63",
    "#7f8c9b",
)
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross")
