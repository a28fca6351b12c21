// SVG element helpers.

/** Set the attributes of `element` from an object, and return the element. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Create an SVG element with `attributes` and an optional `text`. */
export function createSvgElement(tagName, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  element.textContent = text;
  return setAttributes(element, attributes);
}

/** Return the position of a pointer event in the user units of `svg`. */
export function getPointerPosition(svg, { clientX, clientY }) {
  return new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
}
