// Display of grey images.

/** Resize `canvas`, and fill it with the row-major grey levels of `pixels`. */
export function drawGreyImage(canvas, pixels, width, height) {
  const image = new ImageData(width, height);
  for (let index = 0; index < width * height; index++) {
    const offset = 4 * index;
    image.data[offset] = image.data[offset + 1] = image.data[offset + 2] = pixels[index];
    image.data[offset + 3] = 255;
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}
