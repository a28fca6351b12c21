// Formats an equation with as many digits as it needs to add up by hand.

import { formatTemplate, formatWithDigits, roundToDigits } from "./format.js";

/** @typedef {number | ArrayLike<number>} Operand A scalar, or a vector of weights. */

const MIN_DIGITS = 4;
const MAX_DIGITS = 15;
/** Digits are added, up to this count, until an element that changes is seen to change. */
const MAX_CHANGE_DIGITS = 7;
/** A value with no more significant digits than this is printed exactly. */
const MAX_EXACT_DIGITS = 7;
/** Digits after these may be floating-point error. */
const RELIABLE_DIGITS = 13;
/** How many more digits an element may have before the shared factors get another. */
const EXTRA_ELEMENT_DIGITS = 2;
const CANCELLATION_TOLERANCE = 1e-14;
/** A longer vector may be broken across lines. */
const MAX_UNBROKEN_CHARACTERS = 34;
const NO_BREAK_SPACE = "\u00a0";

/**
 * Substitute operands into a template such as "{a} + {step} × {y} = {result}".
 *
 * If the template starts with a sum of products and quotients, evaluating its printed operands and
 * rounding to the last printed digit gives the printed result, in every element.
 * @param {string} template
 * @param {(name: string) => Operand} getOperand
 * @returns {string}
 */
export function formatEquation(template, getOperand) {
  const names = [...template.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  const operands = Object.fromEntries(names.map((name) => [name, getOperand(name)]));
  const roundedOperands = roundSum(template, operands);
  const texts = names.map((name) => [
    name,
    formatOperand(roundedOperands[name] ?? mapElements(operands[name], roundOperand)),
  ]);
  return formatTemplate(template, Object.fromEntries(texts));
}

/** Round to `digits` significant digits, unless the value is short or they are integer digits. */
function roundOperand(value, digits = MIN_DIGITS) {
  const shortValue = roundToDigits(value, MAX_EXACT_DIGITS);
  const isShort = shortValue === roundToDigits(value, RELIABLE_DIGITS);
  return isShort ? shortValue : roundToDigits(value, digits);
}

/** Return the rounded operands and result of the template's sum, or {} if it has none. */
function roundSum(template, operands) {
  const [, sumText, resultName] = template.match(/^(\{.*?\}) = \{(\w+)\}/) ?? [];
  if (!sumText) return {};
  const terms = sumText.split(" + ").map((text) =>
    [...text.matchAll(/(\/ )?\{(\w+)\}/g)].map(([, slash, name]) => ({
      name,
      isDivisor: !!slash,
    })),
  );
  const sum = { terms, resultName, names: [...terms.flat().map(({ name }) => name), resultName] };
  const result = operands[resultName];
  const isScalarSum = typeof result === "number";
  // The elements share the scalar factors, so these have the same digits in all of them.
  const sharedNames = sum.names.filter(
    (name) => !isScalarSum && typeof operands[name] === "number",
  );
  const rows = Array.from(isScalarSum ? [result] : result, (_, index) =>
    Object.fromEntries(sum.names.map((name) => [name, operands[name][index] ?? operands[name]])),
  );
  for (let sharedDigits = MIN_DIGITS; sharedDigits <= MAX_DIGITS; sharedDigits++) {
    const roundedRows = rows.map((row) => roundRow(sum, row, sharedNames, sharedDigits));
    if (!roundedRows.every(Boolean)) continue;
    const getOperand = (name) =>
      typeof operands[name] === "number"
        ? roundedRows[0][name]
        : roundedRows.map((row) => row[name]);
    return Object.fromEntries(sum.names.map((name) => [name, getOperand(name)]));
  }
  return {};
}

/** Round one element of each operand with the fewest digits that add up, or return null. */
function roundRow(sum, row, sharedNames, sharedDigits) {
  const { terms, names, resultName } = sum;
  const result = row[resultName];
  const minDigits = countDistinguishingDigits(row[terms[0][0].name], result);
  const maxDigits = Math.min(Math.max(sharedDigits, minDigits) + EXTRA_ELEMENT_DIGITS, MAX_DIGITS);
  for (let digits = minDigits; digits <= maxDigits; digits++) {
    const getDigits = (name) => (sharedNames.includes(name) ? sharedDigits : digits);
    const rounded = Object.fromEntries(
      names.map((name) => [name, roundOperand(row[name], getDigits(name))]),
    );
    // After cancellation, the result has fewer significant digits than the operands.
    for (let resultDigits = digits; resultDigits >= minDigits; resultDigits--) {
      rounded[resultName] = roundOperand(result, resultDigits);
      if (!Number.isFinite(result) || isSumCorrect(sum, rounded, resultDigits)) return rounded;
    }
  }
  return null;
}

function countDistinguishingDigits(first, second) {
  for (let digits = MIN_DIGITS; digits <= MAX_CHANGE_DIGITS; digits++) {
    if (roundOperand(first, digits) !== roundOperand(second, digits)) return digits;
  }
  return MIN_DIGITS;
}

function isSumCorrect({ terms, resultName }, values, digits) {
  const products = terms.map((factors) =>
    factors.reduce(
      (product, { name, isDivisor }) =>
        isDivisor ? product / values[name] : product * values[name],
      1,
    ),
  );
  const total = products.reduce((first, second) => first + second);
  const result = values[resultName];
  const roundingError = CANCELLATION_TOLERANCE * Math.max(...products.map(Math.abs));
  if (Math.abs(total - result) <= roundingError) return true;
  const resultDigits = result === roundToDigits(result, digits) ? digits : MAX_EXACT_DIGITS;
  // A total that is halfway between two results has no agreed rounding, so test both sides.
  return [-roundingError, roundingError].every(
    (offset) => roundToDigits(total + offset, resultDigits) === result,
  );
}

function mapElements(operand, transform) {
  if (typeof operand === "number") return transform(operand);
  return Array.from(operand, (value) => transform(value));
}

function formatOperand(operand) {
  const text = mapElements(operand, (value) => formatWithDigits(value, MAX_DIGITS));
  if (typeof operand === "number") return operand < 0 ? `(${text})` : text;
  const vectorText = `(${text.join(", ")})`;
  const isBreakable = vectorText.length > MAX_UNBROKEN_CHARACTERS;
  return isBreakable ? vectorText : vectorText.replaceAll(" ", NO_BREAK_SPACE);
}
