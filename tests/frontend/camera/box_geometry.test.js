import assert from "node:assert/strict";
import { test } from "node:test";

import { moveBox, resizeBox } from "../../../pages/_ui/camera/frontend/box_geometry.js";

const IMAGE = { imageWidth: 100, imageHeight: 80 };
const BOX = { x: 10, y: 20, width: 30, height: 20 };

test("a moved box stops at the edges and keeps its size", () => {
  assert.deepEqual(moveBox(BOX, 500, -500, IMAGE), { ...BOX, x: 70, y: 0 });
});

test("a resized feature keeps its origin and whole cells", () => {
  const constraints = { ...IMAGE, columnCount: 3, rowCount: 2 };
  assert.deepEqual(resizeBox(BOX, 4, 3.2, constraints), { ...BOX, width: 33, height: 24 });
  assert.deepEqual(resizeBox(BOX, 500, 500, constraints), { ...BOX, width: 90, height: 60 });
  assert.deepEqual(resizeBox(BOX, -500, -500, constraints), { ...BOX, width: 3, height: 2 });
});

test("a resized window keeps its aspect ratio and its minimum size", () => {
  const constraints = { ...IMAGE, aspectRatio: 1.5, minWidth: 18 };
  assert.deepEqual(resizeBox(BOX, 0, 4, constraints), { ...BOX, width: 36, height: 24 });
  assert.deepEqual(resizeBox(BOX, 500, 0, constraints), { ...BOX, width: 90, height: 60 });
  assert.deepEqual(resizeBox(BOX, -500, 0, constraints), { ...BOX, width: 18, height: 12 });
});
