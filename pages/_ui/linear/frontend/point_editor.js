// The drawing tools: add, move, spray and erase points. Independent of the input device.

import { clamp, computeDistance } from "./numeric.js";

/** @import { Pixel } from "./numeric.js" */
/** @import { PointStore } from "./point_store.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {"point" | "brush" | "eraser"} Tool */

export const TOOL_RADIUS_PIXELS = { point: 9, brush: 22, eraser: 16 };
/** The distance between applications of a tool along a drag. */
const TOOL_SPACING_PIXELS = { point: 18, brush: 9, eraser: 4 };
const EXTRA_TOUCH_RADIUS_PIXELS = 6;
/** A press on a point that moves no further than this is a click. */
const DRAG_THRESHOLD_PIXELS = 4;
const POINT_FIELDS = ["test_points", "points"];

/** Turns gestures in pixel coordinates into edits of a `PointStore`. A gesture is one undo step. */
export class PointEditor {
  /** @type {Tool} */
  tool = "point";
  /** The class of new points. */
  classIndex = 0;
  /** Whether new points are test points. */
  addsTestPoints = false;
  /** @type {Viewport | null} */
  viewport = null;
  limits = { maxPoints: Infinity, maxCoordinate: Infinity };
  #gesture = null;
  #store;
  #callbacks;

  /**
   * @param {PointStore} store
   * @param {object} callbacks
   * @param {() => void} callbacks.onGestureEnd
   * @param {() => void} callbacks.onPointLimit Called if `limits.maxPoints` prevents an edit.
   */
  constructor(store, callbacks) {
    this.#store = store;
    this.#callbacks = callbacks;
  }

  get isGestureActive() {
    return this.#gesture !== null;
  }

  /** A position in a projection does not determine the features of a point. */
  get isReadOnly() {
    return Boolean(this.#store.viewBounds?.projection);
  }

  /** Whether the gesture is a touch on empty canvas, which may still become a tap or a scroll. */
  get isTapPending() {
    return this.#gesture?.isTap ?? false;
  }

  /**
   * Start a gesture. The point tool picks up a point under the pointer, if there is one.
   * @param {Pixel} pixel
   * @param {Tool} tool
   * @param {boolean} isTouch
   */
  beginGesture(pixel, tool, isTouch) {
    if (this.isReadOnly) return;
    const hitRadius = TOOL_RADIUS_PIXELS.point + (isTouch ? EXTRA_TOUCH_RADIUS_PIXELS : 0);
    const dragged = tool === "point" ? this.#findNearestPoint(pixel, hitRadius) : null;
    const isTap = tool === "point" && isTouch && !dragged;
    this.#gesture = { tool, lastPixel: pixel, dragged, isTap, hasEdited: false };
    if (!dragged && !isTap) this.#applyTool(pixel);
  }

  /** @param {Pixel} pixel The new position of the pointer. */
  continueGesture(pixel) {
    const { tool, lastPixel, dragged, isTap, hasEdited } = this.#gesture;
    const distance = computeDistance(pixel, lastPixel);
    if (dragged) {
      if (hasEdited || distance > DRAG_THRESHOLD_PIXELS) this.#movePoint(dragged, pixel);
    } else if (!isTap) {
      // A fast drag produces few, distant events, so apply the tool along the line between them.
      const spacing = TOOL_SPACING_PIXELS[tool];
      for (let offset = spacing; offset <= distance; offset += spacing) {
        this.#applyTool(
          lastPixel.map((start, axis) => start + ((pixel[axis] - start) * offset) / distance),
        );
      }
    }
  }

  /** Complete the gesture. A tap, or a click on an existing point, adds a point now. */
  completeGesture() {
    const gesture = this.#gesture;
    if (gesture?.tool === "point" && !gesture.hasEdited) this.#applyTool(gesture.lastPixel);
    this.endGesture();
  }

  /** End the gesture with no further edit. */
  endGesture() {
    if (!this.#gesture) return;
    this.#gesture = null;
    this.#callbacks.onGestureEnd();
  }

  /** Drop the gesture without a callback, because its points have been replaced. */
  discardGesture() {
    this.#gesture = null;
  }

  /**
   * Apply a tool once, as a whole gesture.
   * @param {Pixel} pixel
   * @param {Tool} tool
   */
  applyToolOnce(pixel, tool) {
    if (this.isReadOnly) return;
    this.#gesture = { tool, hasEdited: false };
    this.#applyTool(pixel);
    this.endGesture();
  }

  /**
   * Move the point under `startPixel`, if there is one, as a whole gesture.
   * @param {Pixel} startPixel
   * @param {Pixel} endPixel
   */
  moveNearestPoint(startPixel, endPixel) {
    if (this.isReadOnly) return;
    this.#gesture = { hasEdited: false };
    const location = this.#findNearestPoint(startPixel, TOOL_RADIUS_PIXELS.point);
    if (location) this.#movePoint(location, endPixel);
    this.endGesture();
  }

  #applyTool(pixel) {
    const { tool } = this.#gesture;
    const field = this.addsTestPoints ? "test_points" : "points";
    const points = this.#store.dataset[field];
    this.#gesture.lastPixel = pixel;
    if (tool === "eraser") {
      this.#erasePoints(pixel);
    } else if (points.length >= this.limits.maxPoints) {
      this.#callbacks.onPointLimit();
    } else {
      const position = tool === "brush" ? sampleDisc(pixel, TOOL_RADIUS_PIXELS.brush) : pixel;
      this.#setPoints(field, [...points, this.#createPoint(position, this.classIndex)]);
    }
  }

  #erasePoints(pixel) {
    for (const field of POINT_FIELDS) {
      const points = this.#store.dataset[field];
      const remainingPoints = points.filter(
        (point) => this.#computeDistanceTo(point, pixel) > TOOL_RADIUS_PIXELS.eraser,
      );
      if (remainingPoints.length < points.length) this.#setPoints(field, remainingPoints);
    }
  }

  #movePoint({ field, index }, pixel) {
    const points = this.#store.dataset[field];
    if (!points[index]) return;
    this.#setPoints(field, points.with(index, this.#createPoint(pixel, points[index].at(-1))));
  }

  #setPoints(field, points) {
    if (!this.#gesture.hasEdited) this.#store.saveUndoState();
    this.#gesture.hasEdited = true;
    this.#store.update({ [field]: points });
  }

  #createPoint(pixel, classIndex) {
    const { maxCoordinate } = this.limits;
    const coordinates = this.viewport.toRoundedData(pixel);
    return [...coordinates.map((value) => clamp(value, -maxCoordinate, maxCoordinate)), classIndex];
  }

  #computeDistanceTo(point, pixel) {
    return computeDistance(this.viewport.toPixel(point), pixel);
  }

  /** Return the `{ field, index }` of the nearest point, or null. The topmost point wins a tie. */
  #findNearestPoint(pixel, maxDistance) {
    let location = null;
    let minDistance = maxDistance;
    for (const field of POINT_FIELDS) {
      for (const [index, point] of this.#store.dataset[field].entries()) {
        const distance = this.#computeDistanceTo(point, pixel);
        if (distance > minDistance) continue;
        location = { field, index };
        minDistance = distance;
      }
    }
    return location;
  }
}

/** Draw a position from the uniform distribution on a disc. */
function sampleDisc([x, y], radius) {
  const distance = radius * Math.sqrt(Math.random());
  const angle = 2 * Math.PI * Math.random();
  return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
}
