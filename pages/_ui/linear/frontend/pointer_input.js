// Mouse, touch and keyboard events on the canvases.

import { getEventPixel } from "./dom.js";
import { TOOL_RADIUS_PIXELS } from "./point_editor.js";

/** @import { Pixel } from "./numeric.js" */
/** @import { PointEditor } from "./point_editor.js" */

const PRIMARY_BUTTON = 0;
const MIDDLE_BUTTON = 1;
const ARROW_KEY_STEP_PIXELS = 10;
const ARROW_KEY_DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Forwards the events of every canvas to one `PointEditor`, and tracks the cursor. */
export class PointerInput {
  /**
   * The circle that marks the keyboard position, or the radius of the brush or the eraser.
   * @type {{canvas: HTMLCanvasElement, pixel: Pixel, radius: number} | null}
   */
  cursor = null;
  #editor;
  #onCursorChange;

  /**
   * @param {PointEditor} editor
   * @param {() => void} onCursorChange
   */
  constructor(editor, onCursorChange) {
    this.#editor = editor;
    this.#onCursorChange = onCursorChange;
  }

  /** @param {HTMLCanvasElement} canvas */
  attachListeners(canvas) {
    const editor = this.#editor;
    canvas.onpointerdown = (event) => this.#handlePointerDown(canvas, event);
    canvas.onpointermove = (event) => this.#handlePointerMove(canvas, event);
    canvas.onpointerup = (event) => {
      if (event.isPrimary) editor.completeGesture();
    };
    canvas.onpointercancel = () => editor.endGesture();
    canvas.onpointerleave = () => this.#hideCursor();
    canvas.onblur = () => this.#hideCursor();
    canvas.onfocus = () => {
      if (canvas.matches(":focus-visible")) this.#showCursor(canvas, this.#getKeyboardPixel());
    };
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onkeydown = (event) => this.#handleKeyDown(canvas, event);
    // A touch scrolls the page, unless it drags a point or uses the brush or the eraser.
    const preventScrolling = (event) => {
      if (editor.isGestureActive && !editor.isTapPending) event.preventDefault();
    };
    canvas.addEventListener("touchstart", preventScrolling, { passive: false });
  }

  #handlePointerDown(canvas, event) {
    if (!event.isPrimary || event.button === MIDDLE_BUTTON) return;
    canvas.setPointerCapture(event.pointerId);
    const tool = event.button === PRIMARY_BUTTON ? this.#editor.tool : "eraser";
    this.#editor.beginGesture(getEventPixel(canvas, event), tool, event.pointerType === "touch");
  }

  #handlePointerMove(canvas, event) {
    if (!event.isPrimary) return;
    const pixel = getEventPixel(canvas, event);
    if (this.#editor.isGestureActive) this.#editor.continueGesture(pixel);
    if (this.#editor.tool === "point") this.#hideCursor();
    else this.#showCursor(canvas, pixel);
  }

  #handleKeyDown(canvas, event) {
    const editor = this.#editor;
    const direction = ARROW_KEY_DIRECTIONS[event.key];
    const tool = { Enter: editor.tool, Delete: "eraser", Backspace: "eraser" }[event.key];
    if (!direction && !tool) return;
    event.preventDefault();
    const pixel = this.#getKeyboardPixel();
    if (tool) {
      editor.applyToolOnce(pixel, tool);
      this.#showCursor(canvas, pixel);
      return;
    }
    const nextPixel = editor.viewport.clampPixel(
      pixel.map((position, axis) => position + ARROW_KEY_STEP_PIXELS * direction[axis]),
    );
    if (event.shiftKey) editor.moveNearestPoint(pixel, nextPixel);
    else editor.endGesture();
    this.#showCursor(canvas, nextPixel);
  }

  #getKeyboardPixel() {
    return this.cursor?.pixel ?? this.#editor.viewport.centrePixel;
  }

  #showCursor(canvas, pixel) {
    this.cursor = { canvas, pixel, radius: TOOL_RADIUS_PIXELS[this.#editor.tool] };
    this.#onCursorChange();
  }

  #hideCursor() {
    if (!this.cursor) return;
    this.cursor = null;
    this.#onCursorChange();
  }
}
