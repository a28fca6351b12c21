import assert from "node:assert/strict";
import { test } from "node:test";
import {
  formatUpdateEquation,
  formatUpdateNotes,
} from "../../../pages/_ui/linear/frontend/update_text.js";
import { makeReplay, QUADRATIC_TERMS } from "./support.js";

const CLASS_NAMES = ["a", "b", "c", "d", "e"];
const WEIGHT_NAMES = ["x₁", "x₂", "x₁²", "x₁x₂", "x₂²", "bias"];
const MESSAGES = {
  "note.weight_names": "{weight_names}",
  "note.margin_violation": "{sample_number}: {sample_margin} ≤ {required_margin}",
  "note.max_residual": "residual {sample_number}",
  "note.displayed_class": "class {displayed_class}",
  "note.competing_class": "competing {competing_class}",
  "note.whitened": "whitened",
};

test("negative scalars are parenthesised and every weight is shown", () => {
  const columns = { step: [-0.5], direction: [[1, -2, 1, -7, 4, 1]] };
  const training = { updateTemplate: "{step} × {direction}" };
  const replay = makeReplay(columns, { training, terms: QUADRATIC_TERMS });
  assert.equal(
    formatUpdateEquation(replay, 0).replaceAll("\u00a0", " "),
    "(−0.5) × (1, −2, 1, −7, 4, 1)",
  );
});

test("the weights of polynomial features are named, with an ellipsis for omitted ones", () => {
  const options = {
    training: { updateNotes: [] },
    terms: QUADRATIC_TERMS,
    displayedIndices: [1, 2, 5],
  };
  assert.deepEqual(
    formatUpdateNotes(makeReplay({}, options), 0, CLASS_NAMES, WEIGHT_NAMES, MESSAGES),
    ["(…, x₂, x₁², …, bias)"],
  );
});

test("multiclass notes follow the rule's notes and map labels to class names", () => {
  const replay = makeReplay(
    { sample_index: [6], sample_margin: [-1.5], displayed_label: [2], competing_label: [1] },
    {
      classIndices: [0, 2, 4],
      margin: 1,
      isWhitened: true,
      training: { updateNotes: ["margin_violation"], updatesCompetingClass: true },
    },
  );
  assert.deepEqual(formatUpdateNotes(replay, 0, CLASS_NAMES, WEIGHT_NAMES, MESSAGES), [
    "7: −1.5 ≤ 1",
    "class e",
    "competing c",
    "whitened",
  ]);
});

test("the residual note is omitted for an update with no sample", () => {
  const training = { updateNotes: ["max_residual"] };
  const replay = makeReplay({ update: [1, 2], sample_index: [-1, 0] }, { training });
  assert.deepEqual(formatUpdateNotes(replay, 0, CLASS_NAMES, WEIGHT_NAMES, MESSAGES), []);
  assert.deepEqual(formatUpdateNotes(replay, 1, CLASS_NAMES, WEIGHT_NAMES, MESSAGES), [
    "residual 1",
  ]);
});
