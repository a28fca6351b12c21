import assert from "node:assert/strict";
import { test } from "node:test";

import {
  computeIntegralImage,
  measureFeature,
} from "../../../pages/_ui/camera/frontend/feature_sums.js";

const [WIDTH, HEIGHT] = [17, 13];
const PIXELS = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, index) => (index ** 2 * 31) % 251);
const INTEGRAL_IMAGE = computeIntegralImage(PIXELS, WIDTH, HEIGHT);
const DIAGONAL = [
  [0, 0, 2, 2, -1],
  [0, 0, 1, 1, 2],
  [1, 1, 1, 1, 2],
];

function sumPixels(left, top, width, height) {
  let total = 0;
  for (let y = top; y < top + height; y++) {
    for (let x = left; x < left + width; x++) total += PIXELS[y * WIDTH + x];
  }
  return total;
}

test("the sums equal those over the pixels at every position", () => {
  for (let y = 0; y <= HEIGHT - 4; y++) {
    for (let x = 0; x <= WIDTH - 6; x++) {
      const box = { x, y, width: 6, height: 4 };
      const { terms, value } = measureFeature(INTEGRAL_IMAGE, DIAGONAL, box);
      const sums = [sumPixels(x, y, 6, 4), sumPixels(x, y, 3, 2), sumPixels(x + 3, y + 2, 3, 2)];
      const totals = terms.map((term) => term.total);
      assert.deepEqual(totals, sums);
      assert.equal(value, 2 * sums[1] + 2 * sums[2] - sums[0]);
    }
  }
});

test("a corner that rectangles share has one name", () => {
  const box = { x: 1, y: 1, width: 4, height: 4 };
  const { terms } = measureFeature(INTEGRAL_IMAGE, DIAGONAL, box);
  const names = terms.map(({ corners }) => corners.map(({ name }) => name).join(""));
  assert.deepEqual(names, ["ABCD", "AEFG", "GHID"]);
});

test("the largest displayed image does not overflow", () => {
  const { values } = computeIntegralImage(new Uint8Array(640 * 640).fill(255), 640, 640);
  assert.equal(values.at(-1), 640 * 640 * 255);
});
