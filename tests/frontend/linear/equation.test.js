import assert from "node:assert/strict";
import { test } from "node:test";
import { formatEquation } from "../../../pages/_ui/linear/frontend/equation.js";
import { createRandomGenerator } from "./support.js";

const PERCEPTRON_TEMPLATE = "{before} + {step} × {y} = {after}";
const LMS_TEMPLATE = "{before} + {step} × {residual} × {y} = {after}";
const RELAXATION_TEMPLATE = "{before} + {step} × {residual} / {norm} × {y} = {after}";

function format(template, operands) {
  return formatEquation(template, (name) => operands[name]).replaceAll("\u00a0", " ");
}

/** Assert that the printed sum is within half a unit of the last digit of the printed result. */
function assertAddsUp(text) {
  const parts = text.replaceAll("−", "-").split(/ [+×/=] /);
  const [before, ...rest] = parts.map((part) => part.replace(/[()]/g, "").split(", "));
  const [y, after] = rest.splice(-2);
  const [step, residual, norm = 1] = rest.flat().map(Number);
  for (const [index, resultText] of after.entries()) {
    const total = Number(before[index]) + ((step * residual) / norm) * Number(y[index]);
    const [, decimals = "", exponent = 0] = resultText.match(/^-?\d+(?:\.(\d+))?(?:e(.+))?$/);
    const unit = 10 ** (Number(exponent) - decimals.length);
    assert.ok(Math.abs(total - Number(resultText)) <= unit / 2, text);
  }
}

test("heights and weights are printed exactly", () => {
  const operands = { before: [1234.5, -1803.25, 12], step: 1, y: [-170.2, 65.35, -1] };
  operands.after = operands.before.map((value, index) => value + operands.y[index]);
  assert.equal(
    format(PERCEPTRON_TEMPLATE, operands),
    "(1234.5, −1803.25, 12) + 1 × (−170.2, 65.35, −1) = (1064.3, −1737.9, 11)",
  );
});

for (const [name, template] of Object.entries({ LMS_TEMPLATE, RELAXATION_TEMPLATE })) {
  test(`random sums of ${name} add up at every scale, and stay short`, () => {
    const random = createRandomGenerator(1);
    const lengths = [];
    for (let trial = 0; trial < 500; trial++) {
      const weightCount = trial % 5 ? 3 : 21;
      const createVector = (scale) =>
        Array.from({ length: weightCount }, () => scale * (random() - 0.5));
      const scale = 10 ** (6 * random() - 2);
      const norm = template === RELAXATION_TEMPLATE ? 1 + random() : 1;
      const [before, y] = [createVector(1 / scale), createVector(scale)];
      const [step, residual] = [random() / scale ** 2, 2 * random() - 1];
      const after = before.map((value, index) => value + ((step * residual) / norm) * y[index]);
      const text = format(template, { before, step, residual, norm, y, after });
      assertAddsUp(text);
      assert.doesNotMatch(text, /[1-9]\d{11}/);
      if (weightCount === 3) lengths.push(text.length);
    }
    assert.ok(lengths.sort((first, second) => first - second)[lengths.length / 2] < 130);
  });
}

test("a small change is not rounded away", () => {
  const before = [1 / 3];
  const text = format(PERCEPTRON_TEMPLATE, { before, step: 1e-5, y: [2], after: [1 / 3 + 2e-5] });
  assert.equal(text, "(0.33333) + 1e−5 × (2) = (0.33335)");
});

test("a scalar sum adds up, and later operands are only rounded", () => {
  const operands = { b: 1, step: 0.9, e: 2 / 3, next: 1.6, a: [1 / 3, 2] };
  assert.equal(
    format("{b} + {step} × {e} = {next},  a = {a}", operands),
    "1 + 0.9 × 0.6667 = 1.6,  a = (0.3333, 2)",
  );
});

test("a diverged run is printed with symbols", () => {
  const operands = { before: [1e308, 1], step: 10, y: [1e308, NaN], after: [Infinity, NaN] };
  assert.equal(format(PERCEPTRON_TEMPLATE, operands), "(1e308, 1) + 10 × (1e308, –) = (∞, –)");
});
