// The integral image and a Haar feature's sums, as `measure_feature` in prlib/vision/probes.py.

const CORNER_NAMES = "ABCDEFGHI";

/** Return the integral image of row-major grey `pixels`. It has a leading row and column of 0. */
export function computeIntegralImage(pixels, width, height) {
  const stride = width + 1;
  const values = new Uint32Array(stride * (height + 1));
  for (let y = 0; y < height; y++) {
    let rowSum = 0;
    for (let x = 0; x < width; x++) {
      rowSum += pixels[y * width + x];
      values[(y + 1) * stride + x + 1] = values[y * stride + x + 1] + rowSum;
    }
  }
  return { values, stride };
}

/**
 * Measure a feature.
 * @param {{values: Uint32Array, stride: number}} integralImage
 * @param {number[][]} template Rows of `x, y, width, height, weight` in cells, the whole first.
 * @param {object} box The feature's extent, a whole number of pixels per cell.
 * @returns The named `corners`, the `terms` with their corners in the order top left, top right,
 *   bottom left, bottom right, and the `value`.
 */
export function measureFeature({ values, stride }, template, box) {
  const [[, , columnCount, rowCount]] = template;
  const [cellWidth, cellHeight] = [box.width / columnCount, box.height / rowCount];
  const cornersByIndex = new Map();
  const getCorner = (column, row) => {
    const [x, y] = [box.x + column * cellWidth, box.y + row * cellHeight];
    const index = y * stride + x;
    if (!cornersByIndex.has(index)) {
      const name = CORNER_NAMES[cornersByIndex.size];
      cornersByIndex.set(index, { name, x, y, value: values[index] });
    }
    return cornersByIndex.get(index);
  };
  const terms = template.map(([column, row, width, height, weight]) => {
    const corners = [row, row + height].flatMap((cornerRow) =>
      [column, column + width].map((cornerColumn) => getCorner(cornerColumn, cornerRow)),
    );
    const [topLeft, topRight, bottomLeft, bottomRight] = corners.map((corner) => corner.value);
    return { corners, weight, total: bottomRight - topRight - bottomLeft + topLeft };
  });
  const value = terms.reduce((sum, { weight, total }) => sum + weight * total, 0);
  return { corners: [...cornersByIndex.values()], terms, value };
}
