import assert from "node:assert/strict";
import { test } from "node:test";
import { ContourGrid } from "../../../pages/_ui/linear/frontend/contour_grid.js";
import { Viewport } from "../../../pages/_ui/linear/frontend/viewport.js";
import { assertAllClose, makeViewport } from "./support.js";

/** Return the contour's segments as pairs of pixels. */
function traceSegments(grid, values, level = 0) {
  const segments = [];
  const path = {
    moveTo: (x, y) => segments.push([[x, y]]),
    lineTo: (x, y) => segments.at(-1).push([x, y]),
  };
  grid.traceContour(path, values, level);
  return segments;
}

function traceFunction(evaluate, level) {
  const grid = new ContourGrid(makeViewport());
  return traceSegments(
    grid,
    grid.nodes.map(([x, y]) => evaluate(x, y)),
    level,
  );
}

function computeTotalLength(segments) {
  const lengths = segments.map(([start, end]) => Math.hypot(end[0] - start[0], end[1] - start[1]));
  return lengths.reduce((total, length) => total + length, 0);
}

test("the grid covers the canvas", () => {
  const grid = new ContourGrid(makeViewport());
  assert.deepEqual([grid.columnCount, grid.rowCount], [41, 21]);
  assertAllClose(
    [grid.nodes[0], grid.nodes.at(-1)],
    [
      [-10, 5],
      [10, -5],
    ],
  );
});

test("the contour of a linear function is exact and spans the canvas", () => {
  const segments = traceFunction((x, y) => y - x / 4, 0.3);
  const viewport = makeViewport();
  for (const pixel of segments.flat()) {
    const [x, y] = viewport.toData(pixel);
    assertAllClose(y - x / 4, 0.3);
  }
  assertAllClose(computeTotalLength(segments), Math.hypot(200, 50));
});

test("a vertical contour does not wrap around from the last column to the first", () => {
  const segments = traceFunction((x) => x, 1.2);
  for (const [left] of segments.flat()) assertAllClose(left, 112);
  assertAllClose(computeTotalLength(segments), 100);
});

test("the contour of x² + y² is a circle", () => {
  const segments = traceFunction((x, y) => x * x + y * y, 4.2 ** 2);
  for (const [left, top] of segments.flat())
    assertAllClose(Math.hypot(left - 100, top - 50), 42, 0.1);
  assertAllClose(computeTotalLength(segments), 2 * Math.PI * 42, 0.6);
});

test("a constant or NaN function has no contour", () => {
  for (const value of [0, 1, Number.NaN])
    assert.deepEqual(
      traceFunction(() => value, 0),
      [],
    );
});

test("a saddle cell has two segments", () => {
  const singleCellViewport = new Viewport({ centre: [0, 0], halfExtent: [1, 1] }, 5, 5);
  const segments = traceSegments(new ContourGrid(singleCellViewport), [1, -1, -1, 1]);
  assertAllClose(segments, [
    [
      [2.5, 0],
      [5, 2.5],
    ],
    [
      [2.5, 5],
      [0, 2.5],
    ],
  ]);
});
