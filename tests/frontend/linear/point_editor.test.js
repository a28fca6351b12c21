import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { PointEditor } from "../../../pages/_ui/linear/frontend/point_editor.js";
import { PointStore } from "../../../pages/_ui/linear/frontend/point_store.js";
import { makeViewport } from "./support.js";

const ORIGIN_PIXEL = [100, 50];

function makeEditor(points = []) {
  const store = new PointStore(() => {});
  store.load({ points }, null);
  const onPointLimit = mock.fn();
  const editor = new PointEditor(store, { onGestureEnd: () => {}, onPointLimit });
  editor.viewport = makeViewport();
  return { editor, store, onPointLimit };
}

function drag(editor, tool, startPixel, endPixel) {
  editor.beginGesture(startPixel, tool, false);
  editor.continueGesture(endPixel);
  editor.completeGesture();
}

test("a drag adds a point every 18 pixels and is one undo step", () => {
  const { editor, store } = makeEditor();
  editor.classIndex = 2;
  drag(editor, "point", ORIGIN_PIXEL, [140, 50]);
  assert.deepEqual(store.points, [
    [0, 0, 2],
    [1.8, 0, 2],
    [3.6, 0, 2],
  ]);
  store.undo();
  assert.deepEqual([store.points, store.canUndo], [[], false]);
});

test("a drag moves the topmost point and keeps its class", () => {
  const { editor, store } = makeEditor([
    [0, 0, 1],
    [0, 0, 3],
  ]);
  drag(editor, "point", [105, 50], [150, 30]);
  assert.deepEqual(store.points, [
    [0, 0, 1],
    [5, 2, 3],
  ]);
});

test("a click on a point adds another instead of moving it", () => {
  const { editor, store } = makeEditor([[0, 0, 1]]);
  drag(editor, "point", ORIGIN_PIXEL, [103, 50]);
  assert.deepEqual(store.points, [
    [0, 0, 1],
    [0, 0, 0],
  ]);
});

test("a touch adds a point only if it is completed", () => {
  const { editor, store } = makeEditor();
  editor.beginGesture(ORIGIN_PIXEL, "point", true);
  editor.endGesture();
  assert.deepEqual(store.points, []);
  editor.beginGesture(ORIGIN_PIXEL, "point", true);
  editor.completeGesture();
  assert.deepEqual(store.points, [[0, 0, 0]]);
});

test("the eraser removes the points within 16 pixels of its path", () => {
  const { editor, store } = makeEditor([
    [0, 1.5, 0],
    [0, 1.7, 0],
  ]);
  drag(editor, "eraser", [0, 50], [200, 50]);
  assert.deepEqual(store.points, [[0, 1.7, 0]]);
});

test("the brush samples its disc uniformly by area", (context) => {
  // A quarter of the area lies within half the radius of 22 pixels, and a quarter turn points down.
  context.mock.method(Math, "random", () => 0.25);
  const { editor, store } = makeEditor();
  editor.applyToolOnce(ORIGIN_PIXEL, "brush");
  assert.deepEqual(store.points, [[0, -1.1, 0]]);
});

test("the limits clamp coordinates and reject further points", () => {
  const { editor, store, onPointLimit } = makeEditor();
  editor.limits = { maxPoints: 1, maxCoordinate: 4 };
  editor.applyToolOnce([200, 0], "point");
  editor.applyToolOnce(ORIGIN_PIXEL, "point");
  assert.deepEqual(store.points, [[4, 4, 0]]);
  assert.equal(onPointLimit.mock.callCount(), 1);
});

test("test points are added, moved and erased separately from the training points", () => {
  const { editor, store } = makeEditor([[-5, 0, 1]]);
  editor.addsTestPoints = true;
  editor.applyToolOnce(ORIGIN_PIXEL, "point");
  editor.addsTestPoints = false;
  drag(editor, "point", ORIGIN_PIXEL, [150, 30]);
  assert.deepEqual([store.points, store.dataset.test_points], [[[-5, 0, 1]], [[5, 2, 0]]]);
  editor.applyToolOnce([150, 30], "eraser");
  assert.deepEqual([store.points, store.dataset.test_points], [[[-5, 0, 1]], []]);
});

test("points in a projection cannot be edited", () => {
  const { editor, store } = makeEditor([[0, 0, 0, 1]]);
  store.viewBounds = { projection: {} };
  editor.beginGesture(ORIGIN_PIXEL, "point", false);
  editor.completeGesture();
  editor.applyToolOnce(ORIGIN_PIXEL, "eraser");
  editor.moveNearestPoint(ORIGIN_PIXEL, [0, 0]);
  assert.deepEqual(store.points, [[0, 0, 0, 1]]);
});
