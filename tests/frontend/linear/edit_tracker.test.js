import assert from "node:assert/strict";
import { test } from "node:test";
import { EditTracker } from "../../../pages/_ui/linear/frontend/edit_tracker.js";
import { PointStore } from "../../../pages/_ui/linear/frontend/point_store.js";

/** Create a page load. Pass the `items` of an earlier one to simulate a reload. */
function createTab(items = new Map()) {
  const storage = { getItem: (key) => items.get(key) ?? null, setItem: items.set.bind(items) };
  const sentEdits = [];
  const store = new PointStore(() => {
    tracker.recordEdit();
    tracker.flush();
  });
  const tracker = new EditTracker(
    store,
    (json) => sentEdits.push(JSON.parse(json)),
    () => storage,
  );
  const addPoint = (x) => store.update({ points: [...store.points, [x, 0, 0]] });
  const receive = (datasetId, editNumber, points = []) =>
    tracker.receivePayload({ datasetId, editNumber, dataset: { points }, viewBounds: null });
  const getSentCounts = () => sentEdits.map((edit) => edit.dataset.points.length);
  return { items, store, tracker, addPoint, receive, getSentCounts };
}

test("a response to an earlier edit keeps the later points", () => {
  const { store, tracker, addPoint, receive, getSentCounts } = createTab();
  receive("a", 0);
  addPoint(1);
  addPoint(2);
  assert.equal(receive("a", 1, [[1, 0, 0]]), false);
  assert.equal(store.points.length, 2);
  assert.equal(tracker.hasUnacknowledgedEdit, true);
  receive("a", 2);
  assert.equal(tracker.hasUnacknowledgedEdit, false);
  assert.deepEqual(getSentCounts(), [1, 2]);
});

test("edits that are lost or made while disconnected are sent once after reconnecting", () => {
  const { tracker, addPoint, receive, getSentCounts } = createTab();
  receive("a", 0);
  addPoint(1);
  tracker.handleDisconnection();
  addPoint(2);
  addPoint(3);
  receive("a", 0);
  receive("a", 0);
  assert.deepEqual(getSentCounts(), [1, 3]);
});

test("an acknowledged edit is sent again to a server that restarts from an older snapshot", () => {
  const { tracker, addPoint, receive, getSentCounts } = createTab();
  receive("a", 0);
  addPoint(1);
  receive("a", 1);
  tracker.handleDisconnection();
  receive("a", 0);
  assert.equal(tracker.hasUnacknowledgedEdit, true);
  assert.deepEqual(getSentCounts(), [1, 1]);
});

test("an unsent edit survives a reload", () => {
  const tab = createTab();
  tab.receive("a", 0);
  tab.tracker.handleDisconnection();
  tab.addPoint(1);
  const reloadedTab = createTab(tab.items);
  reloadedTab.receive("a", 0);
  assert.deepEqual(reloadedTab.getSentCounts(), [1]);
});

test("points that a link replaces can be restored with undo", () => {
  const tab = createTab();
  tab.receive("a", 0);
  tab.addPoint(1);
  const { store, receive, getSentCounts } = createTab(tab.items);
  assert.equal(receive("b", 0), true);
  assert.deepEqual(store.points, []);
  store.undo();
  assert.deepEqual(getSentCounts(), [1]);
});
