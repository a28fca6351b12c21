// Coordinates the editor, the panels and playback, and exchanges messages with canvas.py.

import { CanvasSocket } from "./canvas_socket.js";
import { setText, translateElements } from "./dom.js";
import { EditTracker } from "./edit_tracker.js";
import { formatCount, formatTemplate } from "./format.js";
import { PanelGrid } from "./panel_grid.js";
import { PlaybackClock } from "./playback_clock.js";
import { PlaybackControls } from "./playback_controls.js";
import { PointEditor } from "./point_editor.js";
import { splitPoints } from "./point_split.js";
import { PointStore } from "./point_store.js";
import { PointerInput } from "./pointer_input.js";
import { STALE_DELAY_MILLISECONDS, setDisplayedExperiment } from "./results_guard.js";
import { SharedLayers } from "./shared_layers.js";
import { Toolbar } from "./toolbar.js";

/** Where Ctrl+Z belongs to the browser. */
const TEXT_INPUT_SELECTOR =
  'textarea, input:not([type="range"], [type="checkbox"], [type="file"], [role="combobox"])';
/** How long rendering an edit waits for its results, so that a nearby server costs one paint. */
const EDIT_RENDER_DELAY_MILLISECONDS = 40;

/**
 * The state of the component. It shows the user's edits, and the server's results for them.
 *
 * Browser tests and benchmarks wait on two attributes of the root element: `aria-busy` (an edit is
 * unacknowledged, or training is in progress) and `data-point-count` (as acknowledged and rendered).
 */
export class CanvasController {
  #root;
  #socket;
  #lifetime = new AbortController();
  /** The latest `CanvasPayload` of canvas_payload.py, with the result of `splitPoints`. */
  #payload;
  /** Set while the previous results may stay visible, because a response is expected shortly. */
  #staleTimeoutId = null;
  /** After an edit, the result is shown at once. After a load or a setting, training is animated. */
  #shouldSkipPlayback = false;
  #hasReachedPointLimit = false;
  #editRenderTimeoutId = null;
  #animationFrameId = null;
  #toolbar;
  #playbackControls;
  #panelGrid;

