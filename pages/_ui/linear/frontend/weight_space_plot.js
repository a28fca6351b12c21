// Draws the trajectory of two weights over the criterion, up to the current frame.

import { prepareCanvas } from "./dom.js";
import { renderAxisLayer } from "./static_layer.js";
import { decodeSeries } from "./trace_replay.js";
import { Viewport } from "./viewport.js";

/** @import { SharedLayers } from "./shared_layers.js" */

const AXIS_NAMES = ["a₁", "a₂"];
const REGION_OPACITY = 0.09;
const SOLUTION_OPACITY = 0.55;
const FUTURE_OPACITY = 0.22;
const TRAJECTORY_WIDTH_PIXELS = 1.8;
const MARKER_RADIUS_PIXELS = 5.5;

/** The renderer of one panel's weight space. It sets `data-frame` on its canvas. */
export class WeightSpacePlot {
  #weightSpace;
  #trajectory;
  #background;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
  }

  /** @param {object | null} weightSpace A `WeightSpacePayload` of panel_payload.py. */
  load(weightSpace) {
    this.#weightSpace = weightSpace;
    this.#trajectory = weightSpace && decodeVertices(weightSpace.trajectory);
    this.#background = null;
  }

  /**
   * @param {SharedLayers} layers Provides the size, which is that of the decision plot, and the theme.
   * @param {number | null} frame Null clears the canvas.
   * @param {number} [remainingFraction] See `PlaybackClock.remainingFraction`.
   */
  render(layers, frame, remainingFraction = 0) {
    const { width, height } = layers.viewport;
    const context = prepareCanvas(this.canvas, width, height);
    if (frame === null || !this.#weightSpace) return;
    if (this.#background?.sharedViewport !== layers.viewport) this.#renderBackground(layers);
    const { image, pixels } = this.#background;
    context.drawImage(image, 0, 0, width, height);

    const previous = pixels[Math.max(frame - 1, 0)];
    const current = pixels[frame].map(
      (position, axis) => position + remainingFraction * (previous[axis] - position),
    );
    const [, trajectoryColour] = layers.markerStyle.colours;
    context.strokeStyle = trajectoryColour;
    context.fillStyle = trajectoryColour;
    context.lineWidth = TRAJECTORY_WIDTH_PIXELS;
    context.stroke(createPolyline([...pixels.slice(0, frame), current]));
    context.stroke(createCircle(pixels[0]));
    context.fill(createCircle(current));
    this.canvas.dataset.frame = frame;
  }

  #renderBackground({ viewport: sharedViewport, theme, markerStyle }) {
    const { viewBounds, regions, solutionRegion } = this.#weightSpace;
    const viewport = new Viewport(viewBounds, sharedViewport.width, sharedViewport.height);
    const toPixels = (vertices) => vertices.map((vertex) => viewport.toPixel(vertex));
    const image = renderAxisLayer(viewport, AXIS_NAMES, theme);
    const context = image.getContext("2d");
    const fillRegion = (region, colour, opacity) => {
      context.fillStyle = colour;
      context.globalAlpha = opacity;
      context.fill(createPolyline(toPixels(decodeVertices(region))));
    };
    const [criterionColour, trajectoryColour, solutionColour] = markerStyle.colours;
    const pixels = toPixels(this.#trajectory);
    // Each shape goes below the earlier ones, so that the axis labels stay on top.
    context.globalCompositeOperation = "destination-over";
    context.strokeStyle = trajectoryColour;
    context.globalAlpha = FUTURE_OPACITY;
    context.stroke(createPolyline(pixels));
    fillRegion(solutionRegion, solutionColour, SOLUTION_OPACITY);
    for (const region of regions) fillRegion(region, criterionColour, REGION_OPACITY);
    this.#background = { sharedViewport, image, pixels };
  }
}

function decodeVertices(series) {
  const { values } = decodeSeries(series);
  return Array.from({ length: values.length / 2 }, (_, row) => [
    values[2 * row],
    values[2 * row + 1],
  ]);
}

function createPolyline(pixels) {
  const path = new Path2D();
  for (const pixel of pixels) path.lineTo(...pixel);
  return path;
}

function createCircle(pixel) {
  const path = new Path2D();
  path.arc(...pixel, MARKER_RADIUS_PIXELS, 0, 2 * Math.PI);
  return path;
}
