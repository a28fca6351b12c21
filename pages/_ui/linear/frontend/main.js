// Entry point of the canvas component.

import { CanvasController } from "./canvas_controller.js";

/** Streamlit renders a component again on a rerun, and its controller must survive that. */
const controllers = new WeakMap();

/**
 * @param {{data: string, parentElement: ParentNode}} component `data` is the text to show while the
 *   first results have not arrived.
 * @returns {() => void} The function that Streamlit calls on unmount.
 */
export default function mountCanvas({ data, parentElement }) {
  const root = parentElement.querySelector(".linear-canvas");
  parentElement.querySelector(".placeholder").textContent = data;
  if (!controllers.has(root)) controllers.set(root, new CanvasController(root));
  return () =>
    setTimeout(() => {
      if (!root.isConnected) controllers.get(root).dispose();
    });
}
