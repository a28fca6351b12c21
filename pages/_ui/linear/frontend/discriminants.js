// Evaluation of generalised linear discriminant functions. Training happens on the server.

/**
 * Expand points into augmented polynomial features.
 * @param {number[][]} points Data coordinates.
 * @param {object} basis
 * @param {number[][]} basis.terms The axes multiplied in each term: [0, 0, 1] is x₁²x₂.
 * @param {number[]} basis.centre Subtracted from the coordinates.
 * @param {number[]} basis.scale Divides the centred coordinates.
 * @returns {Float64Array} Row-major, shape (points, terms + 1). The last column is 1.
 */
export function expandFeatures(points, { terms, centre, scale }) {
  const featureCount = terms.length + 1;
  const features = new Float64Array(points.length * featureCount).fill(1);
  const scaled = new Float64Array(centre.length);
  for (let row = 0; row < points.length; row++) {
    const point = points[row];
    for (let axis = 0; axis < scaled.length; axis++) {
      scaled[axis] = (point[axis] - centre[axis]) / scale[axis];
    }
    for (let column = 0; column < terms.length; column++) {
      for (const axis of terms[column]) features[row * featureCount + column] *= scaled[axis];
    }
  }
  return features;
}

/**
 * Compute each class's margin: its score minus the highest score of any competing class.
 * A single discriminant g gives the margins −g and g.
 * @param {Float64Array} weights Row-major, shape (discriminants, featureCount).
 * @param {Float64Array} features Row-major, shape (points, featureCount).
 * @param {number} featureCount
 * @returns {Float64Array[]} Shape (classes, points).
 */
export function computeMargins(weights, features, featureCount) {
  const scores = computeScores(weights, features, featureCount);
  if (scores.length === 1) return [scores[0].map((score) => -score), scores[0]];
  return scores.map((classScores) => {
    const margins = new Float64Array(classScores.length).fill(Infinity);
    for (const competingScores of scores) {
      if (competingScores === classScores) continue;
      for (let row = 0; row < margins.length; row++) {
        margins[row] = Math.min(margins[row], classScores[row] - competingScores[row]);
      }
    }
    return margins;
  });
}

/**
 * Evaluate each discriminant. The parameters are those of `computeMargins`.
 * @returns {Float64Array[]} Shape (discriminants, points).
 */
export function computeScores(weights, features, featureCount) {
  const scores = [];
  for (let offset = 0; offset < weights.length; offset += featureCount) {
    const classScores = new Float64Array(features.length / featureCount);
    for (let row = 0; row < classScores.length; row++) {
      for (let column = 0; column < featureCount; column++) {
        classScores[row] += weights[offset + column] * features[row * featureCount + column];
      }
    }
    scores.push(classScores);
  }
  return scores;
}
