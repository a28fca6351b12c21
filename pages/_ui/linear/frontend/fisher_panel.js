// The panel in which the user turns a projection line, and sees the histograms and the criterion.

import { getEventPixel, prepareCanvas, setText } from "./dom.js";
import { formatEquation } from "./equation.js";
import {
  computeHistogram,
  computeMean,
  computeScatter,
  evaluateCriterion,
  findOptimalDirection,
} from "./fisher_criterion.js";
import { formatNumber, formatTemplate } from "./format.js";
import { computeDistance } from "./numeric.js";
import { SharedLayers } from "./shared_layers.js";

/** @import { PointStore } from "./point_store.js" */

const BIN_COUNT = 30;
const BAR_OPACITY = 0.6;
const PROJECTOR_OPACITY = 0.22;
/** With more points, the segments from the points to the line would cover the plot. */
const MAX_PROJECTOR_COUNT = 300;
const TICK_HALF_LENGTH_PIXELS = 4;
const HANDLE_RADIUS_PIXELS = 8;
/** The distance from the pivot to the handle, as a fraction of the shorter side of the canvas. */
const HANDLE_DISTANCE_FRACTION = 0.3;
const HALF_TURN_DEGREES = 180;

/**
 * Binds a `.fisher-panel` element. The geometry is in pixels, so that the projection looks
 * orthogonal even if the axes have different scales; the criterion is invariant to that scaling.
 */
export class FisherPanel {
  /** Anticlockwise from the horizontal axis, in radians. */
  #angle = 0;
  #layers = new SharedLayers();
  #geometry = null;
  #payload;
  #plot;
  #slider;

