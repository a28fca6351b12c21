// The panel of one rule: its plot, its metrics, the current update and the diagnosis.

import { DecisionPlot } from "./decision_plot.js";
import { setText } from "./dom.js";
import { formatCount, formatNumber, formatTemplate, formatWithDigits } from "./format.js";
import { LearningCurves } from "./learning_curves.js";
import { TraceReplay } from "./trace_replay.js";
import { formatStartWeights, formatUpdateEquation, formatUpdateNotes } from "./update_text.js";
import { WeightSpacePlot } from "./weight_space_plot.js";

/** @import { PlaybackClock } from "./playback_clock.js" */
/** @import { SharedLayers } from "./shared_layers.js" */

const STEP_DIGITS = 4;

/** Binds a `.panel` element to a run. */
export class RulePanel {
  /** @type {TraceReplay | null} Null while the points cannot be trained on. */
  replay = null;
  #payload;
  #learningCurves;
  #weightSpacePlot;
  #testErrorCounts = [];

  /**
   * @param {HTMLElement} element
   * @param {(request: {fix: string, rule: string}) => void} onApplyFix
   */
  constructor(element, onApplyFix) {
    this.element = element;
    this.canvas = element.querySelector(".plot");
    this.#weightSpacePlot = new WeightSpacePlot(element.querySelector(".weight-space"));
    this.plot = new DecisionPlot(this.canvas);
    this.#learningCurves = new LearningCurves(element.querySelector(".learning-curves"));
    element.querySelector(".suggested-fix").onclick = () =>
      onApplyFix({ fix: this.replay.run.training.suggestedFix, rule: element.dataset.rule });
  }

  /**
   * @param {object} panel A `PanelPayload` of panel_payload.py.
   * @param {object} payload The `CanvasPayload` that contains it, with the result of `splitPoints`.
   */
  load({ name, title, run }, payload) {
    this.#payload = payload;
    this.replay = run && new TraceReplay(run, payload.terms, payload.classIndices);
    this.element.dataset.rule = name;
    this.#setText("h2", title);
    this.#weightSpacePlot.load(run?.weightSpace);
    this.#testErrorCounts = [];
    if (!run) return;
    const { updateFormula, suggestedFix, automaticStep } = run.training;
    const stepText = automaticStep ? `,  η = ${formatWithDigits(automaticStep, STEP_DIGITS)}` : "";
    this.#learningCurves.load(this.replay);
    this.#setVisible("dl .criterion", Boolean(run.series.criterion));
    this.#setVisible(".learning-curves", this.replay.lastFrame > 1);
    this.#setVisible(".test-error-count", payload.testPoints.length > 0);
    this.#setVisible(".suggested-fix", Boolean(suggestedFix));
    this.#setText(".update-formula", updateFormula + stepText);
    this.#setText(".suggested-fix", payload.messages[`fix.${suggestedFix}`] ?? "");
  }

  /**
   * Show the run's last frame at or before the clock's update.
   * @param {SharedLayers} layers
   * @param {PlaybackClock} clock
   * @param {boolean} isRunStale Whether to show only the points.
   */
  render(layers, clock, isRunStale) {
    // An undo can change the number of features before the server responds.
    const hasSameFeatures = this.replay?.basis.centre.length === layers.featureCount;
    const replay = hasSameFeatures && !isRunStale ? this.replay : null;
    const { showsWeightSpace, trainingPoints } = this.#payload;
    this.#setVisible(".details, .status", Boolean(replay));
    if (!replay) {
      this.plot.render(layers);
      if (showsWeightSpace) this.#weightSpacePlot.render(layers, null);
      return;
    }
    const frame = replay.findFrame(clock.update);
    const isLastFrame = frame === replay.lastFrame;
    // A run that has already stopped has no frame at the clock's update, and is not animated.
    const isCurrent = replay.updates[frame] === clock.update;
    const showsUpdate = frame > 0 && isCurrent && !clock.isFinished;
    const remainingFraction = isCurrent ? clock.remainingFraction : 0;
    const getFinalPoints = (indices) =>
      isLastFrame ? indices.map((index) => trainingPoints[index]) : [];
    this.plot.render(layers, {
      replay,
      weights: replay.interpolateWeights(frame, remainingFraction),
      previousWeights: showsUpdate ? replay.getValue("previous_weights", frame) : null,
      highlightedPoints: showsUpdate ? this.#findUpdateSamples(frame) : [],
      witnessPoints: getFinalPoints(replay.run.witnessIndices),
      supportPoints: getFinalPoints(replay.run.supportIndices),
    });
    if (showsWeightSpace) this.#weightSpacePlot.render(layers, frame, remainingFraction);
    this.#renderMetrics(frame);
    this.#renderStatus(frame, isLastFrame);
    this.#renderUpdate(frame);
  }

