// The class, tool, undo and zoom buttons.

import { setText, setTooltip } from "./dom.js";
import { formatPolygonPath, formatTemplate } from "./format.js";

/** @import { PointEditor } from "./point_editor.js" */
/** @import { PointStore } from "./point_store.js" */

const ZOOM_OUT_FACTOR = 2;
const PRIMARY_CLASS_COUNT = 2;

/** Binds the `.toolbar` element to the editor and the store. */
export class Toolbar {
  /** Whether the secondary tools and the unused classes are shown. */
  isExpanded = false;
  #element;
  #store;
  #editor;
  #onChange;
  #payload;

  /**
   * @param {HTMLElement} element
   * @param {PointStore} store
   * @param {PointEditor} editor
   * @param {() => void} onChange Called when the tool, the class or the view bounds change.
   */
  constructor(element, store, editor, onChange) {
    this.#element = element;
    this.#store = store;
    this.#editor = editor;
    this.#onChange = onChange;
    for (const button of element.querySelectorAll("[data-tool]")) {
      button.onclick = () => this.#selectTool(button.dataset.tool);
    }
    element.querySelector("#test-points").onclick = () => {
      editor.addsTestPoints = !editor.addsTestPoints;
      onChange();
    };
    element.querySelector("#more-tools").onclick = () => {
      this.isExpanded = !this.isExpanded;
      if (!this.isExpanded) Object.assign(editor, { tool: "point", addsTestPoints: false });
      onChange();
    };
    element.querySelector("#undo").onclick = () => store.undo();
    element.querySelector("#clear").onclick = () => this.#clearPoints();
    element.querySelector("#zoom-out").onclick = () => this.#zoomOut();
    element.querySelector("#zoom-to-fit").onclick = () => this.#zoomToFit();
  }

  /** @param {object} payload A `CanvasPayload` of canvas_payload.py. */
  load(payload) {
    this.#payload = payload;
  }

  /** @param {number} classIndex */
  selectClass(classIndex) {
    this.#editor.classIndex = classIndex;
    this.#onChange();
  }

  render() {
    const classButtons = this.#element.querySelector(".class-buttons");
    const tooltipTemplate = this.#payload.messages.select_class;
    const usedIndices = new Set(this.#store.points.map((point) => point.at(-1)));
    for (const [classIndex, name] of this.#store.dataset.classes.entries()) {
      const button =
        classButtons.children[classIndex] ??
        classButtons.appendChild(this.#createClassButton(classIndex));
      setText(button.lastChild, name);
      setTooltip(button, formatTemplate(tooltipTemplate, { name, shortcut: classIndex + 1 }));
      button.ariaPressed = classIndex === this.#editor.classIndex;
      const isPrimary = classIndex < PRIMARY_CLASS_COUNT || classIndex === this.#editor.classIndex;
      button.classList.toggle("secondary", !isPrimary && !usedIndices.has(classIndex));
    }
    for (const button of this.#element.querySelectorAll("[data-tool]")) {
      button.ariaPressed = button.dataset.tool === this.#editor.tool;
    }
    this.#element.querySelector("#undo").disabled = !this.#store.canUndo;
    const { points, test_points } = this.#store.dataset;
    this.#element.querySelector("#clear").disabled = points.length + test_points.length === 0;
    this.#element.querySelector("#test-points").ariaPressed = this.#editor.addsTestPoints;
    this.#element.querySelector("#more-tools").ariaExpanded = this.isExpanded;
  }

  #selectTool(tool) {
    this.#editor.tool = tool;
    this.#onChange();
  }

  #clearPoints() {
    const store = this.#store;
    const axes = this.#editor.isReadOnly ? this.#payload.planeAxisNames : store.dataset.axes;
    store.saveUndoState();
    store.viewBounds = { ...store.viewBounds, projection: null };
    store.update({ points: [], test_points: [], axes });
  }

  #zoomOut() {
    const { viewBounds } = this.#store;
    const halfExtent = viewBounds.halfExtent.map(
      (extent) => ZOOM_OUT_FACTOR * Math.min(extent, this.#payload.maxCoordinate),
    );
    this.#setViewBounds({ ...viewBounds, halfExtent });
  }

  #zoomToFit() {
    // The payload's projection may be for other features, until an edit is acknowledged.
    const { projection } = this.#store.viewBounds;
    this.#setViewBounds({ ...this.#payload.viewBounds, projection });
  }

  #setViewBounds(viewBounds) {
    this.#store.viewBounds = viewBounds;
    this.#onChange();
  }

  #createClassButton(classIndex) {
    const { polygons, colours } = this.#payload.markers;
    const path = formatPolygonPath(polygons[classIndex]);
    const icon = `<svg viewBox="-1.3 -1.3 2.6 2.6"><path d="${path}"/></svg>`;
    const button = document.createElement("button");
    button.innerHTML = `${icon}<span></span>`;
    button.style.setProperty("--accent-colour", colours[classIndex]);
    button.onclick = () => {
      if (this.#editor.tool === "eraser") this.#editor.tool = "point";
      this.selectClass(classIndex);
    };
    return button;
  }
}