  #requestRender = () => {
    this.#animationFrameId ??= requestAnimationFrame(() => this.#handleAnimationFrame());
  };
  #store = new PointStore(() => this.#handleEdit());
  #tracker = new EditTracker(this.#store, (json) => this.#socket.send(json));
  #editor = new PointEditor(this.#store, {
    onGestureEnd: () => this.#tracker.flush(),
    onPointLimit: () => this.#showPointLimitError(),
  });
  #input = new PointerInput(this.#editor, this.#requestRender);
  #clock = new PlaybackClock(this.#requestRender);
  #layers = new SharedLayers();

  /** @param {HTMLElement} root The `.linear-canvas` element. */
  constructor(root) {
    this.#root = root;
    const toolbarElement = root.querySelector(".toolbar");
    this.#toolbar = new Toolbar(toolbarElement, this.#store, this.#editor, this.#requestRender);
    this.#playbackControls = new PlaybackControls(root.querySelector(".playback"), this.#clock);
    this.#panelGrid = new PanelGrid(root, {
      onCanvasCreated: (canvas) => this.#input.attachListeners(canvas),
      onApplyFix: (request) => this.#socket.send(JSON.stringify({ type: "fix", ...request })),
      onChange: this.#requestRender,
    });
    const { signal } = this.#lifetime;
    this.#socket = new CanvasSocket(
      {
        onMessage: (payload) => this.#receivePayload(payload),
        onClose: () => this.#tracker.handleDisconnection(),
      },
      signal,
    );
    root.onkeydown = (event) => this.#handleShortcut(event);
    // The focus is outside the canvas after Clear, a preset or an import, all of which can be undone.
    addEventListener("keydown", (event) => this.#handleUndoShortcut(event), { signal });
    // canvas.css gives the text colour a transition, which reports a change of theme.
    root.ontransitionend = () => {
      this.#layers.readTheme(root);
      this.#requestRender();
    };
  }

  /** Send the last edit, and release the socket and the global listeners. */
  dispose() {
    this.#editor.endGesture();
    this.#lifetime.abort();
  }

  /** Whether the results are for other points than those on the canvas, and must not be shown. */
  get #areResultsStale() {
    return this.#tracker.hasUnacknowledgedEdit && this.#staleTimeoutId === null;
  }

  #receivePayload(payload) {
    const previous = this.#payload;
    Object.assign(payload, splitPoints(payload.dataset, payload.heldOutIndices));
    this.#payload = payload;
    this.#root.hidden = false;
    this.#root.toggleAttribute("data-presenting", payload.isPresenting);
    if (this.#tracker.receivePayload(payload)) {
      this.#editor.discardGesture();
      this.#shouldSkipPlayback = false;
      this.#hasReachedPointLimit = false;
    }
    if (payload.editNumber > previous?.editNumber) this.#restartStaleTimeout();
    this.#loadComponents(payload);
    if (this.#editRenderTimeoutId !== null) this.#renderEdit();
    if (payload.playbackId !== previous?.playbackId) {
      const prefersReducedMotion = matchMedia("(prefers-reduced-motion)").matches;
      const mismatchUpdate = payload.panels.at(-1).run?.mismatchUpdate ?? null;
      if (payload.isReplayingProgram && mismatchUpdate !== null)
        this.#clock.seekUpdate(mismatchUpdate);
      else if (this.#shouldSkipPlayback || prefersReducedMotion) this.#clock.skipToEnd();
      else this.#clock.playFrom(0);
    }
    const { hasUnacknowledgedEdit } = this.#tracker;
    if (!hasUnacknowledgedEdit && !payload.isTraining) this.#shouldSkipPlayback = false;
    setDisplayedExperiment(hasUnacknowledgedEdit ? null : payload.experimentId);
    this.#requestRender();
  }

  #restartStaleTimeout() {
    clearTimeout(this.#staleTimeoutId);
    this.#staleTimeoutId = setTimeout(() => {
      this.#staleTimeoutId = null;
      if (this.#areResultsStale) this.#requestRender();
    }, STALE_DELAY_MILLISECONDS);
  }

  #loadComponents(payload) {
    const { maxPoints, maxCoordinate } = payload;
    this.#editor.limits = { maxPoints, maxCoordinate };
    this.#layers.readTheme(this.#root);
    this.#toolbar.load(payload);
    this.#panelGrid.load(payload);
    translateElements(this.#root, payload.messages);
    this.#clock.setUpdates(this.#panelGrid.replays.map((replay) => replay.updates));
  }

  #handleEdit() {
    const tracker = this.#tracker;
    if (tracker.hasUnacknowledgedEdit) {
      this.#renderEdit(); // The server is behind, and a drag must still follow the pointer.
    } else {
      this.#restartStaleTimeout();
      this.#editRenderTimeoutId = setTimeout(
        () => this.#renderEdit(),
        EDIT_RENDER_DELAY_MILLISECONDS,
      );
    }
    tracker.recordEdit();
    // During a drag, keep at most one edit in flight.
    if (!this.#editor.isGestureActive || !tracker.hasEditInFlight) tracker.flush();
    this.#shouldSkipPlayback = true;
    this.#hasReachedPointLimit = false;
    this.#root.ariaBusy = true;
    setDisplayedExperiment(null);
  }

  #renderEdit() {
    clearTimeout(this.#editRenderTimeoutId);
    this.#editRenderTimeoutId = null;
    this.#clock.skipToEnd();
  }

  #showPointLimitError() {
    this.#hasReachedPointLimit = true;
    this.#requestRender();
  }

  #handleUndoShortcut(event) {
    const hasModifier = (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
    if (!hasModifier || event.key.toLowerCase() !== "z") return;
    if (this.#editor.isGestureActive || event.composedPath()[0].matches(TEXT_INPUT_SELECTOR))
      return;
    event.preventDefault();
    this.#store.undo();
  }

  #handleShortcut(event) {
    if (this.#editor.isGestureActive || event.target.matches("select")) return;
    const hasModifier = event.ctrlKey || event.metaKey;
    const classIndex = Number(event.key) - 1;
    if (!hasModifier && classIndex in this.#store.dataset.classes) {
      this.#toolbar.selectClass(classIndex);
    } else if (event.key === " " && !event.target.matches("button")) {
      this.#clock.togglePlayback();
    } else {
      return;
    }
    event.preventDefault();
  }

  #handleAnimationFrame() {
    this.#animationFrameId = null;
    if (!this.#payload || !this.#root.isConnected) return;
    this.#clock.advance(this.#playbackControls.speed);
    this.#root.toggleAttribute("data-expanded", this.#toolbar.isExpanded);
    this.#root.toggleAttribute("data-read-only", this.#editor.isReadOnly);
    const { width, height } = this.#panelGrid.canvasSize;
    if (width === 0) return;
    this.#layers.update(this.#store, this.#payload, width, height);
    this.#editor.viewport = this.#layers.viewport;
    this.#panelGrid.render(
      this.#store,
      this.#layers,
      this.#clock,
      this.#input.cursor,
      this.#areResultsStale,
    );
    this.#toolbar.render();
    this.#renderLegend();
    setText(
      this.#root.querySelector(".projection-note"),
      this.#store.viewBounds.projection?.caption ?? "",
    );
    this.#playbackControls.render(this.#payload.messages);
    setText(this.#root.querySelector(".error-message"), this.#getMessage());
    this.#root.ariaBusy = this.#tracker.hasUnacknowledgedEdit || this.#payload.isTraining;
    this.#root.dataset.pointCount = this.#payload.dataset.points.length;
  }

  #getMessage() {
    const { messages, maxPoints, errorMessage } = this.#payload;
    if (this.#areResultsStale) return messages.waiting;
    if (!this.#hasReachedPointLimit) return errorMessage;
    return formatTemplate(messages.point_limit, { limit: formatCount(maxPoints) });
  }

  #renderLegend() {
    const { messages, fullDisplayUpdateCount } = this.#payload;
    const { replays } = this.#panelGrid;
    const legend = this.#root.querySelector(".legend");
    legend.hidden = this.#clock.lastIndex === 0 || this.#areResultsStale;
    const isPlane = !this.#layers.viewport.projection;
    const visibility = {
      "weight-vector": replays.some((replay) => replay.isLinear),
      witness: replays.some(({ run }) => run.witnessIndices.length > 0),
      support: replays.some(({ run }) => run.supportIndices.length > 0),
      "test-point": this.#layers.testPoints.length > 0,
      margin: isPlane && replays.some(({ run }) => run.margin > 0),
      "previous-boundary": isPlane,
    };
    for (const [name, isVisible] of Object.entries(visibility)) {
      legend.querySelector(`.${name}`).hidden = !isVisible;
    }
    const samplingNote = this.#clock.hasSkippedUpdates
      ? formatTemplate(messages.skipped_updates, { update: fullDisplayUpdateCount })
      : "";
    setText(legend.querySelector(".sampling-note"), samplingNote);
  }
}
