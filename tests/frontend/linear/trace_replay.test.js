import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAllClose, makeReplay } from "./support.js";

const COLUMNS = {
  update: [0, 1, 5],
  criterion: [1.5, Infinity, Number.NaN],
  weights: [
    [0, 0, 0],
    [4, -8, 2],
    [1, 0, 0],
  ],
};

test("series are decoded exactly, including non-finite values", () => {
  const replay = makeReplay(COLUMNS);
  assert.deepEqual([...replay.getSeries("criterion")], COLUMNS.criterion);
  assert.equal(replay.getValue("update", 2), 5);
  assert.deepEqual([...replay.getValue("weights", 1)], [4, -8, 2]);
  assert.equal(replay.getValue("batch_size", 1), undefined);
});

test("findFrame returns the last frame at or before an update", () => {
  const replay = makeReplay(COLUMNS);
  assert.deepEqual(
    [0, 1, 4, 5, 99].map((update) => replay.findFrame(update)),
    [0, 1, 1, 2, 2],
  );
});

test("weights are interpolated linearly from the previous frame", () => {
  const replay = makeReplay(COLUMNS);
  assertAllClose(replay.interpolateWeights(1, 1), [0, 0, 0]);
  assertAllClose(replay.interpolateWeights(1, 0.25), [3, -6, 1.5]);
  assertAllClose(replay.interpolateWeights(1, 0), [4, -8, 2]);
  assertAllClose(replay.interpolateWeights(0, 0.5), [0, 0, 0]);
});

test("a point on the boundary or within the margin is misclassified", () => {
  // g = x₁, and class 0 is positive.
  const weights = Float64Array.of(1, 0, 0);
  const correct = [3, 0, 0];
  const nearBoundary = [-1, 0, 1];
  const onBoundary = [0, 2, 0];
  const incorrect = [2, 0, 1];
  const points = [correct, nearBoundary, onBoundary, incorrect];
  const replay = makeReplay(COLUMNS);
  assert.deepEqual(replay.findMisclassified(weights, points), [onBoundary, incorrect]);
  assert.deepEqual(replay.findMisclassified(weights, points, 1), [
    nearBoundary,
    onBoundary,
    incorrect,
  ]);
});

test("a point of an untrained class is not misclassified", () => {
  assert.deepEqual(
    makeReplay(COLUMNS).findMisclassified(Float64Array.of(1, 0, 0), [[0, 0, 4]]),
    [],
  );
});

test("a test point of an untrained class is an error", () => {
  const points = [
    [1, 0, 0],
    [1, 0, 4],
  ];
  assert.deepEqual(makeReplay(COLUMNS).findTestErrors(Float64Array.of(1, 0, 0), points), [
    points[1],
  ]);
});

test("a margin that is only rounding error is on the boundary", () => {
  const points = [[1, 1, 0]];
  assert.deepEqual(
    makeReplay(COLUMNS).findMisclassified(Float64Array.of(0.1, 0.2, -0.3), points),
    points,
  );
});

test("errors are found from all features, including those outside the view", () => {
  const replay = makeReplay({}, { terms: [[0], [1], [2]], centre: [0, 0, 0], scale: [1, 1, 1] });
  const points = [
    [1, 0, 0, 0],
    [1, 0, -2, 0],
  ];
  assert.deepEqual(replay.findMisclassified(Float64Array.of(1, 0, 1, 0), points), [points[1]]);
});
