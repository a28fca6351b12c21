// Assertions and factories for the tests of the linear canvas.

import assert from "node:assert/strict";
import { TraceReplay } from "../../../pages/_ui/linear/frontend/trace_replay.js";
import { Viewport } from "../../../pages/_ui/linear/frontend/viewport.js";

export const LINEAR_TERMS = [[0], [1]];
export const QUADRATIC_TERMS = [[0], [1], [0, 0], [0, 1], [1, 1]];

/**
 * Assert that two numbers, or two nested arrays of numbers, are equal within a tolerance.
 * @param {number | ArrayLike<unknown>} actual
 * @param {number | unknown[]} expected
 * @param {number} [tolerance] The maximum absolute difference.
 */
export function assertAllClose(actual, expected, tolerance = 1e-9) {
  if (typeof expected === "number") {
    assert.ok(Math.abs(actual - expected) <= tolerance, `expected ${expected}, got ${actual}`);
    return;
  }
  assert.equal(actual.length, expected.length);
  for (const [index, value] of expected.entries()) assertAllClose(actual[index], value, tolerance);
}

/**
 * Create a 200×100 viewport on [−10, 10] × [−5, 5], which has 10 pixels per unit.
 * @param {object} [boundsOverrides]
 * @returns {Viewport}
 */
export function makeViewport(boundsOverrides = {}) {
  const bounds = { centre: [0, 0], halfExtent: [10, 5], hasEqualAspect: true, ...boundsOverrides };
  return new Viewport(bounds, 200, 100);
}

/**
 * Create a replay from plain arrays, encoded as the server encodes them.
 * @param {Record<string, (number | number[])[]>} columns One value or row per frame.
 * @param {object} [options] `terms`, `classIndices` and any fields of the run.
 * @returns {TraceReplay}
 */
export function makeReplay(columns, options = {}) {
  const { terms = LINEAR_TERMS, classIndices = [1, 0], ...runFields } = options;
  const entries = Object.entries({ update: [0], ...columns });
  const series = Object.fromEntries(entries.map(([name, rows]) => [name, encodeSeries(rows)]));
  const run = {
    series,
    centre: [0, 0],
    scale: [1, 1],
    margin: 0,
    displayedIndices: [0, 1, 2],
    ...runFields,
  };
  return new TraceReplay(run, terms, classIndices);
}

function encodeSeries(rows) {
  const values = Float64Array.from(rows.flat());
  const data = new Uint8Array(values.buffer).toBase64();
  return { data, columnCount: values.length / rows.length };
}

/**
 * Create a seeded generator of uniform numbers in (0, 1): the Park-Miller generator.
 * @param {number} seed
 * @returns {() => number}
 */
export function createRandomGenerator(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
