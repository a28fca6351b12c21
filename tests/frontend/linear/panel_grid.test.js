import assert from "node:assert/strict";
import { test } from "node:test";
import { computeColumnCount } from "../../../pages/_ui/linear/frontend/panel_grid.js";

test("panels fill the fewest rows evenly", () => {
  // 1,200 pixels fit four panels.
  const columnCounts = [1, 3, 4, 5, 6, 7, 8].map((panelCount) =>
    computeColumnCount(panelCount, 1200),
  );
  assert.deepEqual(columnCounts, [1, 3, 4, 3, 3, 4, 4]);
});

test("a width below that of one panel gives one column", () => {
  assert.equal(computeColumnCount(3, 200), 1);
});
