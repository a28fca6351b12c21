// Outlines the anonymised regions. A drag adds one, and a click removes one.
// review_state.py defines the messages.

import { createRandomId } from "../../common/frontend/connection.js";
import { createSvgElement, getPointerPosition, setAttributes } from "./svg.js";

const MAX_CLICK_DISTANCE_PIXELS = 5;
// Streamlit merges rerun requests, so each request repeats the latest edits.
const RESENT_EDIT_COUNT = 50;

const editorsByElement = new WeakMap();

function setBox(rectangle, [x, y, width, height]) {
  setAttributes(rectangle, { x, y, width, height });
}

class RegionEditor {
  #edits = [];
  #boxesByRectangle = new Map();
  #drag = null;
  #view = null;
  #svg;
  #group;
  #sendEdits;

  constructor(root) {
    this.#svg = root.querySelector("svg");
    this.#group = root.querySelector("g");
    this.#svg.addEventListener("pointerdown", (event) => this.#startDrag(event));
    this.#svg.addEventListener("pointermove", (event) => this.#moveDrag(event));
    this.#svg.addEventListener("pointerup", (event) => this.#endDrag(event));
    this.#svg.addEventListener("pointercancel", () => this.#cancelDrag());
    this.#svg.addEventListener("keydown", (event) => {
      if (!["Enter", " ", "Delete", "Backspace"].includes(event.key)) return;
      event.preventDefault();
      this.#removeRegion(event.target);
    });
  }

  /** Show a view. One without an image is still being computed, so the previous one stays. */
  update(view, sendEdits) {
    this.#sendEdits = sendEdits;
    this.#svg.setAttribute("aria-busy", !view.imageUrl);
    if (!view.imageUrl) return;
    this.#view = view;
    this.#svg.setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
    this.#svg.querySelector("image").setAttribute("href", view.imageUrl);
    // Smaller regions lie on top, so that each can be clicked.
    const boxes = view.boxes.toSorted((first, second) => second[2] - first[2]);
    this.#boxesByRectangle = new Map(boxes.map((box) => [this.#createRegion(box), box]));
    this.#group.replaceChildren(...this.#boxesByRectangle.keys());
  }

  #createRegion(box) {
    const rectangle = createSvgElement("rect");
    setBox(rectangle, box);
    rectangle.setAttribute("role", "button");
    rectangle.setAttribute("tabindex", 0);
    rectangle.setAttribute("aria-label", `${this.#view.removeLabel} (${box.join(", ")})`);
    return rectangle;
  }

  /** Return the pointer's position in the pixels of the file, clamped to the image. */
  #getPosition(event) {
    const point = getPointerPosition(this.#svg, event);
    const clamp = (value, maximum) => Math.round(Math.min(Math.max(value, 0), maximum));
    return [clamp(point.x, this.#view.width), clamp(point.y, this.#view.height)];
  }

  #startDrag(event) {
    if (!this.#view || event.button !== 0 || this.#drag) return;
    const outline = createSvgElement("rect");
    this.#drag = {
      startEvent: event,
      start: this.#getPosition(event),
      pressedBox: this.#boxesByRectangle.get(event.target),
      outline,
    };
    this.#svg.append(outline);
    this.#svg.setPointerCapture(event.pointerId);
  }

  #getDragBox(event) {
    const [[startX, startY], [endX, endY]] = [this.#drag.start, this.#getPosition(event)];
    const [width, height] = [Math.abs(endX - startX), Math.abs(endY - startY)];
    return [Math.min(startX, endX), Math.min(startY, endY), width, height];
  }

  #moveDrag(event) {
    if (this.#drag) setBox(this.#drag.outline, this.#getDragBox(event));
  }

  #endDrag(event) {
    if (!this.#drag) return;
    const { startEvent, pressedBox, outline } = this.#drag;
    const box = this.#getDragBox(event);
    this.#cancelDrag();
    const distance = Math.hypot(
      event.clientX - startEvent.clientX,
      event.clientY - startEvent.clientY,
    );
    if (distance <= MAX_CLICK_DISTANCE_PIXELS) {
      const isPressed = (entry) => entry[1].join() === pressedBox?.join();
      this.#removeRegion([...this.#boxesByRectangle].find(isPressed)?.[0]);
    } else if (box[2] > 0 && box[3] > 0) {
      this.#group.append(outline);
      this.#sendEdit("add", box);
    }
  }

  #cancelDrag() {
    this.#drag?.outline.remove();
    this.#drag = null;
  }

  #removeRegion(rectangle) {
    const box = this.#boxesByRectangle.get(rectangle);
    if (!box) return;
    this.#boxesByRectangle.delete(rectangle);
    rectangle.remove();
    this.#sendEdit("remove", box);
  }

  #sendEdit(action, box) {
    const edit = { id: createRandomId(), action, frameIndex: this.#view.frameIndex, box };
    this.#edits = [...this.#edits, edit].slice(-RESENT_EDIT_COUNT);
    this.#sendEdits(this.#edits);
  }
}

/** Create or update the editor. */
export default function renderRegionEditor({ parentElement, data, setStateValue }) {
  if (!editorsByElement.has(parentElement)) {
    editorsByElement.set(parentElement, new RegionEditor(parentElement));
  }
  editorsByElement.get(parentElement).update(data, (edits) => setStateValue("edits", edits));
}
