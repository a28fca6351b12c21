// The browser's copy of the points, with its undo history.

/** @import { Point } from "./numeric.js" */
/** @import { ViewBounds } from "./viewport.js" */
/**
 * @typedef {object} Dataset The fields of a `DataSet` of experiment.py that the canvas can edit.
 * @property {Point[]} points
 * @property {Point[]} test_points
 * @property {string[]} classes
 * @property {string[]} axes
 */

const MAX_UNDO_STEPS = 100;

/** Holds the data set and the view bounds. Every edit replaces `dataset` with a new object. */
export class PointStore {
  /** @type {Dataset | null} */
  dataset = null;
  /** @type {ViewBounds | null} */
  viewBounds = null;
  /** Identifies the data set that the undo history belongs to. */
  historyId;
  #undoStack = [];
  #onEdit;

  /** @param {() => void} onEdit Called after each edit by the user, but not after `load`. */
  constructor(onEdit) {
    this.#onEdit = onEdit;
  }

  /** @returns {Point[]} */
  get points() {
    return this.dataset.points;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  /**
   * Replace the data set with one from the server. This can be undone unless `historyId` changes.
   * @param {Dataset} dataset
   * @param {ViewBounds} viewBounds
   * @param {string} [historyId]
   */
  load({ points, test_points = [], classes, axes }, viewBounds, historyId) {
    if (historyId !== this.historyId) this.#undoStack = [];
    else if (this.dataset) this.saveUndoState();
    this.historyId = historyId;
    this.dataset = { points, test_points, classes, axes };
    this.viewBounds = viewBounds;
  }

  /** Record the state that the next `undo` restores. */
  saveUndoState() {
    this.#undoStack.push({ dataset: this.dataset, viewBounds: this.viewBounds });
    if (this.#undoStack.length > MAX_UNDO_STEPS) this.#undoStack.shift();
  }

  undo() {
    if (!this.canUndo) return;
    const { dataset, viewBounds } = this.#undoStack.pop();
    this.dataset = dataset;
    this.viewBounds = viewBounds;
    this.#onEdit();
  }

  /** @param {Partial<Dataset>} changes */
  update(changes) {
    this.dataset = { ...this.dataset, ...changes };
    this.#onEdit();
  }
}
