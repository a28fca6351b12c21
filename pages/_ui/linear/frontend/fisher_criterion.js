// Fisher's criterion for the projection of points in a plane onto a line.

import { clamp } from "./numeric.js";

/** @typedef {[number, number, number]} SymmetricMatrix The elements xx, xy and yy. */
/** @typedef {{between: SymmetricMatrix, within: SymmetricMatrix}} Scatter */

/** Relative to the trace. It makes a singular within-class scatter matrix invertible. */
const REGULARISATION = 1e-12;

/**
 * Compute the scatter matrices. For two classes, `between` is (m₁ − m₂)(m₁ − m₂)ᵀ, as in Duda, Hart
 * and Stork. For more, it is Σ nₖ (mₖ − m)(mₖ − m)ᵀ.
 * @param {[number, number][][]} classes The coordinates of each class. None may be empty.
 * @returns {Scatter}
 */
export function computeScatter(classes) {
  const means = classes.map(computeMean);
  const overallMean = computeMean(classes.flat());
  const between = [0, 0, 0];
  const within = [0, 0, 0];
  for (const [label, points] of classes.entries()) {
    for (const point of points) addOuterProduct(within, point, means[label], 1);
    if (classes.length > 2) addOuterProduct(between, means[label], overallMean, points.length);
  }
  if (classes.length === 2) addOuterProduct(between, means[0], means[1], 1);
  return { between, within };
}

/**
 * Evaluate J(w) = wᵀ S_B w / wᵀ S_W w.
 * @param {Scatter} scatter
 * @param {[number, number]} direction The vector w.
 * @returns {{between: number, within: number, criterion: number}}
 */
export function evaluateCriterion(scatter, [x, y]) {
  const [between, within] = [scatter.between, scatter.within].map(([xx, xy, yy]) =>
    Math.max(0, xx * x * x + 2 * xy * x * y + yy * y * y),
  );
  return { between, within, criterion: between > 0 ? between / within : 0 };
}

/**
 * Find the unit vector that maximises the criterion: the leading eigenvector of S_W⁻¹ S_B.
 * @param {Scatter} scatter
 * @returns {[number, number]}
 */
export function findOptimalDirection({ between, within }) {
  const ridge = within[0] + within[2] > 0 ? REGULARISATION * (within[0] + within[2]) : 1;
  const [xx, xy, yy] = [within[0] + ridge, within[1], within[2] + ridge];
  // The columns of S_W⁻¹ S_B, without the positive factor 1 / det S_W.
  const [a, c] = [yy * between[0] - xy * between[1], xx * between[1] - xy * between[0]];
  const [b, d] = [yy * between[1] - xy * between[2], xx * between[2] - xy * between[1]];
  const eigenvalue = (a + d) / 2 + Math.sqrt(Math.max(0, ((a - d) / 2) ** 2 + b * c));
  const candidates = [
    [b, eigenvalue - a],
    [eigenvalue - d, c],
  ];
  const norms = candidates.map((candidate) => Math.hypot(...candidate));
  const norm = Math.max(...norms);
  return norm > 0 ? candidates[norms.indexOf(norm)].map((value) => value / norm) : [1, 0];
}

/**
 * Count values in equal bins. Values outside the range go to the first or the last bin.
 * @param {number[]} values
 * @param {number} halfRange The bins cover the interval from −halfRange to halfRange.
 * @param {number} binCount
 * @returns {number[]}
 */
export function computeHistogram(values, halfRange, binCount) {
  const counts = new Array(binCount).fill(0);
  for (const value of values) {
    const bin = Math.floor((binCount * (value + halfRange)) / (2 * halfRange));
    counts[clamp(bin, 0, binCount - 1)] += 1;
  }
  return counts;
}

/**
 * @param {[number, number][]} points
 * @returns {[number, number]}
 */
export function computeMean(points) {
  return [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

function addOuterProduct(matrix, point, origin, weight) {
  const x = point[0] - origin[0];
  const y = point[1] - origin[1];
  matrix[0] += weight * x * x;
  matrix[1] += weight * x * y;
  matrix[2] += weight * y * y;
}
