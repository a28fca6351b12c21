// A box on an SVG image that the mouse, a finger or the arrow keys move and resize.

import { fitBox, moveBox, resizeBox } from "./box_geometry.js";
import { createSvgElement, getPointerPosition, setAttributes } from "./svg.js";

const HANDLE_RADIUS_PIXELS = 5;
const HANDLE_TARGET_RADIUS_PIXELS = 14;
const KEY_STEPS_PER_IMAGE = 320;
const KEY_DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Dragging moves the box, its handle resizes it, and a press elsewhere brings it there. */
export class BoxEditor {
  box = null;

  #frame = createSvgElement("rect", { class: "box", tabindex: 0, role: "application" });
  #handle = createSvgElement("circle", { class: "handle" });
  #handleTarget = createSvgElement("circle", { class: "handle-target" });
  #drag = null;
  #constraints;
  #svg;
  #callbacks;

  /**
   * @param {SVGSVGElement} svg Its user units become the pixels of the image.
   * @param {object} callbacks
   * @param {(box: object) => void} callbacks.onChange Called for every movement.
   * @param {(box: object) => void} callbacks.onCommit Called when a drag or a key press ends.
   * @param {() => void} callbacks.onScale Called when `unitsPerPixel` changes.
   */
  constructor(svg, callbacks) {
    this.#svg = svg;
    this.#callbacks = callbacks;
    svg.append(this.#frame, this.#handle, this.#handleTarget);
    svg.addEventListener("pointerdown", (event) => this.#startDrag(event));
    svg.addEventListener("pointermove", (event) => this.#moveDrag(event));
    svg.addEventListener("lostpointercapture", () => this.#endDrag());
    svg.addEventListener("keydown", (event) => this.#handleKey(event));
    svg.addEventListener("keyup", ({ key }) => {
      if (key in KEY_DIRECTIONS) callbacks.onCommit(this.box);
    });
    new ResizeObserver(() => {
      if (!this.box) return;
      this.#draw();
      callbacks.onScale?.();
    }).observe(svg.parentElement);
  }

  /** The number of image pixels per CSS pixel. */
  get unitsPerPixel() {
    return 1 / (this.#svg.getScreenCTM()?.a || 1);
  }

  /** Show the nearest box to `box` that satisfies `constraints`, without calling back. */
  update(box, constraints, label) {
    this.#constraints = constraints;
    this.box = fitBox(box, constraints);
    this.#svg.setAttribute("viewBox", `0 0 ${constraints.imageWidth} ${constraints.imageHeight}`);
    this.#frame.ariaLabel = label;
    this.#draw();
  }

  #draw() {
    const { x, y, width, height } = this.box;
    const { unitsPerPixel } = this;
    const radius = HANDLE_RADIUS_PIXELS * unitsPerPixel;
    const targetRadius = HANDLE_TARGET_RADIUS_PIXELS * unitsPerPixel;
    setAttributes(this.#frame, this.box);
    setAttributes(this.#handle, { cx: x + width, cy: y + height, r: radius });
    // The target lies mostly outside the box, so that a small box can still be moved.
    const targetCentre = { cx: x + width + radius, cy: y + height + radius };
    setAttributes(this.#handleTarget, { ...targetCentre, r: targetRadius });
  }

  #setBox(box) {
    this.box = box;
    this.#draw();
    this.#callbacks.onChange?.(box);
  }

  #startDrag(event) {
    if (!this.box || event.button !== 0 || this.#drag) return;
    event.preventDefault();
    const start = getPointerPosition(this.#svg, event);
    const isResize = event.target === this.#handleTarget;
    if (!isResize && event.target !== this.#frame) {
      const { width, height } = this.box;
      const centredBox = { x: start.x - width / 2, y: start.y - height / 2, width, height };
      this.#setBox(fitBox(centredBox, this.#constraints));
    }
    const transform = isResize ? resizeBox : moveBox;
    this.#drag = { start, startBox: this.box, transform, pointerId: event.pointerId };
    this.#svg.setPointerCapture(event.pointerId);
    this.#frame.focus({ preventScroll: true, focusVisible: false });
  }

  #moveDrag(event) {
    if (event.pointerId !== this.#drag?.pointerId) return;
    const { start, startBox, transform } = this.#drag;
    const { x, y } = getPointerPosition(this.#svg, event);
    this.#setBox(transform(startBox, x - start.x, y - start.y, this.#constraints));
  }

  #endDrag() {
    if (!this.#drag) return;
    this.#drag = null;
    this.#callbacks.onCommit(this.box);
  }

  #handleKey(event) {
    const direction = KEY_DIRECTIONS[event.key];
    if (!direction || !this.box) return;
    event.preventDefault();
    const { imageWidth, imageHeight, columnCount = 1, rowCount = 1 } = this.#constraints;
    const step = Math.ceil(Math.max(imageWidth, imageHeight) / KEY_STEPS_PER_IMAGE);
    const [deltaX, deltaY] = direction.map((sign) => sign * step);
    this.#setBox(
      event.shiftKey
        ? resizeBox(this.box, deltaX * columnCount, deltaY * rowCount, this.#constraints)
        : moveBox(this.box, deltaX, deltaY, this.#constraints),
    );
  }
}
