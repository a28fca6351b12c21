import { test } from "node:test";
import { computeCurveVertices } from "../../../pages/_ui/linear/frontend/learning_curves.js";
import { assertAllClose } from "./support.js";

test("updates are on a log(1 + x) axis and values are relative to their maximum", () => {
  assertAllClose(computeCurveVertices([0, 9, 99], [8, 4, 0]), [
    [0, 0.04],
    [0.5, 0.5],
    [1, 0.96],
  ]);
});

test("non-finite values are at the top and do not affect the scale", () => {
  const vertices = computeCurveVertices([0, 1, 2, 3], [1, 2, Infinity, Number.NaN]);
  assertAllClose(
    vertices.map(([, y]) => y),
    [0.5, 0.04, 0.04, 0.04],
  );
});

test("a single frame with the value 0 causes no division by zero", () => {
  assertAllClose(computeCurveVertices([0], [0]), [[0, 0.96]]);
});
