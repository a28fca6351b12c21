// Moving and resizing a box `{x, y, width, height}` of whole pixels inside an image.

/**
 * @typedef {object} Constraints
 * @property {number} imageWidth
 * @property {number} imageHeight
 * @property {number} [columnCount] The width is a multiple of this.
 * @property {number} [rowCount] The height is a multiple of this.
 * @property {number} [aspectRatio] If given, the height is the width divided by this.
 * @property {number} [minWidth]
 */

function clamp(value, minimum, maximum) {
  return Math.max(Math.min(value, maximum), minimum);
}

/** Return the nearest permitted size within `maxWidth` and `maxHeight`. */
function fitSize({ width, height }, maxWidth, maxHeight, constraints) {
  const { columnCount = 1, rowCount = 1, aspectRatio, minWidth = 1 } = constraints;
  if (aspectRatio) {
    const limit = Math.floor(Math.min(maxWidth, maxHeight * aspectRatio));
    const fittedWidth = clamp(Math.round(width), minWidth, limit);
    return { width: fittedWidth, height: Math.round(fittedWidth / aspectRatio) };
  }
  const fitLength = (length, limit, unit) =>
    unit * clamp(Math.round(length / unit), 1, Math.floor(limit / unit));
  return {
    width: fitLength(width, maxWidth, columnCount),
    height: fitLength(height, maxHeight, rowCount),
  };
}

/** Return the nearest box that satisfies `constraints`. */
export function fitBox(box, constraints) {
  const { imageWidth, imageHeight } = constraints;
  const size = fitSize(box, imageWidth, imageHeight, constraints);
  return {
    x: clamp(Math.round(box.x), 0, imageWidth - size.width),
    y: clamp(Math.round(box.y), 0, imageHeight - size.height),
    ...size,
  };
}

/** Translate `box`, stopping at the image's edges. */
export function moveBox(box, deltaX, deltaY, constraints) {
  return fitBox({ ...box, x: box.x + deltaX, y: box.y + deltaY }, constraints);
}

/** Move the bottom right corner of `box`. Under an aspect ratio, the larger change decides. */
export function resizeBox(box, deltaX, deltaY, constraints) {
  const { imageWidth, imageHeight, aspectRatio } = constraints;
  const isVertical = aspectRatio && Math.abs(deltaY) > Math.abs(deltaX);
  const width = box.width + (isVertical ? deltaY * aspectRatio : deltaX);
  const requestedSize = { width, height: box.height + deltaY };
  const size = fitSize(requestedSize, imageWidth - box.x, imageHeight - box.y, constraints);
  return fitBox({ ...box, ...size }, constraints);
}
