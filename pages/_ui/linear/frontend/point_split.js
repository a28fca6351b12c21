// The partition of a data set into training and test points, as in data_sets.py.

/** @import { Point } from "./numeric.js" */
/** @import { Dataset } from "./point_store.js" */

/**
 * @param {Dataset} dataset
 * @param {number[]} heldOutIndices The indices in `dataset.points` that the server has held out.
 * @returns {{trainingPoints: Point[], testPoints: Point[]}}
 */
export function splitPoints(dataset, heldOutIndices) {
  const heldOut = new Set(heldOutIndices);
  return {
    trainingPoints: dataset.points.filter((_, index) => !heldOut.has(index)),
    testPoints: [
      ...dataset.points.filter((_, index) => heldOut.has(index)),
      ...dataset.test_points,
    ],
  };
}
