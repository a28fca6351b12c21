/**
 * The tab's identity and its control channel: text frames on Streamlit's WebSocket.
 * This module runs before Streamlit's own. pages/_ui/server/connection.py is the other end.
 */

const STREAM_PATH = "/_stcore/stream";
const TOKEN_KEY = "prlib.token";
const SNAPSHOT_PREFIX = "prlib.snapshot.";
const SAVED_DOWNLOADS_KEY = "prlib.savedDownloads";
const RETRY_DELAY_MS = 1000;
const OBJECT_URL_LIFETIME_MS = 60_000;
const ROUTE_URL = new URL(import.meta.url.replace(/\/static\/[^/]+\/common\/.*$/, "/"));

/** Dispatches each server message as a `CustomEvent` of its type. */
export const serverEvents = new EventTarget();
/** The targets of requested reruns that no trigger element has served yet. */
export const pendingRerunTargets = new Set();

// The copy in memory serves a tab whose storage is blocked or full, until it is reloaded.
const storedItems = readStorage();
const documentId = createRandomId();
const activeDownloadIds = new Set();
let socket = null;
let hasConnected = false;

function readStorage() {
  try {
    return new Map(Object.entries(sessionStorage));
  } catch {
    return new Map();
  }
}

function storeItem(key, value) {
  storedItems.set(key, value);
  try {
    sessionStorage.removeItem(key); // An outdated value must not outlive a failed write.
    sessionStorage.setItem(key, value);
  } catch (error) {
    console.warn(`Could not store ${key}.`, error);
  }
}

/** Return 256 random bits in hexadecimal. */
export function createRandomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Return the URL of one of the app's routes, and the header that authorises a request to it. */
export function describeRoute(...segments) {
  return {
    url: new URL(segments.map(encodeURIComponent).join("/"), ROUTE_URL),
    headers: { "X-Prlib-Token": storedItems.get(TOKEN_KEY) },
  };
}

/** Open a binary WebSocket to the handler that `register_socket_handler(name, ...)` set. */
export function openSocket(name) {
  const { url } = describeRoute("socket", name);
  url.protocol = url.protocol.replace("http", "ws");
  const binarySocket = new WebSocket(url, ["prlib", storedItems.get(TOKEN_KEY)]);
  binarySocket.binaryType = "arraybuffer";
  return binarySocket;
}

/** Send a control message, if the tab is connected. */
export function sendMessage(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Resolve after the delay between two attempts of a transfer. */
export function waitBeforeRetry() {
  return new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
}

function dispatchEvent(type, detail) {
  serverEvents.dispatchEvent(new CustomEvent(type, { detail }));
}

function requestRerun(target) {
  pendingRerunTargets.add(target);
  dispatchEvent("rerunRequested");
}

function sendHello() {
  const snapshots = [...storedItems]
    .filter(([key]) => key.startsWith(SNAPSHOT_PREFIX))
    .map(([key, value]) => [key.slice(SNAPSHOT_PREFIX.length), value]);
  sendMessage({
    type: "hello",
    token: storedItems.get(TOKEN_KEY),
    documentId,
    isReload: hasConnected || performance.getEntriesByType("navigation")[0]?.type === "reload",
    snapshots: Object.fromEntries(snapshots),
  });
  dispatchEvent("open");
}

/** Fetch a download, or return null if the server no longer has it. */
async function fetchDownload(id) {
  for (;;) {
    const { url, headers } = describeRoute("download", id);
    try {
      const response = await fetch(url, { method: "POST", headers });
      if (response.ok) return await response.blob();
      if (response.status < 500) return null;
    } catch {
      // The network is down.
    }
    await waitBeforeRetry();
  }
}

/** Save a download exactly once. The server announces it on every connection until confirmed. */
async function saveDownload({ id, fileName }) {
  const getSavedIds = () => storedItems.get(SAVED_DOWNLOADS_KEY)?.split(",") ?? [];
  if (activeDownloadIds.has(id)) return;
  if (!getSavedIds().includes(id)) {
    activeDownloadIds.add(id);
    const blob = await fetchDownload(id);
    activeDownloadIds.delete(id);
    if (!blob) return;
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
    storeItem(SAVED_DOWNLOADS_KEY, [...getSavedIds().slice(-20), id].join(","));
  }
  sendMessage({ type: "downloadSaved", downloadId: id });
}

const messageHandlers = {
  welcome() {
    // Streamlit does not rerun after a reconnection, although the server may have restarted.
    if (hasConnected) requestRerun("page");
    hasConnected = true;
  },
  snapshots({ snapshots }) {
    for (const [name, value] of Object.entries(snapshots)) storeItem(SNAPSHOT_PREFIX + name, value);
  },
  rerun: ({ target }) => requestRerun(target.split(":")[0]),
  download: saveDownload,
  superseded() {
    storeItem(TOKEN_KEY, createRandomId());
    location.reload();
  },
};

function attachToStream(streamSocket) {
  socket = streamSocket;
  // These listeners precede Streamlit's, which therefore never receives a text frame.
  streamSocket.addEventListener("open", sendHello);
  streamSocket.addEventListener("message", (event) => {
    if (typeof event.data !== "string") return;
    event.stopImmediatePropagation();
    if (streamSocket !== socket) return;
    const message = JSON.parse(event.data);
    messageHandlers[message.type]?.(message);
    dispatchEvent(message.type, message);
  });
}

/**
 * Give a duplicated tab, which inherits the storage, its own token and so a workspace restored
 * from the snapshots. If the original answers too late, the server supersedes it instead.
 */
function detectDuplicateTab() {
  const channel = new BroadcastChannel("prlib.tabs");
  channel.addEventListener("message", ({ data }) => {
    if (data.token !== storedItems.get(TOKEN_KEY)) return;
    if (data.type === "query") channel.postMessage({ type: "inUse", token: data.token });
    else if (!socket) storeItem(TOKEN_KEY, createRandomId());
  });
  channel.postMessage({ type: "query", token: storedItems.get(TOKEN_KEY) });
}

if (!/^[0-9a-f]{64}$/.test(storedItems.get(TOKEN_KEY))) storeItem(TOKEN_KEY, createRandomId());
detectDuplicateTab();
window.WebSocket = new Proxy(WebSocket, {
  construct(target, parameters, newTarget) {
    const newSocket = Reflect.construct(target, parameters, newTarget);
    if (new URL(newSocket.url).pathname.endsWith(STREAM_PATH)) attachToStream(newSocket);
    return newSocket;
  },
});
