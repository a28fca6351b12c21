// Geometry of the weight vector arrows, for linear features.

import { expandFeatures } from "./discriminants.js";
import { X_AXIS, Y_AXIS } from "./viewport.js";

/** @import { Pixel } from "./numeric.js" */
/** @import { TraceReplay } from "./trace_replay.js" */
/** @import { Viewport } from "./viewport.js" */

/** Two coordinate weights and the bias. */
const LINEAR_WEIGHT_COUNT = 3;
const CANVAS_HEIGHT_IN_ARROW_LENGTHS = 6;

/**
 * Compute an arrow along the gradient of each discriminant, in pixel space, so that it is
 * perpendicular to the drawn boundary even if the axes have different scales.
 *
 * A single arrow starts at the point of the boundary nearest to the centre of the canvas. Several
 * arrows start at the centre, with lengths proportional to their gradients.
 * @param {TraceReplay} replay
 * @param {Float64Array} weights Row-major, shape (discriminants, 3).
 * @param {Viewport} viewport
 * @returns {{origin: Pixel, vector: [number, number]}[]} NaN if all gradients are zero, which the
 *   canvas does not draw.
 */
export function computeWeightArrows(replay, weights, viewport) {
  const { scale } = replay.basis;
  const { unitsPerPixel, centrePixel } = viewport;
  const gradients = [];
  for (let offset = 0; offset < weights.length; offset += LINEAR_WEIGHT_COUNT) {
    gradients.push([
      (weights[offset + X_AXIS] * unitsPerPixel[X_AXIS]) / scale[X_AXIS],
      (-weights[offset + Y_AXIS] * unitsPerPixel[Y_AXIS]) / scale[Y_AXIS],
    ]);
  }
  const maxNorm = Math.max(...gradients.map((gradient) => Math.hypot(...gradient)));
  const maxLength = viewport.height / CANVAS_HEIGHT_IN_ARROW_LENGTHS;
  const vectors = gradients.map((gradient) =>
    gradient.map((component) => (maxLength * component) / maxNorm),
  );
  if (vectors.length > 1) return vectors.map((vector) => ({ origin: centrePixel, vector }));

  const [vector] = vectors;
  const centreFeatures = expandFeatures([viewport.centre], replay.basis);
  const [, positiveMargins] = replay.computeMargins(weights, centreFeatures);
  const signedDistance = positiveMargins[0] / maxNorm;
  const origin = centrePixel.map(
    (position, axis) => position - (vector[axis] / maxLength) * signedDistance,
  );
  return [{ origin, vector }];
}
