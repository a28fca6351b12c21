// Hides results below the canvas while they belong to other points or settings than the canvas's.

/** How long outdated results stay visible, so that a prompt update does not flicker. */
export const STALE_DELAY_MILLISECONDS = 500;

/** Maps each guard's element to its `{ experimentId, timeoutId }`. */
const guards = new Map();
let displayedExperimentId = null;

/** @param {string | null} experimentId The canvas's, or null while it has an unanswered edit. */
export function setDisplayedExperiment(experimentId) {
  if (experimentId === displayedExperimentId) return;
  displayedExperimentId = experimentId;
  for (const element of guards.keys()) updateGuard(element);
}

function updateGuard(element) {
  const guard = guards.get(element);
  const container = element.closest('[class*="st-key-linear-guarded-"]');
  if (!container) {
    guards.delete(element);
    return;
  }
  const isCurrent = guard.experimentId === displayedExperimentId;
  container.ariaBusy = !isCurrent;
  if (isCurrent) {
    clearTimeout(guard.timeoutId);
    guard.timeoutId = null;
    container.removeAttribute("data-stale");
  } else {
    guard.timeoutId ??= setTimeout(
      () => container.setAttribute("data-stale", ""),
      STALE_DELAY_MILLISECONDS,
    );
  }
}

/**
 * Guard the container of `guard_results` in canvas.py.
 * @param {{data: string, parentElement: HTMLElement}} component `data` is the experiment's digest.
 * @returns {() => void} The function that Streamlit calls on unmount.
 */
export default function renderGuard({ data, parentElement }) {
  guards.set(parentElement, { ...guards.get(parentElement), experimentId: data });
  updateGuard(parentElement);
  return () =>
    setTimeout(() => {
      if (parentElement.isConnected) return;
      clearTimeout(guards.get(parentElement)?.timeoutId);
      guards.delete(parentElement);
    });
}
