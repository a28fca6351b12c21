import assert from "node:assert/strict";
import { test } from "node:test";
import { X_AXIS, Y_AXIS } from "../../../pages/_ui/linear/frontend/viewport.js";
import { assertAllClose, makeViewport } from "./support.js";

test("the corners of the bounds map to the corners of the canvas, with y down", () => {
  const viewport = makeViewport({ centre: [100, 20] });
  assertAllClose(viewport.toPixel([90, 25]), [0, 0]);
  assertAllClose(viewport.toPixel([110, 15]), [200, 100]);
  assertAllClose(viewport.toData([150, 25]), [105, 22.5]);
});

test("an equal aspect uses the coarser scale on both axes", () => {
  const halfExtent = [1, 20];
  assertAllClose(makeViewport({ halfExtent }).unitsPerPixel, [0.4, 0.4]);
  assertAllClose(makeViewport({ halfExtent, hasEqualAspect: false }).unitsPerPixel, [0.01, 0.4]);
});

test("rounded coordinates are exact decimals at the resolution of a pixel", () => {
  assert.deepEqual(makeViewport().toRoundedData([103.04, 42.96]), [0.3, 0.7]);
});

test("rounded coordinates are clamped to the canvas", () => {
  assert.deepEqual(makeViewport().toRoundedData([-30, 500]), [-10, -5]);
});

test("rounding works at extreme scales", () => {
  assert.deepEqual(makeViewport({ halfExtent: [2e40, 1e40] }).toRoundedData([150, 50]), [1e40, 0]);
  assert.deepEqual(
    makeViewport({ halfExtent: [2e-40, 1e-40] }).toRoundedData([50, 50]),
    [-1e-40, 0],
  );
  assert.deepEqual(
    makeViewport({ centre: [1e25, 0] })
      .toRoundedData([100, 50])
      .map(Number.isFinite),
    [true, true],
  );
});

test("ticks are at the smallest round step that is at least 48 pixels wide", () => {
  assert.deepEqual(makeViewport().computeTicks(X_AXIS), [
    { value: -10, label: "−10", position: 0 },
    { value: -5, label: "−5", position: 50 },
    { value: 0, label: "0", position: 100 },
    { value: 5, label: "5", position: 150 },
  ]);
  assertAllClose(
    makeViewport()
      .computeTicks(Y_AXIS)
      .map((tick) => tick.position),
    [100, 50],
  );
});

test("tick labels have no floating-point error", () => {
  const viewport = makeViewport({ centre: [0.45, 0], halfExtent: [0.2, 0.1] });
  assert.deepEqual(getXTickLabels(viewport), ["0.3", "0.4", "0.5", "0.6"]);
});

test("large tick labels are exponential unless the range is narrow", () => {
  const wideViewport = makeViewport({ halfExtent: [1e7, 5e6] });
  assert.deepEqual(getXTickLabels(wideViewport), ["−1e7", "−5e6", "0", "5e6"]);
  assert.deepEqual(getXTickLabels(makeViewport({ centre: [1e7, 0] })), ["10000000"]);
});

function getXTickLabels(viewport) {
  return viewport.computeTicks(X_AXIS).map((tick) => tick.label);
}

test("a projection maps all features to the plane, and a pixel back to the feature space", () => {
  const matrix = [
    [1, 0],
    [0, 0.5],
    [0, 0.5],
  ];
  const liftMatrix = [
    [1, 0, 0],
    [0, 1, 1],
  ];
  const viewport = makeViewport({ projection: { origin: [1, 2, 3], matrix, liftMatrix } });
  assertAllClose(viewport.pointToPixel([4, 2, 7, 1]), [130, 30]);
  assertAllClose(viewport.pixelToPoint([130, 30]), [4, 4, 5]);
});
