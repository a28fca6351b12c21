// The axes and the points, which are the same in every panel and every frame.

import { formatPolygonPath } from "./format.js";
import { X_AXIS, Y_AXIS } from "./viewport.js";

/** @import { Point } from "./numeric.js" */
/** @import { Viewport } from "./viewport.js" */

const ZERO_LINE_OPACITY = 0.2;
const GRID_LINE_OPACITY = 0.06;
const TICK_LABEL_OPACITY = 0.62;
const AXIS_NAME_OPACITY = 0.8;
/** Tick labels closer than this to a canvas edge would overlap an axis name or the other axis. */
const TICK_LABEL_INSET_PIXELS = { top: 30, right: 22, bottom: 16, left: 14 };
/** In units of the marker radius. */
const MARKER_OUTLINE_WIDTH = 0.4;
const TEST_MARKER_SCALE = 0.8;
const TEST_MARKER_OPACITY = 0.75;
const MIN_OUTLINED_RADIUS_PIXELS = 3;

/**
 * Render the axes and the points on a transparent image, at the device's pixel ratio.
 * @param {Viewport} viewport
 * @param {{trainingPoints: Point[], testPoints: Point[], axes: string[]}} content
 * @param {{polygons: [number, number][][], colours: string[], radius: number}} markerStyle
 * @param {{textColour: string, backgroundColour: string, fontFamily: string}} theme
 * @returns {OffscreenCanvas}
 */
export function renderStaticLayer(viewport, content, markerStyle, theme) {
  const canvas = renderAxisLayer(viewport, viewport.projection?.axisNames ?? content.axes, theme);
  const context = canvas.getContext("2d");
  const { colours, radius } = markerStyle;
  context.lineWidth = MARKER_OUTLINE_WIDTH;
  context.globalAlpha = TEST_MARKER_OPACITY;
  const testStyle = { ...markerStyle, radius: TEST_MARKER_SCALE * radius };
  drawMarkers(context, viewport, content.testPoints, testStyle, (path, classIndex) => {
    context.strokeStyle = colours[classIndex];
    context.stroke(path);
  });
  context.globalAlpha = 1;
  context.strokeStyle = theme.backgroundColour;
  drawMarkers(context, viewport, content.trainingPoints, markerStyle, (path, classIndex) => {
    context.fillStyle = colours[classIndex];
    if (radius > MIN_OUTLINED_RADIUS_PIXELS) context.stroke(path);
    context.fill(path);
  });
  return canvas;
}

/**
 * Render the grid lines, the tick labels and the axis names, as `renderStaticLayer` does.
 * @param {Viewport} viewport
 * @param {string[]} axisNames
 * @param {{textColour: string, fontFamily: string}} theme
 * @returns {OffscreenCanvas} The units of its context are CSS pixels.
 */
export function renderAxisLayer(viewport, axisNames, theme) {
  const { width, height } = viewport;
  const canvas = new OffscreenCanvas(width * devicePixelRatio, height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = theme.textColour;
  context.font = `10.5px ${theme.fontFamily}`;
  drawXTicks(context, viewport, axisNames[X_AXIS]);
  drawYTicks(context, viewport);
  context.font = `12px ${theme.fontFamily}`;
  drawAxisNames(context, viewport, axisNames);
  return canvas;
}

function drawXTicks(context, viewport, axisName) {
  const { left, right } = TICK_LABEL_INSET_PIXELS;
  for (const { value, label, position } of viewport.computeTicks(X_AXIS)) {
    context.globalAlpha = value === 0 ? ZERO_LINE_OPACITY : GRID_LINE_OPACITY;
    context.fillRect(Math.round(position), 0, 1, viewport.height);
    context.globalAlpha = TICK_LABEL_OPACITY;
    const labelEnd = position + context.measureText(label + axisName).width;
    if (position > left && labelEnd < viewport.width - right) {
      context.fillText(label, position + 4, viewport.height - 5);
    }
  }
}

function drawYTicks(context, viewport) {
  const { top, bottom } = TICK_LABEL_INSET_PIXELS;
  for (const { value, label, position } of viewport.computeTicks(Y_AXIS)) {
    context.globalAlpha = value === 0 ? ZERO_LINE_OPACITY : GRID_LINE_OPACITY;
    context.fillRect(0, Math.round(position), viewport.width, 1);
    context.globalAlpha = TICK_LABEL_OPACITY;
    if (position > top && position < viewport.height - bottom) {
      context.fillText(label, 5, position - 3);
    }
  }
}

function drawAxisNames(context, viewport, axisNames) {
  context.globalAlpha = AXIS_NAME_OPACITY;
  context.fillText(axisNames[Y_AXIS], 5, 14);
  context.textAlign = "right";
  context.fillText(axisNames[X_AXIS], viewport.width - 6, viewport.height - 6);
}

function drawMarkers(context, viewport, points, { polygons, radius }, drawPath) {
  const paths = polygons.map((vertices) => new Path2D(formatPolygonPath(vertices)));
  const scale = devicePixelRatio * radius;
  for (const point of points) {
    const [x, y] = viewport.pointToPixel(point);
    const classIndex = point.at(-1);
    context.setTransform(scale, 0, 0, scale, devicePixelRatio * x, devicePixelRatio * y);
    drawPath(paths[classIndex], classIndex);
  }
}
