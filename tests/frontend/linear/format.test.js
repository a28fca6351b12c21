import assert from "node:assert/strict";
import { test } from "node:test";
import {
  formatCount,
  formatNumber,
  formatPolygonPath,
  formatTemplate,
} from "../../../pages/_ui/linear/frontend/format.js";

const NUMBER_CASES = [
  [0, "0"],
  [-0, "0"],
  [1.23456, "1.23"],
  [-17.94, "−17.9"],
  [0.001, "0.001"],
  [0.00012, "1.2e−4"],
  [99.96, "100"],
  [123456.7, "123457"],
  [1e6, "1.0e6"],
  [-2.5e300, "−2.5e300"],
  [Infinity, "∞"],
  [-Infinity, "−∞"],
  [Number.NaN, "–"],
];

for (const [value, expected] of NUMBER_CASES) {
  test(`formatNumber(${value}) is ${expected}`, () => {
    assert.equal(formatNumber(value), expected);
  });
}

test("formatCount separates thousands", () => {
  assert.equal(formatCount(1234567), "1,234,567");
});

test("formatTemplate does not interpret the substituted values", () => {
  assert.equal(
    formatTemplate("{first}, {second}", { first: "{second}$&", second: 2 }),
    "{second}$&, 2",
  );
});

test("formatPolygonPath closes the polygon", () => {
  assert.equal(
    formatPolygonPath([
      [0, -1],
      [1, 0.5],
      [-1, 0.5],
    ]),
    "M0,-1L1,0.5L-1,0.5Z",
  );
});
