// Delivers the user's edits to the server, across network cuts, reloads and server restarts.

/** @import { PointStore } from "./point_store.js" */

const STORAGE_KEY = "prlib.linear.lastEdit";

/**
 * Numbers the edits of a data set, and sends the latest until a payload acknowledges it. An edit
 * holds all the points, so the server needs no earlier one. The latest is also kept in `storage`.
 */
export class EditTracker {
  #datasetId = null;
  #editNumber = 0;
  #acknowledgedEditNumber = 0;
  /** The last edit sent on the current connection, or null before its first payload. */
  #sentEditNumber = null;
  #store;
  #send;
  #getStorage;

  /**
   * Load the edit that an earlier page load has stored, if there is one.
   * @param {PointStore} store
   * @param {(json: string) => void} send
   * @param {() => Storage} [getStorage] It throws if the browser blocks storage.
   */
  constructor(store, send, getStorage = () => sessionStorage) {
    this.#store = store;
    this.#send = send;
    this.#getStorage = getStorage;
    try {
      const edit = JSON.parse(getStorage().getItem(STORAGE_KEY));
      if (!edit) return;
      store.load(edit.dataset, edit.viewBounds, edit.historyId);
      this.#datasetId = edit.datasetId;
      this.#editNumber = edit.editNumber;
    } catch (error) {
      console.warn(`Could not read ${STORAGE_KEY}.`, error);
    }
  }

  get hasUnacknowledgedEdit() {
    return this.#acknowledgedEditNumber < this.#editNumber;
  }

  get hasEditInFlight() {
    return this.#acknowledgedEditNumber !== this.#sentEditNumber;
  }

  /** Record that the store's points have changed. */
  recordEdit() {
    this.#editNumber += 1;
  }

  /** Send and store the latest edit, unless it has been sent on the current connection. */
  flush() {
    if (this.#sentEditNumber === this.#editNumber) return;
    const json = this.#encodeEdit();
    if (this.#sentEditNumber !== null) {
      this.#sentEditNumber = this.#editNumber;
      this.#send(json);
    }
    this.#storeEdit(json);
  }

  /**
   * Process the server's state. Its points replace the store's if the server has loaded them.
   * @param {object} payload A `CanvasPayload` of canvas_payload.py.
   * @returns {boolean} Whether the store's points were replaced.
   */
  receivePayload({ datasetId, editNumber, dataset, viewBounds, historyId }) {
    const isReplacement = datasetId !== this.#datasetId || editNumber > this.#editNumber;
    this.#acknowledgedEditNumber = editNumber;
    this.#sentEditNumber ??= editNumber;
    if (isReplacement) {
      this.#store.load(dataset, viewBounds, historyId);
      this.#datasetId = datasetId;
      this.#editNumber = editNumber;
      this.#sentEditNumber = editNumber;
      this.#storeEdit(this.#encodeEdit());
    } else if (
      !this.hasUnacknowledgedEdit &&
      !isSameProjection(viewBounds, this.#store.viewBounds)
    ) {
      this.#store.viewBounds = viewBounds;
    }
    if (!this.hasEditInFlight) this.flush();
    return isReplacement;
  }

  /** Treat the edits in flight as lost. */
  handleDisconnection() {
    this.#sentEditNumber = null;
  }

  #encodeEdit() {
    const { dataset, viewBounds, historyId } = this.#store;
    const ids = { datasetId: this.#datasetId, editNumber: this.#editNumber, historyId };
    return JSON.stringify({ type: "edit", ...ids, dataset, viewBounds });
  }

  #storeEdit(json) {
    try {
      this.#getStorage().setItem(STORAGE_KEY, json);
    } catch (error) {
      console.warn(`Could not store ${STORAGE_KEY}.`, error);
    }
  }
}

function isSameProjection(firstBounds, secondBounds) {
  return JSON.stringify(firstBounds?.projection) === JSON.stringify(secondBounds?.projection);
}