  /**
   * @param {HTMLElement} element
   * @param {() => void} onChange Called when the angle changes.
   */
  constructor(element, onChange) {
    this.element = element;
    this.#plot = element.querySelector(".projection-plot");
    this.#slider = element.querySelector("input");
    const setAngle = (angle) => {
      this.#angle = angle;
      onChange();
    };
    const followPointer = (event) => {
      if (!this.#geometry || !this.#plot.hasPointerCapture(event.pointerId)) return;
      const [x, y] = getEventPixel(this.#plot, event);
      const [pivotX, pivotY] = this.#geometry.pivot;
      setAngle(Math.atan2(pivotY - y, x - pivotX));
    };
    this.#plot.onpointerdown = (event) => {
      this.#plot.setPointerCapture(event.pointerId);
      followPointer(event);
    };
    this.#plot.onpointermove = followPointer;
    this.#slider.oninput = () => setAngle((this.#slider.value * Math.PI) / HALF_TURN_DEGREES);
    element.querySelector("button").onclick = () => {
      const [x, y] = this.#geometry.optimum;
      setAngle(Math.atan2(-y, x));
    };
  }

  /** @param {object} payload A `CanvasPayload` of canvas_payload.py. */
  load(payload) {
    this.#payload = payload;
  }

  /**
   * @param {PointStore} store
   * @param {object} theme See `SharedLayers.theme`.
   */
  render(store, theme) {
    const layers = this.#layers;
    const { clientWidth: width, clientHeight: height } = this.#plot;
    layers.theme = theme;
    layers.update(store, this.#payload, width, height);
    if (this.#geometry?.staticLayer !== layers.staticLayer) this.#geometry = createGeometry(layers);
    const context = prepareCanvas(this.#plot, width, height);
    const direction = [Math.cos(this.#angle), -Math.sin(this.#angle)];
    this.element.querySelector(".details").hidden = !this.#geometry;
    if (this.#geometry) {
      const { classes, pivot } = this.#geometry;
      const positions = classes.map((pixels) =>
        pixels.map(([x, y]) => (x - pivot[0]) * direction[0] + (y - pivot[1]) * direction[1]),
      );
      this.#drawLine(context, direction, positions);
      this.#drawHistograms(positions);
    }
    context.drawImage(layers.staticLayer, 0, 0, width, height);
    this.#renderCriterion(direction);
  }

  #drawLine(context, [directionX, directionY], positions) {
    const { classes, colours, pivot } = this.#geometry;
    const { viewport, theme, points } = this.#layers;
    const toPixel = (along, across = 0) => [
      pivot[0] + along * directionX - across * directionY,
      pivot[1] + along * directionY + across * directionX,
    ];
    const strokeSegments = (segments, colour, opacity, width) => {
      const path = new Path2D();
      for (const [start, end] of segments) {
        path.moveTo(...start);
        path.lineTo(...end);
      }
      Object.assign(context, { strokeStyle: colour, globalAlpha: opacity, lineWidth: width });
      context.stroke(path);
    };
    for (const [label, values] of positions.entries()) {
      if (points.length <= MAX_PROJECTOR_COUNT) {
        const projectors = values.map((value, index) => [classes[label][index], toPixel(value)]);
        strokeSegments(projectors, colours[label], PROJECTOR_OPACITY, 1);
      }
      const ticks = values.map((value) =>
        [-1, 1].map((side) => toPixel(value, side * TICK_HALF_LENGTH_PIXELS)),
      );
      strokeSegments(ticks, colours[label], 1, 1.5);
    }
    const length = viewport.width + viewport.height;
    strokeSegments([[toPixel(-length), toPixel(length)]], theme.textColour, 1, 1.5);
    const handle = toPixel(HANDLE_DISTANCE_FRACTION * Math.min(viewport.width, viewport.height));
    context.fillStyle = theme.backgroundColour;
    context.beginPath();
    context.arc(...handle, HANDLE_RADIUS_PIXELS, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }

  #drawHistograms(positions) {
    const canvas = this.element.querySelector(".histograms");
    const { clientWidth: width, clientHeight: height } = canvas;
    const context = prepareCanvas(canvas, width, height);
    const { colours, radius } = this.#geometry;
    const histograms = positions.map((values) => computeHistogram(values, radius, BIN_COUNT));
    const heightPerCount = height / Math.max(...histograms.flat());
    const binWidth = width / BIN_COUNT;
    context.globalAlpha = BAR_OPACITY;
    for (const [label, counts] of histograms.entries()) {
      context.fillStyle = colours[label];
      for (const [bin, count] of counts.entries()) {
        context.fillRect(bin * binWidth, height, binWidth - 1, -count * heightPerCount);
      }
    }
  }

  #renderCriterion(direction) {
    const setElementText = (selector, text) => setText(this.element.querySelector(selector), text);
    if (!this.#geometry) {
      setElementText(".fisher-criterion", "");
      return;
    }
    const { messages, terms } = this.#payload;
    const { scatter, optimum, classes } = this.#geometry;
    const { unitsPerPixel, projection } = this.#layers.viewport;
    const { between, within, criterion } = evaluateCriterion(scatter, direction);
    const maximum = evaluateCriterion(scatter, optimum).criterion;
    // The same projection as a unit vector in data coordinates.
    const weights = [direction[0] / unitsPerPixel[0], -direction[1] / unitsPerPixel[1]];
    const norm = Math.hypot(...weights);
    const operands = { between: between / norm ** 2, within: within / norm ** 2, criterion };
    const quotient = formatEquation("{between} / {within} = {criterion}", (name) => operands[name]);
    const unitVector = weights.map((weight) => formatNumber(Number((weight / norm).toFixed(6))));
    const formula = messages[classes.length === 2 ? "fisher.two_classes" : "fisher.many_classes"];
    const format = (name, value) =>
      formatTemplate(messages[`fisher.${name}`], { criterion: formatNumber(value) });
    setElementText(".fisher-criterion", format("criterion", criterion));
    setElementText(".fisher-maximum", format("maximum", maximum));
    setElementText(
      ".fisher-equation",
      formatTemplate(formula, { direction: `(${unitVector.join(", ")})`, quotient }),
    );
    this.element.querySelector(".plane-note").hidden = !projection && terms.length === 2;
    const degrees = (this.#angle * HALF_TURN_DEGREES) / Math.PI;
    if (Math.round(degrees) !== Number(this.#slider.value)) {
      this.#slider.value = (degrees + 2 * HALF_TURN_DEGREES) % HALF_TURN_DEGREES;
    }
  }
}

/** Compute what does not depend on the angle, or return null for fewer than two classes. */
function createGeometry({ points, viewport, markerStyle, staticLayer }) {
  const classIndices = [...new Set(points.map((point) => point.at(-1)))];
  if (classIndices.length < 2) return null;
  const classes = classIndices.map((classIndex) =>
    points
      .filter((point) => point.at(-1) === classIndex)
      .map((point) => viewport.pointToPixel(point)),
  );
  const pivot = computeMean(classes.flat());
  const scatter = computeScatter(classes);
  return {
    staticLayer,
    classes,
    colours: classIndices.map((classIndex) => markerStyle.colours[classIndex]),
    pivot,
    radius: Math.max(1, ...classes.flat().map((pixel) => computeDistance(pixel, pivot))),
    scatter,
    optimum: findOptimalDirection(scatter),
  };
}
