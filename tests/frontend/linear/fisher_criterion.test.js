import assert from "node:assert/strict";
import { test } from "node:test";
import {
  computeHistogram,
  computeScatter,
  evaluateCriterion,
  findOptimalDirection,
} from "../../../pages/_ui/linear/frontend/fisher_criterion.js";
import { assertAllClose, createRandomGenerator } from "./support.js";

test("two classes give (m₁ − m₂)² / (s₁² + s₂²)", () => {
  // Along x the classes are {0, 2} and {5, 9}: (1 − 7)² / (2 + 8).
  const scatter = computeScatter([
    [
      [0, 3],
      [2, 1],
    ],
    [
      [5, 0],
      [9, 4],
    ],
  ]);
  assert.deepEqual(evaluateCriterion(scatter, [1, 0]), { between: 36, within: 10, criterion: 3.6 });
});

test("three classes weight each mean by the size of its class", () => {
  // Along y the classes are {0, 2}, {4} and {10}, and the overall mean is 4.
  const scatter = computeScatter([
    [
      [1, 0],
      [5, 2],
    ],
    [[2, 4]],
    [[3, 10]],
  ]);
  assertAllClose(evaluateCriterion(scatter, [0, 1]).criterion, (2 * 9 + 0 + 36) / 2);
});

test("no direction of an exhaustive search exceeds the optimum", () => {
  const random = createRandomGenerator(7);
  for (let trial = 0; trial < 40; trial++) {
    const classes = Array.from({ length: 2 + (trial % 4) }, () => {
      const mean = [4 * random(), 4 * random()];
      return Array.from({ length: 8 }, () => {
        const shared = 3 * random();
        return [mean[0] + shared + random(), mean[1] + shared];
      });
    });
    const scatter = computeScatter(classes);
    const maximum = evaluateCriterion(scatter, findOptimalDirection(scatter)).criterion;
    for (let angle = 0; angle < Math.PI; angle += 0.005) {
      const { criterion } = evaluateCriterion(scatter, [Math.cos(angle), Math.sin(angle)]);
      assert.ok(criterion <= maximum * (1 + 1e-9));
    }
  }
});

test("with one point per class, the optimum joins the points", () => {
  const direction = findOptimalDirection(computeScatter([[[0, 0]], [[3, 4]]]));
  assertAllClose(direction.map(Math.abs), [0.6, 0.8]);
});

test("a histogram includes both ends of its range", () => {
  assert.deepEqual(computeHistogram([-2, -0.5, 0.5, 0.9, 2], 2, 4), [1, 1, 2, 1]);
});
