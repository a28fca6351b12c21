// The translucent fill of the decision regions.

import { GRID_SPACING_PIXELS } from "./contour_grid.js";

/** @import { ContourGrid } from "./contour_grid.js" */

/** Out of 255. */
const REGION_ALPHA = 26;

/** An offscreen image with one pixel per grid node, which is scaled up to the canvas. */
export class RegionLayer {
  #context;

  /** @param {ContourGrid} grid */
  constructor(grid) {
    this.#context = new OffscreenCanvas(grid.columnCount, grid.rowCount).getContext("2d");
  }

  /**
   * Fill the region of each class, which is where its margin is positive.
   * @param {CanvasRenderingContext2D} context
   * @param {Float64Array[]} margins Shape (classes, grid nodes).
   * @param {string[]} colours A `#rrggbb` colour for each class.
   */
  draw(context, margins, colours) {
    const { canvas } = this.#context;
    const image = new ImageData(canvas.width, canvas.height);
    const pixels = new Uint32Array(image.data.buffer);
    for (const [label, classMargins] of margins.entries()) {
      const colour = packRgba(colours[label], REGION_ALPHA);
      for (let nodeIndex = 0; nodeIndex < classMargins.length; nodeIndex++) {
        if (classMargins[nodeIndex] > 0) pixels[nodeIndex] = colour;
      }
    }
    this.#context.putImageData(image, 0, 0);
    // Centre each scaled pixel on its grid node.
    const offset = -GRID_SPACING_PIXELS / 2;
    const width = canvas.width * GRID_SPACING_PIXELS;
    const height = canvas.height * GRID_SPACING_PIXELS;
    context.drawImage(canvas, offset, offset, width, height);
  }
}

/** Pack a colour into one 32-bit pixel, in the platform's byte order. */
function packRgba(hexColour, alpha) {
  const channels = hexColour.match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));
  return new Uint32Array(Uint8Array.of(...channels, alpha).buffer)[0];
}
