// The sparklines of the error count and the criterion under each canvas.

/** @import { TraceReplay } from "./trace_replay.js" */

/** The curves leave 4% of the height free at the top and the bottom, so strokes are not clipped. */
const CURVE_BASELINE = 0.96;
const CURVE_HEIGHT = 0.92;
const VERTEX_DECIMALS = 3;

/**
 * Scale a curve to the unit square, with y down and update numbers on a log(1 + x) axis.
 * @param {ArrayLike<number>} updates The update number of each value, in ascending order.
 * @param {number[]} values Non-negative. Non-finite values, from a diverged run, go to the top.
 * @returns {[number, number][]}
 */
export function computeCurveVertices(updates, values) {
  const lastUpdate = updates[updates.length - 1];
  const maxValue = Math.max(...values.filter(Number.isFinite)) || 1;
  return values.map((value, frame) => {
    const relativeValue = Number.isFinite(value) ? value / maxValue : 1;
    return [scaleUpdate(updates[frame], lastUpdate), CURVE_BASELINE - CURVE_HEIGHT * relativeValue];
  });
}

function scaleUpdate(update, lastUpdate) {
  return Math.log1p(update) / (Math.log1p(lastUpdate) || 1);
}

/** Draws each curve twice: faint in full, and opaque up to the current update. */
export class LearningCurves {
  #element;
  #lastUpdate = 0;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /** @param {TraceReplay} replay */
  load(replay) {
    this.#lastUpdate = replay.updates[replay.lastFrame];
    const errorCounts = Array.from(replay.getSeries("error_count"));
    const logCriterion = Array.from(replay.getSeries("criterion") ?? [], Math.log1p);
    this.#setVertices(".error-count", computeCurveVertices(replay.updates, errorCounts));
    this.#setVertices(".criterion", computeCurveVertices(replay.updates, logCriterion));
  }

  /** @param {number} update The last update to draw opaque. */
  render(update) {
    const hiddenPercent = 100 * (1 - scaleUpdate(update, this.#lastUpdate));
    this.#element.querySelector(".elapsed").style.clipPath = `inset(0 ${hiddenPercent}% 0 0)`;
  }

  #setVertices(selector, vertices) {
    const pairs = vertices.map((vertex) => vertex.map((value) => value.toFixed(VERTEX_DECIMALS)));
    for (const polyline of this.#element.querySelectorAll(selector)) {
      polyline.setAttribute("points", pairs.join(" "));
    }
  }
}
