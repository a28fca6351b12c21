import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { PointStore } from "../../../pages/_ui/linear/frontend/point_store.js";

test("undoing a load restores the data set and the view bounds, and counts as an edit", () => {
  const onEdit = mock.fn();
  const store = new PointStore(onEdit);
  const dataset = { points: [[1, 2, 0]], test_points: [], classes: ["a", "b"], axes: ["x", "y"] };
  store.load(dataset, { centre: [1, 2] });
  store.load({ points: [], classes: ["c", "d"], axes: ["u", "v"] }, { centre: [0, 0] });
  assert.equal(onEdit.mock.callCount(), 0);
  store.undo();
  assert.deepEqual([store.dataset, store.viewBounds], [dataset, { centre: [1, 2] }]);
  assert.equal(onEdit.mock.callCount(), 1);
});

test("the undo history keeps the last 100 steps", () => {
  const store = new PointStore(() => {});
  store.load({ points: [] }, null);
  for (let step = 0; step < 105; step++) {
    store.saveUndoState();
    store.update({ points: [...store.points, [step, 0, 0]] });
  }
  while (store.canUndo) store.undo();
  assert.equal(store.points.length, 5);
});

test("a load with another history ID cannot be undone", () => {
  const store = new PointStore(() => {});
  store.load({ points: [[1, 2, 0]] }, null, "first");
  store.load({ points: [] }, null, "first");
  assert.equal(store.canUndo, true);
  store.load({ points: [[3, 4, 0]] }, null, "second");
  assert.equal(store.canUndo, false);
});
