// A window that the user drags over the image. The server evaluates the cascade on it.

import { BoxEditor } from "./box_editor.js";
import { ExplorerSocket } from "./explorer_socket.js";
import { drawGreyImage } from "./grey_canvas.js";

const MAX_STAGE_LABEL_COUNT = 12;
const MIN_MARGIN_RANGE = 1;

const explorersByElement = new WeakMap();

/** Return one bar per stage: upwards if the score exceeds the threshold, and else downwards. */
function createMarginBars({ margins, passedStageCount }) {
  const range = Math.max(MIN_MARGIN_RANGE, ...margins.map(Math.abs));
  const labelInterval = Math.ceil(margins.length / MAX_STAGE_LABEL_COUNT);
  return margins.map((margin, index) => {
    const bar = document.createElement("li");
    const isRejecting = index === passedStageCount;
    const laterClassName = isRejecting ? "rejecting" : "unreached";
    bar.className = index < passedStageCount ? "passed" : laterClassName;
    bar.title = `${index + 1}: ${margin.toFixed(2)}`;
    bar.dataset.label = isRejecting || index % labelInterval === 0 ? index + 1 : "";
    bar.style.setProperty("--margin", margin / range);
    return bar;
  });
}

class WindowExplorer {
  #data = null;
  #root;
  #verdictElement;
  #editor;
  #socket;
  #commit;

  constructor(root, socketName) {
    this.#root = root;
    this.#verdictElement = root.querySelector(".verdict");
    this.#socket = new ExplorerSocket(socketName, this.#verdictElement);
    this.#editor = new BoxEditor(root.querySelector("svg"), {
      onChange: () => this.#requestVerdict(),
      onCommit: () => this.#commit(this.#window),
    });
  }

  get #window() {
    const { x, y, width } = this.#editor.box;
    return { x, y, width };
  }

  /** Apply the component's data. The server's box may be older than the one being dragged. */
  update(data, commit) {
    const previousData = this.#data;
    this.#data = data;
    this.#commit = commit;
    for (const caption of this.#root.querySelectorAll("[data-text]")) {
      caption.textContent = data.texts[caption.dataset.text];
    }
    if (data.imageId !== previousData?.imageId) this.#loadImage();
    const box = data.revision === previousData?.revision ? this.#editor.box : data.box;
    this.#editor.update(box, data.constraints, data.texts.box);
    this.#requestVerdict();
  }

  #loadImage() {
    const { imageId, imageWidth, imageHeight } = this.#data;
    this.#socket.request({ type: "image", imageId }, (buffer) => {
      if (imageId !== this.#data.imageId) return;
      const canvas = this.#root.querySelector(".stage canvas");
      drawGreyImage(canvas, new Uint8Array(buffer), imageWidth, imageHeight);
    });
  }

  #requestVerdict() {
    const message = { type: "window", imageId: this.#data.imageId, window: this.#window };
    this.#verdictElement.ariaBusy = true;
    this.#socket.request(message, (buffer) => {
      this.#showVerdict(JSON.parse(new TextDecoder().decode(buffer)));
      const isLatest = JSON.stringify(message.window) === JSON.stringify(this.#window);
      this.#verdictElement.ariaBusy = !isLatest;
    });
  }

  #showVerdict(verdict) {
    const { patch, text, margins, passedStageCount } = verdict;
    drawGreyImage(this.#root.querySelector(".patch"), patch.flat(), patch[0].length, patch.length);
    this.#root.querySelector("p").textContent = text;
    this.#root.querySelector("ol").replaceChildren(...createMarginBars(verdict));
    const panels = this.#root.querySelector(".panels");
    panels.classList.toggle("accepted", passedStageCount === margins.length);
  }
}

/** Create or update the explorer. */
export default function renderWindowExplorer({ parentElement, data, setStateValue }) {
  if (!explorersByElement.has(parentElement)) {
    explorersByElement.set(parentElement, new WindowExplorer(parentElement, data.socketName));
  }
  explorersByElement.get(parentElement).update(data, (probe) => setStateValue("probe", probe));
}
