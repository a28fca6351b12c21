// DOM helpers.

/**
 * Set an element's text. Unchanged text is not written, which avoids a reflow on every frame.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Set both the tooltip and the accessible name of an element.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setTooltip(element, text) {
  element.title = text;
  element.ariaLabel = text;
}

/**
 * Translate the descendants of `root` that have a message key in `data-text` (text content),
 * `data-tooltip` (tooltip and accessible name) or `data-label` (accessible name only).
 * @param {Element} root
 * @param {Record<string, string>} messages
 */
export function translateElements(root, messages) {
  for (const element of root.querySelectorAll("[data-text], [data-tooltip], [data-label]")) {
    const { text, tooltip, label } = element.dataset;
    if (text) setText(element, messages[text]);
    if (tooltip) setTooltip(element, messages[tooltip]);
    if (label) element.ariaLabel = messages[label];
  }
}

/**
 * Size a canvas for the device's pixel ratio, and clear it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width In CSS pixels.
 * @param {number} height In CSS pixels.
 * @returns {CanvasRenderingContext2D} A context whose units are CSS pixels.
 */
export function prepareCanvas(canvas, width, height) {
  const pixelWidth = Math.floor(width * devicePixelRatio);
  const pixelHeight = Math.floor(height * devicePixelRatio);
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    canvas.width = pixelWidth;
    canvas.height = pixelHeight;
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.globalAlpha = 1;
  context.lineCap = "round";
  context.lineJoin = "round";
  return context;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {PointerEvent} event
 * @returns {[number, number]} The position of the event on the canvas, in CSS pixels.
 */
export function getEventPixel(canvas, event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top - canvas.clientTop];
}
