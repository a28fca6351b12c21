// The rendering state that all panels share, cached between animation frames.

import { ContourGrid } from "./contour_grid.js";
import { splitPoints } from "./point_split.js";
import { RegionLayer } from "./region_layer.js";
import { renderStaticLayer } from "./static_layer.js";
import { Viewport } from "./viewport.js";

/** @import { PointStore } from "./point_store.js" */

/** Holds the theme, the viewport, the contour grid and the offscreen layers. */
export class SharedLayers {
  theme;
  viewport;
  grid;
  regionLayer;
  staticLayer;
  /** The training points in `staticLayer`, which can be newer than those of the runs. */
  points;
  testPoints;
  featureCount;
  markerStyle;
  isLargeCanvas = false;
  #viewKey;
  #renderedDataset;
  #styleKey;

  /** @param {Element} root The element whose CSS custom properties define the theme. */
  readTheme(root) {
    const style = getComputedStyle(root);
    this.theme = {
      textColour: style.getPropertyValue("--st-text-color"),
      backgroundColour: style.getPropertyValue("--st-background-color"),
      fontFamily: style.getPropertyValue("--st-font"),
      misclassifiedColour: style.getPropertyValue("--misclassified-colour"),
      highlightColour: style.getPropertyValue("--highlight-colour"),
    };
  }

  /**
   * Rebuild the layers whose inputs have changed.
   * @param {PointStore} store
   * @param {object} payload A `CanvasPayload` of canvas_payload.py.
   * @param {number} width Canvas width in CSS pixels.
   * @param {number} height Canvas height in CSS pixels.
   */
  update({ dataset, viewBounds }, { markers, heldOutIndices }, width, height) {
    const viewKey = JSON.stringify([viewBounds, width, height, devicePixelRatio, this.theme]);
    const hasViewChanged = viewKey !== this.#viewKey;
    if (hasViewChanged) {
      this.#viewKey = viewKey;
      this.viewport = new Viewport(viewBounds, width, height);
      this.grid = new ContourGrid(this.viewport);
      this.regionLayer = new RegionLayer(this.grid);
      this.isLargeCanvas = height > markers.largeCanvasHeight;
    }
    const radius = this.isLargeCanvas ? markers.largeCanvasRadius : markers.radius;
    const styleKey = `${radius} ${heldOutIndices}`;
    if (hasViewChanged || dataset !== this.#renderedDataset || styleKey !== this.#styleKey) {
      const split = splitPoints(dataset, heldOutIndices);
      const content = { ...split, axes: dataset.axes };
      this.#renderedDataset = dataset;
      this.#styleKey = styleKey;
      this.points = split.trainingPoints;
      this.testPoints = split.testPoints;
      this.featureCount = dataset.axes.length;
      this.markerStyle = { polygons: markers.polygons, colours: markers.colours, radius };
      this.staticLayer = renderStaticLayer(this.viewport, content, this.markerStyle, this.theme);
    }
  }
}
