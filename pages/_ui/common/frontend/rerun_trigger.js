import { pendingRerunTargets, serverEvents } from "./connection.js";

const listeners = new WeakMap();

/** Rerun the page or fragment that contains this component when the server requests it. */
export default function renderRerunTrigger({ data: target, parentElement, setTriggerValue }) {
  function serveRequest() {
    if (parentElement.isConnected && pendingRerunTargets.delete(target)) {
      setTriggerValue("rerun", true);
    }
  }
  serverEvents.removeEventListener("rerunRequested", listeners.get(parentElement));
  listeners.set(parentElement, serveRequest);
  serverEvents.addEventListener("rerunRequested", serveRequest);
  serveRequest();
  return () => serverEvents.removeEventListener("rerunRequested", serveRequest);
}
