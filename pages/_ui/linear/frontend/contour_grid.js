// A regular grid over the canvas, on which decision regions and boundaries are sampled.

/** @import { Pixel } from "./numeric.js" */
/** @import { Viewport } from "./viewport.js" */

export const GRID_SPACING_PIXELS = 5;
const CELL_CORNER_COUNT = 4;

/** Grid nodes in row-major order, from the top left corner of the canvas. */
export class ContourGrid {
  /** @param {Viewport} viewport */
  constructor(viewport) {
    this.columnCount = Math.ceil(viewport.width / GRID_SPACING_PIXELS) + 1;
    this.rowCount = Math.ceil(viewport.height / GRID_SPACING_PIXELS) + 1;
    /** The features of each node. */
    this.nodes = Array.from({ length: this.columnCount * this.rowCount }, (_, nodeIndex) =>
      viewport.pixelToPoint(this.getNodePixel(nodeIndex)),
    );
  }

  /**
   * @param {number} nodeIndex
   * @returns {Pixel}
   */
  getNodePixel(nodeIndex) {
    const column = nodeIndex % this.columnCount;
    const row = Math.floor(nodeIndex / this.columnCount);
    return [column * GRID_SPACING_PIXELS, row * GRID_SPACING_PIXELS];
  }

  /**
   * Append a level set to a path, by marching squares with linear interpolation.
   * @param {Pick<Path2D, "moveTo" | "lineTo">} path Receives the segments, in pixels.
   * @param {Float64Array} values The function value at each node.
   * @param {number} level
   */
  traceContour(path, values, level) {
    const { columnCount } = this;
    for (let topLeft = 0; topLeft < values.length - columnCount; topLeft++) {
      const bottomLeft = topLeft + columnCount;
      const aboveCount =
        (values[topLeft] > level) +
        (values[topLeft + 1] > level) +
        (values[bottomLeft] > level) +
        (values[bottomLeft + 1] > level);
      if (aboveCount === 0 || aboveCount === CELL_CORNER_COUNT) continue;
      const isLastColumn = (topLeft + 1) % columnCount === 0;
      if (isLastColumn) continue;
      this.#traceCell(path, values, level, [topLeft, topLeft + 1, bottomLeft + 1, bottomLeft]);
    }
  }

  /** Join the edge crossings of a cell in pairs. `corners` are node indices in clockwise order. */
  #traceCell(path, values, level, corners) {
    let isSegmentOpen = false;
    for (let edge = 0; edge < CELL_CORNER_COUNT; edge++) {
      const start = corners[edge];
      const end = corners[(edge + 1) % CELL_CORNER_COUNT];
      const isStartAbove = values[start] > level;
      const isEndAbove = values[end] > level;
      if (isStartAbove === isEndAbove) continue;
      const fraction = (level - values[start]) / (values[end] - values[start]);
      const [startX, startY] = this.getNodePixel(start);
      const [endX, endY] = this.getNodePixel(end);
      const x = startX + fraction * (endX - startX);
      const y = startY + fraction * (endY - startY);
      if (isSegmentOpen) path.lineTo(x, y);
      else path.moveTo(x, y);
      isSegmentOpen = !isSegmentOpen;
    }
  }
}
