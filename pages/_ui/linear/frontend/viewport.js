// Conversion between data coordinates and canvas pixels.

import { normaliseSigns } from "./format.js";
import { clamp } from "./numeric.js";

/** @import { Pixel } from "./numeric.js" */

/**
 * @typedef {object} ViewBounds The region of the data plane that must be visible.
 * @property {[number, number]} centre
 * @property {[number, number]} halfExtent Distance from the centre to the edge, on each axis.
 * @property {boolean} hasEqualAspect Whether both axes use the same scale.
 * @property {object | null} [projection] A `ProjectionPayload` of panel_payload.py, if the points
 *   have more than two features.
 */

export const X_AXIS = 0;
export const Y_AXIS = 1;

const MIN_TICK_SPACING_PIXELS = 48;
const MIN_LONG_TICK_SPACING_PIXELS = 110;
/** Tick labels are long if the centre is more than this many axis ranges from the origin. */
const LONG_TICK_OFFSET_RATIO = 1e4;
const TICK_STEP_FACTORS = [1, 2, 5, 10];
/** Rounding to this many digits removes the floating-point error of `index * step`. */
const TICK_PRECISION = 14;
const MIN_EXPONENTIAL_TICK = 1e6;

/** An affine map between data coordinates (y up) and CSS pixels (y down). */
export class Viewport {
  /**
   * @param {ViewBounds} bounds
   * @param {number} width Canvas width in CSS pixels.
   * @param {number} height Canvas height in CSS pixels.
   */
  constructor({ centre, halfExtent, hasEqualAspect, projection = null }, width, height) {
    const scales = [(2 * halfExtent[X_AXIS]) / width, (2 * halfExtent[Y_AXIS]) / height];
    const maxScale = Math.max(...scales);
    this.unitsPerPixel = hasEqualAspect ? [maxScale, maxScale] : scales;
    this.centre = centre;
    this.projection = projection;
    this.width = width;
    this.height = height;
  }

  /** @returns {Pixel} */
  get centrePixel() {
    return [this.width / 2, this.height / 2];
  }

  /**
   * @param {number[]} coordinates Data coordinates. Elements after the second are ignored.
   * @returns {Pixel}
   */
  toPixel([x, y]) {
    const { centre, unitsPerPixel, width, height } = this;
    return [
      width / 2 + (x - centre[X_AXIS]) / unitsPerPixel[X_AXIS],
      height / 2 - (y - centre[Y_AXIS]) / unitsPerPixel[Y_AXIS],
    ];
  }

  /**
   * @param {number[]} point All the features of a point.
   * @returns {Pixel}
   */
  pointToPixel(point) {
    if (!this.projection) return this.toPixel(point);
    const { origin, matrix } = this.projection;
    const coordinates = [X_AXIS, Y_AXIS].map((axis) =>
      matrix.reduce((sum, row, index) => sum + (point[index] - origin[index]) * row[axis], 0),
    );
    return this.toPixel(coordinates);
  }

  /**
   * @param {Pixel} pixel
   * @returns {number[]} The features of the point in the view's plane that is at `pixel`.
   */
  pixelToPoint(pixel) {
    const coordinates = this.toData(pixel);
    if (!this.projection) return coordinates;
    const [x, y] = coordinates;
    const { origin, liftMatrix } = this.projection;
    return origin.map(
      (value, index) => value + x * liftMatrix[X_AXIS][index] + y * liftMatrix[Y_AXIS][index],
    );
  }

  /**
   * @param {Pixel} pixel
   * @returns {[number, number]} Data coordinates.
   */
  toData([left, top]) {
    const { centre, unitsPerPixel, width, height } = this;
    return [
      centre[X_AXIS] + (left - width / 2) * unitsPerPixel[X_AXIS],
      centre[Y_AXIS] - (top - height / 2) * unitsPerPixel[Y_AXIS],
    ];
  }

  /**
   * Convert a pixel to data coordinates with no more decimal digits than one pixel resolves.
   * @param {Pixel} pixel Clamped to the canvas.
   * @returns {[number, number]}
   */
  toRoundedData(pixel) {
    return this.toData(this.clampPixel(pixel)).map((value, axis) => {
      const exponent = Math.floor(Math.log10(this.unitsPerPixel[axis]));
      // BigInt never prints an exponent, and parsing yields the nearest double to the decimal.
      const significand = BigInt(Math.round(value / 10 ** exponent));
      return Number(`${significand}e${exponent}`);
    });
  }

  /**
   * @param {Pixel} pixel
   * @returns {Pixel} The nearest position on the canvas.
   */
  clampPixel([left, top]) {
    return [clamp(left, 0, this.width), clamp(top, 0, this.height)];
  }

  /**
   * Compute the ticks of an axis, with a step of 1, 2 or 5 times a power of ten.
   * @param {number} axis `X_AXIS` or `Y_AXIS`.
   * @returns {{value: number, label: string, position: number}[]} Positions are in pixels.
   */
  computeTicks(axis) {
    const unitsPerPixel = this.unitsPerPixel[axis];
    const range = unitsPerPixel * (axis === X_AXIS ? this.width : this.height);
    const hasLongLabels = Math.abs(this.centre[axis]) > LONG_TICK_OFFSET_RATIO * range;
    const minSpacing = hasLongLabels ? MIN_LONG_TICK_SPACING_PIXELS : MIN_TICK_SPACING_PIXELS;
    const step = computeTickStep(unitsPerPixel * minSpacing);
    const firstIndex = Math.ceil((this.centre[axis] - range / 2) / step);
    return Array.from({ length: Math.ceil(range / step) }, (_, offset) => {
      const value = Number(((firstIndex + offset) * step).toPrecision(TICK_PRECISION));
      const isExponential = Math.abs(value) >= MIN_EXPONENTIAL_TICK && !hasLongLabels;
      const label = normaliseSigns(isExponential ? value.toExponential() : String(value));
      return { value, label, position: this.toPixel([value, value])[axis] };
    });
  }
}

function computeTickStep(minStep) {
  const powerOfTen = 10 ** Math.floor(Math.log10(minStep));
  return powerOfTen * TICK_STEP_FACTORS.find((factor) => factor * powerOfTen >= minStep);
}
