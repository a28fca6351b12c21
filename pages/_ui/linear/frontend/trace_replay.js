// Random access to the frames of a training run. A frame is one displayed update.

import { computeMargins, computeScores, expandFeatures } from "./discriminants.js";

/** @import { Point } from "./numeric.js" */

const LINEAR_TERM_COUNT = 2;
/** `TIE_RTOL` of kernels.py: a margin below this fraction of its terms is rounding error. */
const TIE_TOLERANCE = 1e-12;

/** The decoded trace of one run. */
export class TraceReplay {
  #series;

  /**
   * @param {object} run A `RunPayload` of panel_payload.py.
   * @param {number[][]} terms The polynomial terms; see `expandFeatures`.
   * @param {number[]} classIndices The class index of each label that the weights distinguish.
   */
  constructor(run, terms, classIndices) {
    this.run = run;
    this.classIndices = classIndices;
    this.basis = { terms, centre: run.centre, scale: run.scale };
    const entries = Object.entries(run.series);
    this.#series = new Map(entries.map(([name, series]) => [name, decodeSeries(series)]));
    /** The update number of each frame, in ascending order. */
    this.updates = this.getSeries("update");
    this.lastFrame = this.updates.length - 1;
  }

  /** Whether the features are the two coordinates, with no terms of higher degree. */
  get isLinear() {
    return this.basis.terms.length === LINEAR_TERM_COUNT;
  }

  /**
   * @param {string} name
   * @returns {Float64Array | undefined} The values of all frames, if the run has this series.
   */
  getSeries(name) {
    return this.#series.get(name)?.values;
  }

  /**
   * @param {string} name
   * @param {number} frame
   * @returns {number | Float64Array | undefined} The frame's value, if the run has this series.
   */
  getValue(name, frame) {
    const series = this.#series.get(name);
    if (!series) return undefined;
    const { values, columnCount } = series;
    if (columnCount === 1) return values[frame];
    return values.subarray(frame * columnCount, (frame + 1) * columnCount);
  }

  /**
   * @param {number} update
   * @returns {number} The last frame whose update number is at most `update`.
   */
  findFrame(update) {
    return this.updates.findLastIndex((frameUpdate) => frameUpdate <= update);
  }

  /**
   * Interpolate linearly between the weights of `frame` and those of the frame before it.
   * @param {number} frame
   * @param {number} remainingFraction 1 gives the previous frame, and 0 gives `frame`.
   * @returns {Float64Array}
   */
  interpolateWeights(frame, remainingFraction) {
    const target = this.getValue("weights", frame);
    if (remainingFraction === 0 || frame === 0) return target;
    const start = this.getValue("weights", frame - 1);
    return target.map((weight, index) => weight + remainingFraction * (start[index] - weight));
  }

  /**
   * @param {Float64Array} weights
   * @param {Float64Array} features The result of `expandFeatures` with this run's basis.
   * @returns {Float64Array[]} The margins, with shape (labels, points).
   */
  computeMargins(weights, features) {
    return computeMargins(weights, features, this.basis.terms.length + 1);
  }

  /**
   * Find the points whose margin is at most `minMargin`. Points of a class that the run was not
   * trained on are skipped: the user can add them before the server responds.
   * @param {Float64Array} weights
   * @param {Point[]} points
   * @param {number} [minMargin]
   * @returns {Point[]}
   */
  findMisclassified(weights, points, minMargin = 0) {
    const features = expandFeatures(points, this.basis);
    const margins = this.computeMargins(weights, features);
    const featureCount = this.basis.terms.length + 1;
    const magnitudes = computeScores(weights.map(Math.abs), features.map(Math.abs), featureCount);
    return points.filter((point, row) => {
      const label = this.classIndices.indexOf(point.at(-1));
      if (label < 0) return false;
      let magnitude = 0;
      for (const values of magnitudes) magnitude = Math.max(magnitude, values[row]);
      return !(margins[label][row] > minMargin + TIE_TOLERANCE * magnitude);
    });
  }

  /**
   * Like `findMisclassified`, but a point of a class that the run was not trained on is an error.
   * @param {Float64Array} weights
   * @param {Point[]} testPoints
   * @returns {Point[]}
   */
  findTestErrors(weights, testPoints) {
    const untrainedPoints = testPoints.filter((point) => !this.classIndices.includes(point.at(-1)));
    return [...this.findMisclassified(weights, testPoints), ...untrainedPoints];
  }
}

/**
 * @param {{data: string, columnCount: number}} series A `SeriesPayload` of panel_payload.py.
 * @returns {{values: Float64Array, columnCount: number}}
 */
export function decodeSeries({ data, columnCount }) {
  // Uint8Array.fromBase64 would exclude browsers released before late 2025.
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return { values: new Float64Array(bytes.buffer), columnCount };
}
