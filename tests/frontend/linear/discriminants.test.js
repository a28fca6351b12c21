import { test } from "node:test";
import {
  computeMargins,
  expandFeatures,
} from "../../../pages/_ui/linear/frontend/discriminants.js";
import { assertAllClose, LINEAR_TERMS, QUADRATIC_TERMS } from "./support.js";

test("quadratic features are x₁, x₂, x₁², x₁x₂, x₂² and 1", () => {
  const basis = { terms: QUADRATIC_TERMS, centre: [0, 0], scale: [1, 1] };
  assertAllClose(expandFeatures([[2, -3]], basis), [2, -3, 4, -6, 9, 1]);
});

test("points are centred and scaled before the expansion", () => {
  const basis = { terms: LINEAR_TERMS, centre: [10, 1], scale: [2, 0.5] };
  assertAllClose(
    expandFeatures(
      [
        [14, 0],
        [10, 2],
      ],
      basis,
    ),
    [2, -2, 1, 0, 2, 1],
  );
});

test("one discriminant gives the margins −g and g", () => {
  // g = 2x₁ − x₂ + 3, at (1, 1) and (−2, 4).
  const features = Float64Array.of(1, 1, 1, -2, 4, 1);
  assertAllClose(computeMargins(Float64Array.of(2, -1, 3), features, 3), [
    [-4, 5],
    [4, -5],
  ]);
});

test("a multiclass margin is relative to the best competing class", () => {
  // The scores are x₁, x₂ and 2: (5, 1, 2) at the first point, and (3, 3, 2) at the second.
  const weights = Float64Array.of(1, 0, 0, 0, 1, 0, 0, 0, 2);
  const features = Float64Array.of(5, 1, 1, 3, 3, 1);
  assertAllClose(computeMargins(weights, features, 3), [
    [3, 0],
    [-4, 0],
    [-3, -1],
  ]);
});
