/**
 * Hides a bound control as soon as its replacement appears (see bound_controls.py).
 * Streamlit would show both until the end of the run, which moves the elements below them.
 */

const CONTROL_CLASS_PATTERN = /\bst-key-(\S+)--[0-9a-f]{8}\b/;

function getControlKey(node) {
  return node.getAttribute?.("class")?.match(CONTROL_CLASS_PATTERN)?.[1];
}

function hideReplacedControls(node) {
  const key = getControlKey(node);
  if (!key) return;
  for (let sibling = node.nextElementSibling; sibling; sibling = sibling.nextElementSibling) {
    if (getControlKey(sibling) === key) sibling.toggleAttribute("data-replaced", true);
  }
}

new MutationObserver((mutations) => {
  for (const { addedNodes } of mutations) addedNodes.forEach(hideReplacedControls);
}).observe(document.body, { childList: true, subtree: true });
