// Draws one frame of one run: decision regions, boundaries, weight vectors and point highlights.

import { GRID_SPACING_PIXELS } from "./contour_grid.js";
import { expandFeatures } from "./discriminants.js";
import { prepareCanvas } from "./dom.js";
import { computeWeightArrows } from "./weight_arrows.js";

/** @import { Pixel, Point } from "./numeric.js" */
/** @import { SharedLayers } from "./shared_layers.js" */
/** @import { TraceReplay } from "./trace_replay.js" */

/**
 * @typedef {object} PlotFrame
 * @property {TraceReplay} replay
 * @property {Float64Array} weights
 * @property {Float64Array | null} previousWeights The weights before the update, if it is shown.
 * @property {Point[]} highlightedPoints The points that caused the update.
 * @property {Point[]} witnessPoints A subset of the points that is not separable.
 * @property {Point[]} supportPoints The support vectors.
 */

/** Widths, dash patterns and the padding of rings around markers are in CSS pixels. */
const PLOT_STYLES = {
  boundary: { width: 2 },
  largeCanvasBoundary: { width: 2.4 },
  projectedBoundary: { width: 1.6, isDashed: true },
  previousBoundary: { width: 1.4, opacity: 0.28 },
  margin: { width: 1, opacity: 0.6 },
  arrow: { width: 1.6 },
  cursor: { width: 1.2, opacity: 0.7 },
  misclassified: { width: 1.4, padding: 3 },
  denseMisclassified: { width: 0.7, padding: 1 },
  witness: { width: 1.8, padding: 8, dash: [1, 4] },
  support: { width: 1.6, padding: 5.5 },
  testError: { width: 0.9, padding: 2 },
  singleHighlight: { opacity: 0.55, padding: 9 },
  batchHighlight: { opacity: 0.55, padding: 5 },
};
const DENSE_POINT_COUNT = 400;
const ARROWHEAD_LENGTH_PIXELS = 8;
const ARROWHEAD_ANGLE_RADIANS = 0.45;

