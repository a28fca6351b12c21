import { test } from "node:test";
import { computeWeightArrows } from "../../../pages/_ui/linear/frontend/weight_arrows.js";
import { assertAllClose, makeReplay, makeViewport } from "./support.js";

const ARROW_LENGTH = 100 / 6;

test("a single arrow starts at the boundary point nearest to the centre", () => {
  // The point of 3x₁ + 4x₂ = 10 nearest to the origin is (1.2, 1.6).
  const [arrow] = computeWeightArrows(makeReplay({}), Float64Array.of(3, 4, -10), makeViewport());
  assertAllClose(arrow.origin, [112, 34]);
  assertAllClose(arrow.vector, [0.6 * ARROW_LENGTH, -0.8 * ARROW_LENGTH]);
});

test("the arrow is perpendicular to the drawn boundary when the axis scales differ", () => {
  const viewport = makeViewport({ halfExtent: [10, 500], hasEqualAspect: false });
  const replay = makeReplay({}, { centre: [1, 0], scale: [2, 50] });
  // (x₁ − 1) / 2 + x₂ / 50 = 0 passes through (1, 0) and (−1, 50): 20 pixels left and 5 up.
  const [{ origin, vector }] = computeWeightArrows(replay, Float64Array.of(1, 1, 0), viewport);
  assertAllClose(-20 * vector[0] - 5 * vector[1], 0);
  const [x, y] = viewport.toData(origin);
  assertAllClose((x - 1) / 2 + y / 50, 0);
});

test("multiclass arrows start at the centre and keep their relative lengths", () => {
  const replay = makeReplay({}, { classIndices: [0, 1, 2] });
  const weights = Float64Array.of(4, 0, 1, 0, 2, 7, -1, 0, 0);
  const arrows = computeWeightArrows(replay, weights, makeViewport());
  for (const { origin } of arrows) assertAllClose(origin, [100, 50]);
  assertAllClose(
    arrows.map((arrow) => arrow.vector),
    [
      [ARROW_LENGTH, 0],
      [0, -ARROW_LENGTH / 2],
      [-ARROW_LENGTH / 4, 0],
    ],
  );
});
