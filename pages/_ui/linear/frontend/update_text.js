// The text that explains one update: its formula with numbers substituted, and its notes.

import { formatEquation } from "./equation.js";
import { formatCount, formatNumber, formatTemplate, formatWithDigits } from "./format.js";

/** @import { TraceReplay } from "./trace_replay.js" */

const SAMPLE_MARGIN_DIGITS = 4;

/**
 * Substitute the operands of a frame into the rule's update template.
 * @param {TraceReplay} replay
 * @param {number} frame
 * @returns {string} For example "(0, 0, 0) + 1 × (2, −1, 1) = (2, −1, 1)".
 */
export function formatUpdateEquation(replay, frame) {
  return formatEquation(replay.run.training.updateTemplate, (name) => replay.getValue(name, frame));
}

/**
 * Describe the weights before the first update.
 * @param {TraceReplay} replay
 * @param {Record<string, string>} messages
 * @returns {string}
 */
export function formatStartWeights(replay, messages) {
  if (!replay.getValue("weights", 0).some(Boolean)) return messages.initial_weights;
  return formatEquation(messages.start_weights, () => replay.getValue("weights_after", 0));
}

/**
 * Describe the cause and the context of a frame's update.
 * @param {TraceReplay} replay
 * @param {number} frame
 * @param {string[]} classNames Indexed by class index.
 * @param {string[]} weightNames The name of each weight's term.
 * @param {Record<string, string>} messages Has the template "note.<name>" for each note.
 * @returns {string[]}
 */
export function formatUpdateNotes(replay, frame, classNames, weightNames, messages) {
  const { training, margin, isWhitened, displayedIndices } = replay.run;
  const getValue = (name) => replay.getValue(name, frame);
  const getClassName = (name) => classNames[replay.classIndices[getValue(name)]];
  const hasSample = getValue("sample_index") >= 0;
  const isMulticlass = replay.classIndices.length > 2;

  const noteNames = training.updateNotes.filter((name) => name !== "max_residual" || hasSample);
  if (isMulticlass) noteNames.push("displayed_class");
  if (isMulticlass && training.updatesCompetingClass) noteNames.push("competing_class");
  if (isWhitened) noteNames.push("whitened");
  else if (!replay.isLinear) noteNames.push("weight_names");

  const values = {
    sample_number: getValue("sample_index") + 1,
    sample_margin: formatWithDigits(getValue("sample_margin") ?? Number.NaN, SAMPLE_MARGIN_DIGITS),
    required_margin: formatNumber(margin),
    batch_size: getValue("batch_size"),
    pocket_update: formatCount(getValue("pocket_update")),
    displayed_class: getClassName("displayed_label"),
    competing_class: getClassName("competing_label"),
    weight_names: formatWeightNames(displayedIndices, weightNames),
  };
  return noteNames.map((name) => formatTemplate(messages[`note.${name}`], values));
}

/** An ellipsis stands for the weights that the server has left out of the operands. */
function formatWeightNames(displayedIndices, weightNames) {
  const names = displayedIndices.flatMap((weightIndex, index) => {
    const hasGap = weightIndex > (displayedIndices[index - 1] ?? -1) + 1;
    return hasGap ? ["…", weightNames[weightIndex]] : weightNames[weightIndex];
  });
  return `(${names.join(", ")})`;
}
