// The responsive grid with one panel per rule.

import { FisherPanel } from "./fisher_panel.js";
import { RulePanel } from "./rule_panel.js";

/** @import { PlaybackClock } from "./playback_clock.js" */
/** @import { PointStore } from "./point_store.js" */
/** @import { SharedLayers } from "./shared_layers.js" */
/** @import { TraceReplay } from "./trace_replay.js" */

const MIN_PANEL_WIDTH_PIXELS = 270;
/** For a panel with weight space or large arithmetic. */
const WIDE_PANEL_FACTOR = 1.5;

/**
 * Compute the column count that needs the fewest rows and fills them most evenly.
 * @param {number} panelCount
 * @param {number} width Available width in CSS pixels.
 * @returns {number}
 */
export function computeColumnCount(panelCount, width) {
  const maxColumnCount = Math.max(1, Math.floor(width / MIN_PANEL_WIDTH_PIXELS));
  const rowCount = Math.ceil(panelCount / maxColumnCount);
  return Math.ceil(panelCount / rowCount);
}

/** Creates, removes and lays out the panels. A panel is reused, so a drag survives a payload. */
export class PanelGrid {
  #panels = [];
  #fisherPanel = null;
  #hasWidePanels = false;
  #root;
  #callbacks;

  /**
   * @param {HTMLElement} root Contains `.panels` and the panel templates.
   * @param {object} callbacks
   * @param {(canvas: HTMLCanvasElement) => void} callbacks.onCanvasCreated
   * @param {(request: {fix: string, rule: string}) => void} callbacks.onApplyFix
   * @param {() => void} callbacks.onChange Called when the panels must be rendered again.
   */
  constructor(root, callbacks) {
    this.#root = root;
    this.#callbacks = callbacks;
    new ResizeObserver(() => this.#updateLayout()).observe(root);
  }

  /** @returns {TraceReplay[]} The replays of the panels that have a run. */
  get replays() {
    return this.#panels.flatMap((panel) => panel.replay ?? []);
  }

  /** The size in CSS pixels, which all canvases share. */
  get canvasSize() {
    const { clientWidth, clientHeight } = this.#panels[0].canvas;
    return { width: clientWidth, height: clientHeight };
  }

  /** @param {object} payload A `CanvasPayload` of canvas_payload.py. */
  load(payload) {
    const panels = this.#panels;
    const previousLayout = this.#describeLayout();
    for (const panel of panels.splice(payload.panels.length)) panel.element.remove();
    while (panels.length < payload.panels.length) panels.push(this.#createPanel());
    for (const [index, panel] of panels.entries()) panel.load(payload.panels[index], payload);
    if (payload.showsFisherPanel) {
      this.#fisherPanel ??= new FisherPanel(
        this.#appendElement("#fisher-panel"),
        this.#callbacks.onChange,
      );
      this.#fisherPanel.load(payload);
    } else {
      this.#fisherPanel?.element.remove();
      this.#fisherPanel = null;
    }
    this.#hasWidePanels = payload.showsWeightSpace || payload.isPresenting;
    this.#root.toggleAttribute("data-weight-space", payload.showsWeightSpace);
    if (this.#describeLayout() !== previousLayout) this.#updateLayout();
  }

  /**
   * @param {PointStore} store
   * @param {SharedLayers} layers
   * @param {PlaybackClock} clock
   * @param {object | null} cursor See `PointerInput.cursor`.
   * @param {boolean} areResultsStale Whether to show only the points.
   */
  render(store, layers, clock, cursor, areResultsStale) {
    for (const panel of this.#panels) {
      panel.render(layers, clock, areResultsStale);
      if (cursor?.canvas === panel.canvas) panel.plot.drawCursor(cursor.pixel, cursor.radius);
    }
    this.#fisherPanel?.render(store, layers.theme);
  }

  #createPanel() {
    const panel = new RulePanel(this.#appendElement("#rule-panel"), this.#callbacks.onApplyFix);
    this.#callbacks.onCanvasCreated(panel.canvas);
    return panel;
  }

  #appendElement(templateSelector) {
    const template = this.#root.querySelector(templateSelector);
    const element = template.content.firstElementChild.cloneNode(true);
    return this.#root.querySelector(".panels").appendChild(element);
  }

  #describeLayout() {
    return String([this.#panels.length, Boolean(this.#fisherPanel), this.#hasWidePanels]);
  }

  #updateLayout() {
    const panelCount = this.#root.querySelector(".panels").childElementCount;
    const width = this.#root.clientWidth / (this.#hasWidePanels ? WIDE_PANEL_FACTOR : 1);
    const columnCount = computeColumnCount(panelCount, width);
    this.#root.style.setProperty("--column-count", columnCount);
    this.#callbacks.onChange();
  }
}