  #findUpdateSamples(frame) {
    const { replay } = this;
    const points = this.#payload.trainingPoints;
    if (replay.run.training.highlightsAllViolations) {
      const previousWeights = replay.getValue("previous_weights", frame);
      return replay.findMisclassified(previousWeights, points, replay.run.margin);
    }
    const sampleIndex = replay.getValue("sample_index", frame);
    return sampleIndex >= 0 ? [points[sampleIndex]] : [];
  }

  #renderMetrics(frame) {
    const { replay } = this;
    const { messages, testPoints, trainingPoints } = this.#payload;
    const formatErrors = (count, { length }) =>
      testPoints.length > 0
        ? formatTemplate(messages.fraction, {
            count: formatCount(count),
            total: formatCount(length),
          })
        : formatCount(count);
    const weights = replay.getValue("weights", frame);
    const errorCount = replay.getValue("error_count", frame);
    this.#testErrorCounts[frame] ??= replay.findTestErrors(weights, testPoints).length;
    this.#setText("dd.error-count", formatErrors(errorCount, trainingPoints));
    this.#setText("dd.test-error-count", formatErrors(this.#testErrorCounts[frame], testPoints));
    this.#setText("dd.criterion", formatNumber(replay.getValue("criterion", frame) ?? Number.NaN));
    this.#learningCurves.render(replay.getValue("update", frame));
  }

  #renderStatus(frame, isLastFrame) {
    const { replay } = this;
    const { messages } = this.#payload;
    const { training, diagnosis, mismatchUpdate } = replay.run;
    const update = replay.getValue("update", frame);
    const epoch = replay.getValue("epoch", frame);
    let outcome = isLastFrame ? training.outcome : "";
    let statusText = training.outcomeLabel;
    if (mismatchUpdate !== null && update >= mismatchUpdate) {
      outcome = training.outcome;
      statusText = formatTemplate(messages.differs_from, { update: formatCount(mismatchUpdate) });
    } else if (!isLastFrame) {
      const template = epoch === undefined ? messages.update_number : messages.progress;
      statusText = formatTemplate(template, {
        update: formatCount(update),
        epoch: formatCount(epoch),
      });
    }
    this.element.querySelector(".diagnosis").classList.toggle("pending", !isLastFrame);
    this.element.querySelector(".status").dataset.outcome = outcome;
    this.#setText(".status", statusText);
    this.#setText(".diagnosis span", isLastFrame ? diagnosis : training.ruleDescription);
  }

  #renderUpdate(frame) {
    const { replay } = this;
    const { messages, dataset, weightNames } = this.#payload;
    // The single frame of the user's final weights is not a start vector.
    const isInitial = frame === 0 && (replay.lastFrame > 0 || Boolean(replay.run.series.epoch));
    const equation = isInitial
      ? formatStartWeights(replay, messages)
      : formatUpdateEquation(replay, frame);
    const notes = isInitial
      ? []
      : formatUpdateNotes(replay, frame, dataset.classes, weightNames, messages);
    this.#setText(".update-equation", equation);
    this.#setText(".update-notes", notes.join(" · "));
  }

  #setText(selector, text) {
    setText(this.element.querySelector(selector), text);
  }

  #setVisible(selector, isVisible) {
    for (const element of this.element.querySelectorAll(selector))
      element.toggleAttribute("hidden", !isVisible);
  }
}
