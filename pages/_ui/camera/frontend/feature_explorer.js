// A Haar feature that the user drags over the image and its integral image, with its arithmetic.

import { BoxEditor } from "./box_editor.js";
import { ExplorerSocket } from "./explorer_socket.js";
import { computeIntegralImage, measureFeature } from "./feature_sums.js";
import { drawGreyImage } from "./grey_canvas.js";
import { createSvgElement } from "./svg.js";

const LABEL_SIZE_PIXELS = 13;
const CORNER_RADIUS_PIXELS = 2.5;

const explorersByElement = new WeakMap();
const formatNumber = (value) => value.toLocaleString("en").replace("-", "−");

/** Write a rectangle's sum, given one text per corner. */
function formatSum([topLeft, topRight, bottomLeft, bottomRight]) {
  return `${bottomRight} − ${topRight} − ${bottomLeft} + ${topLeft}`;
}

function createCells({ x, y, width, height }, className) {
  return createSvgElement("rect", { x, y, width, height, class: className });
}

function createRow(...texts) {
  const row = document.createElement("tr");
  for (const [index, textContent] of texts.entries()) {
    row.append(Object.assign(document.createElement(index ? "td" : "th"), { textContent }));
  }
  return row;
}

class FeatureExplorer {
  #integralImage = null;
  #data = null;
  #box;
  #root;
  #editors;
  #socket;
  #commit;

  constructor(root, socketName) {
    this.#root = root;
    this.#socket = new ExplorerSocket(socketName, root.querySelector("table"));
    const callbacks = {
      onChange: (box) => this.#setBox(box),
      onCommit: (box) => this.#commit({ shape: this.#data.shape, ...box }),
      onScale: () => this.#draw(),
    };
    this.#editors = [...root.querySelectorAll("svg")].map((svg) => new BoxEditor(svg, callbacks));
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
    this.#setBox(data.revision === previousData?.revision ? this.#box : data.box);
  }

  #loadImage() {
    const { imageId, imageWidth: width, imageHeight: height } = this.#data;
    this.#integralImage = null;
    this.#socket.request({ type: "image", imageId }, (buffer) => {
      if (imageId !== this.#data.imageId) return;
      const pixels = new Uint8Array(buffer);
      this.#integralImage = computeIntegralImage(pixels, width, height);
      const { values } = this.#integralImage;
      const total = values.at(-1) || 1;
      // The square root keeps the small sums near the top and left edges distinguishable.
      const levels = Uint8Array.from(values, (value) => 255 * Math.sqrt(value / total));
      const [imageCanvas, integralCanvas] = this.#root.querySelectorAll("canvas");
      drawGreyImage(imageCanvas, pixels, width, height);
      drawGreyImage(integralCanvas, levels, width + 1, height + 1);
      this.#draw();
    });
  }

  #setBox(box) {
    const { imageWidth, imageHeight, template, texts } = this.#data;
    const [[, , columnCount, rowCount]] = template;
    for (const editor of this.#editors) {
      editor.update(box, { imageWidth, imageHeight, columnCount, rowCount }, texts.box);
    }
    this.#box = this.#editors[0].box;
    this.#draw();
  }

  #draw() {
    const table = this.#root.querySelector("table");
    table.ariaBusy = !this.#integralImage;
    if (!this.#integralImage) return;
    const { corners, terms, value } = measureFeature(
      this.#integralImage,
      this.#data.template,
      this.#box,
    );
    const [imageLayer, integralLayer] = this.#root.querySelectorAll("g");
    const cells = terms.map(({ corners: [first, , , last] }, index) => {
      const size = { width: last.x - first.x, height: last.y - first.y };
      return createCells({ ...first, ...size }, index ? "black" : "white");
    });
    imageLayer.replaceChildren(...cells);
    integralLayer.replaceChildren(...corners.flatMap((corner) => this.#createCorner(corner)));
    table.tBodies[0].replaceChildren(...this.#createRows(terms, value));
  }

  /** Return a corner's dot, and its name on the side that faces away from the feature's centre. */
  #createCorner({ name, x, y }) {
    const { unitsPerPixel } = this.#editors[1];
    const size = LABEL_SIZE_PIXELS * unitsPerPixel;
    const box = this.#box;
    const isInside = (value, start, length) => value > start && value < start + length;
    const isInterior = isInside(x, box.x, box.width) && isInside(y, box.y, box.height);
    const offsetX = Math.sign(x - box.x - box.width / 2) * (isInterior ? 0.5 : 0.9);
    const offsetY = Math.sign(y - box.y - box.height / 2) * (isInterior ? 0.5 : 0.9);
    const position = { x: x + offsetX * size, y: y + offsetY * size };
    return [
      createSvgElement("circle", { cx: x, cy: y, r: CORNER_RADIUS_PIXELS * unitsPerPixel }),
      createSvgElement("text", { ...position, "font-size": size }, name),
    ];
  }

  #createRows(terms, value) {
    const { texts } = this.#data;
    const rows = terms.map(({ corners, total }, index) =>
      createRow(
        index ? texts.black : texts.whole,
        formatSum(corners.map((corner) => corner.name)),
        `= ${formatSum(corners.map((corner) => formatNumber(corner.value)))}`,
        `= ${formatNumber(total)}`,
      ),
    );
    const [whole, ...blackTerms] = terms;
    const formatValue = (formatTerm) => {
      const products = blackTerms.map((term) => `${term.weight} × ${formatTerm(term)}`);
      return `${products.join(" + ")} − ${formatTerm(whole)}`;
    };
    const valueRow = createRow(
      texts.value,
      formatValue((term) => (term === whole ? texts.whole : texts.black)),
      `= ${formatValue((term) => formatNumber(term.total))}`,
      `= ${formatNumber(value)}`,
    );
    return [...rows, valueRow];
  }
}

/** Create or update the explorer. */
export default function renderFeatureExplorer({ parentElement, data, setStateValue }) {
  if (!explorersByElement.has(parentElement)) {
    explorersByElement.set(parentElement, new FeatureExplorer(parentElement, data.socketName));
  }
  explorersByElement.get(parentElement).update(data, (probe) => setStateValue("probe", probe));
}
