// Formatting of numbers, messages and SVG paths.

const SIGNIFICANT_DIGITS = 3;
const MIN_FIXED_NOTATION = 1e-3;
const MAX_FIXED_NOTATION = 1e6;
const COUNT_FORMAT = new Intl.NumberFormat("en");

/**
 * Replace each `{name}` in a template with `values[name]`.
 * @param {string} template
 * @param {Record<string, string | number>} values
 * @returns {string}
 */
export function formatTemplate(template, values) {
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/**
 * Round to significant digits. Magnitudes below 1e6 keep all their integer digits.
 * @param {number} value
 * @param {number} digits
 * @returns {number}
 */
export function roundToDigits(value, digits) {
  const magnitude = Math.abs(value);
  const hasMoreIntegerDigits = magnitude >= 10 ** digits && magnitude < MAX_FIXED_NOTATION;
  return Number(hasMoreIntegerDigits ? value.toFixed(0) : value.toPrecision(digits));
}

/**
 * Format the result of `roundToDigits` without trailing zeros. Magnitudes outside [1e-3, 1e6) use
 * exponential notation.
 * @param {number} value
 * @param {number} digits
 * @returns {string}
 */
export function formatWithDigits(value, digits) {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const rounded = roundToDigits(value, digits);
  return normaliseSigns(isExponential(value) ? rounded.toExponential() : String(rounded));
}

/**
 * Format a number with three significant digits, or with one decimal in exponential notation.
 * @param {number} value
 * @returns {string}
 */
export function formatNumber(value) {
  if (Number.isFinite(value) && isExponential(value)) return normaliseSigns(value.toExponential(1));
  return formatWithDigits(value, SIGNIFICANT_DIGITS);
}

function isExponential(value) {
  const magnitude = Math.abs(value);
  return magnitude !== 0 && (magnitude < MIN_FIXED_NOTATION || magnitude >= MAX_FIXED_NOTATION);
}

/**
 * Format an integer with thousands separators.
 * @param {number} count
 * @returns {string}
 */
export function formatCount(count) {
  return COUNT_FORMAT.format(count);
}

/**
 * Replace hyphens with minus signs (U+2212), and drop the plus sign of an exponent.
 * @param {string} numberText
 * @returns {string}
 */
export function normaliseSigns(numberText) {
  return numberText.replace("e+", "e").replaceAll("-", "−");
}

/**
 * Format a closed polygon as SVG path data, which `Path2D` also accepts.
 * @param {[number, number][]} vertices
 * @returns {string}
 */
export function formatPolygonPath(vertices) {
  return `M${vertices.join("L")}Z`;
}
