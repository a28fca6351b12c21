// Scalar and 2D helpers.

/** @typedef {[number, number]} Pixel Canvas position in CSS pixels, from the top left corner. */
/** @typedef {number[]} Point The features, followed by the class index. */

/**
 * Limit a value to the interval [minimum, maximum].
 * @param {number} value
 * @param {number} minimum
 * @param {number} maximum
 * @returns {number}
 */
export function clamp(value, minimum, maximum) {
  return Math.min(Math.max(value, minimum), maximum);
}

/**
 * Compute the Euclidean distance between two pixels.
 * @param {Pixel} first
 * @param {Pixel} second
 * @returns {number}
 */
export function computeDistance(first, second) {
  return Math.hypot(first[0] - second[0], first[1] - second[1]);
}