/** The renderer of one panel's canvas. */
export class DecisionPlot {
  #context;
  #layers;
  #gridFeatureCache;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#context = canvas.getContext("2d");
  }

  /**
   * @param {SharedLayers} layers
   * @param {PlotFrame} [frame] Omitted if the panel has no run.
   */
  render(layers, frame) {
    const { viewport, staticLayer } = layers;
    const context = prepareCanvas(this.#context.canvas, viewport.width, viewport.height);
    this.#layers = layers;
    if (frame) this.#drawClassifier(frame);
    context.drawImage(staticLayer, 0, 0, viewport.width, viewport.height);
    if (frame) this.#drawPointRings(frame);
  }

  /**
   * Draw a circle over the rendered frame.
   * @param {Pixel} pixel
   * @param {number} radius In CSS pixels.
   */
  drawCursor(pixel, radius) {
    const path = new Path2D();
    path.arc(...pixel, radius, 0, 2 * Math.PI);
    this.#strokePath(path, this.#layers.theme.textColour, PLOT_STYLES.cursor);
  }

  #drawClassifier({ replay, weights, previousWeights, highlightedPoints }) {
    const { regionLayer, markerStyle, isLargeCanvas, viewport } = this.#layers;
    const features = this.#getGridFeatures(replay);
    const margins = replay.computeMargins(weights, features);
    if (viewport.projection) {
      // A point lies outside this plane, so shaded regions would misstate its predicted class.
      this.#drawBoundary(margins, PLOT_STYLES.projectedBoundary);
      this.#drawHighlights(highlightedPoints);
      return;
    }
    const colours = replay.classIndices.map((classIndex) => markerStyle.colours[classIndex]);
    regionLayer.draw(this.#context, margins, colours);
    if (replay.run.margin > 0) this.#drawMarginContours(margins, replay.run.margin, colours);
    if (previousWeights) {
      const previousMargins = replay.computeMargins(previousWeights, features);
      this.#drawBoundary(previousMargins, PLOT_STYLES.previousBoundary);
    }
    this.#drawHighlights(highlightedPoints);
    const boundaryStyle = isLargeCanvas ? PLOT_STYLES.largeCanvasBoundary : PLOT_STYLES.boundary;
    this.#drawBoundary(margins, boundaryStyle);
    if (replay.isLinear) this.#drawWeightVectors(replay, weights, colours);
  }

  #drawMarginContours(margins, level, colours) {
    for (const [label, classMargins] of margins.entries()) {
      const path = new Path2D();
      this.#layers.grid.traceContour(path, classMargins, level);
      this.#strokePath(path, colours[label], PLOT_STYLES.margin);
    }
  }

  #drawBoundary(margins, style) {
    // The margins of two classes have the same zero contour.
    const distinctMargins = margins.length === 2 ? margins.slice(1) : margins;
    const path = new Path2D();
    const writer = style.isDashed ? createDashedWriter(path) : path;
    for (const classMargins of distinctMargins) {
      this.#layers.grid.traceContour(writer, classMargins, 0);
    }
    this.#strokePath(path, this.#layers.theme.textColour, style);
  }

  #drawHighlights(points) {
    const style = points.length > 1 ? PLOT_STYLES.batchHighlight : PLOT_STYLES.singleHighlight;
    this.#context.fillStyle = this.#layers.theme.highlightColour;
    this.#context.globalAlpha = style.opacity;
    this.#context.fill(this.#createRingPath(points, style.padding));
    this.#context.globalAlpha = 1;
  }

  #drawWeightVectors(replay, weights, colours) {
    const { viewport, theme } = this.#layers;
    const arrows = computeWeightArrows(replay, weights, viewport);
    for (const [label, arrow] of arrows.entries()) {
      const colour = arrows.length > 1 ? colours[label] : theme.textColour;
      this.#strokePath(createArrowPath(arrow), colour, PLOT_STYLES.arrow);
    }
  }

  #drawPointRings({ replay, weights, witnessPoints, supportPoints }) {
    const { points, testPoints, theme } = this.#layers;
    // With a = 0 every point is misclassified, so rings would carry no information.
    const isZero = !weights.some(Boolean);
    const misclassified = isZero ? [] : replay.findMisclassified(weights, points);
    const testErrors = isZero ? [] : replay.findTestErrors(weights, testPoints);
    const isDense = points.length > DENSE_POINT_COUNT;
    const style = isDense ? PLOT_STYLES.denseMisclassified : PLOT_STYLES.misclassified;
    const drawRings = (ringPoints, colour, ringStyle) =>
      this.#strokePath(this.#createRingPath(ringPoints, ringStyle.padding), colour, ringStyle);
    drawRings(testErrors, theme.misclassifiedColour, PLOT_STYLES.testError);
    drawRings(misclassified, theme.misclassifiedColour, style);
    drawRings(witnessPoints, theme.textColour, PLOT_STYLES.witness);
    drawRings(supportPoints, theme.textColour, isDense ? style : PLOT_STYLES.support);
  }

  #createRingPath(points, padding) {
    const { viewport, markerStyle } = this.#layers;
    const radius = markerStyle.radius + padding;
    const path = new Path2D();
    for (const point of points) {
      const [x, y] = viewport.pointToPixel(point);
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 2 * Math.PI);
    }
    return path;
  }

  #strokePath(path, colour, { width, opacity = 1, dash = [] }) {
    const context = this.#context;
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.globalAlpha = opacity;
    context.setLineDash(dash);
    context.stroke(path);
    context.globalAlpha = 1;
  }

  /** Return the features of the grid nodes, cached until the grid or the basis changes. */
  #getGridFeatures({ basis }) {
    const { grid } = this.#layers;
    const basisKey = String([basis.centre, basis.scale, basis.terms.length]);
    if (this.#gridFeatureCache?.grid !== grid || this.#gridFeatureCache.basisKey !== basisKey) {
      this.#gridFeatureCache = { grid, basisKey, features: expandFeatures(grid.nodes, basis) };
    }
    return this.#gridFeatureCache.features;
  }
}

/**
 * Wrap a path so that it omits the segments in alternate rows or columns of the grid. `setLineDash` has no effect on a
 * contour, because the dash pattern restarts in each grid cell.
 */
function createDashedWriter(path) {
  let start;
  return {
    moveTo(x, y) {
      start = [x, y];
    },
    lineTo(x, y) {
      const [startX, startY] = start;
      const isSteep = Math.abs(y - startY) > Math.abs(x - startX);
      const position = isSteep ? (startY + y) / 2 : (startX + x) / 2;
      if (Math.floor(position / GRID_SPACING_PIXELS) % 2) return;
      path.moveTo(startX, startY);
      path.lineTo(x, y);
    },
  };
}

function createArrowPath({ origin, vector }) {
  const [deltaX, deltaY] = vector;
  const tipX = origin[0] + deltaX;
  const tipY = origin[1] + deltaY;
  const shaftAngle = Math.atan2(deltaY, deltaX);
  const segments = [
    { angle: shaftAngle, length: Math.hypot(deltaX, deltaY) },
    { angle: shaftAngle + ARROWHEAD_ANGLE_RADIANS, length: ARROWHEAD_LENGTH_PIXELS },
    { angle: shaftAngle - ARROWHEAD_ANGLE_RADIANS, length: ARROWHEAD_LENGTH_PIXELS },
  ];
  const path = new Path2D();
  for (const { angle, length } of segments) {
    path.moveTo(tipX, tipY);
    path.lineTo(tipX - length * Math.cos(angle), tipY - length * Math.sin(angle));
  }
  return path;
}
