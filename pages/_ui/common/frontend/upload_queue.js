/** The tab's uploads. They belong to the document, so they outlive any uploader element. */

import {
  createRandomId,
  describeRoute,
  sendMessage,
  serverEvents,
  waitBeforeRetry,
} from "./connection.js";

// After a server restart, requests are refused until the tab has reconnected.
const RETRIED_STATUSES = new Set([0, 403, 404, 408, 502, 503, 504]);
const MAX_REFUSAL_COUNT = 30;

/** Dispatches "change" whenever a batch or an error changes. */
export const uploadEvents = new EventTarget();
/** The unfinished batches, oldest first. `status` is "uploading", "waiting" or "processing". */
export const batches = new Set();
/** The name of the text that describes the last failure, by uploader key. */
export const errorNames = new Map();

const lastTransfers = new Map();

class UploadError extends Error {}

function notifyViews() {
  uploadEvents.dispatchEvent(new Event("change"));
}

function announceBatches() {
  const uploaderKeys = Object.fromEntries([...batches].map(({ id, key }) => [id, key]));
  sendMessage({ type: "transfers", uploaderKeys });
  notifyViews();
}

/** Remove a batch, and abort its transfer if there is one. */
export function removeBatch(batch) {
  if (!batches.delete(batch)) return;
  batch.request?.abort();
  announceBatches();
}

/** Resolve to the response's status, or to 0 after a network error. */
function postBatch(batch, body) {
  return new Promise((resolve) => {
    const { url, headers } = describeRoute("upload", batch.key, batch.id);
    const request = new XMLHttpRequest(); // Unlike fetch, it reports the upload's progress.
    batch.request = request;
    request.open("POST", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.addEventListener("progress", ({ loaded }) => {
      Object.assign(batch, { status: "uploading", fraction: loaded / body.size });
      notifyViews();
    });
    request.addEventListener("loadend", () => resolve(request.status));
    request.send(body);
  });
}

async function transferBatch(batch, entries) {
  const manifest = entries.map(({ name, file }) => [name.toWellFormed(), file.size]);
  const body = new Blob([`${JSON.stringify(manifest)}\n`, ...entries.map(({ file }) => file)]);
  let refusalCount = 0;
  while (batches.has(batch)) {
    const status = await postBatch(batch, body);
    if (status === 204 || !batches.has(batch)) {
      batch.status = "processing";
      return;
    }
    if (status !== 0) refusalCount += 1;
    if (!RETRIED_STATUSES.has(status) || refusalCount > MAX_REFUSAL_COUNT) {
      throw new UploadError(status === 413 ? "tooLarge" : "failed");
    }
    // A file that was changed or deleted after its selection also causes a network error.
    await Promise.all(entries.map(({ file }) => file.slice(0, 1).arrayBuffer()));
    batch.status = "waiting";
    notifyViews();
    await waitBeforeRetry();
  }
}

function validateEntries(entries, { mode, maxBytes }) {
  if (entries.length === 0) throw new UploadError("empty");
  if (mode === "file" && entries.length > 1) throw new UploadError("singleFile");
  const byteCount = entries.reduce((sum, { file }) => sum + file.size, 0);
  if (byteCount > maxBytes) throw new UploadError("tooLarge");
}

/**
 * Upload one selection, after the uploader's earlier ones. The server learns of it at once.
 * @param uploader The uploader's `key`, `mode`, `maxBytes` and `texts`.
 * @param pendingEntries An array of `{name, file}`, or a promise of one.
 */
export async function uploadFiles(uploader, pendingEntries) {
  const { key, texts } = uploader;
  const batch = { id: createRandomId(), key, texts, name: "", status: "uploading", fraction: 0 };
  const previousTransfer = lastTransfers.get(key);
  const transfer = Promise.withResolvers();
  lastTransfers.set(key, Promise.all([previousTransfer, transfer.promise]));
  errorNames.delete(key);
  batches.add(batch);
  announceBatches();
  try {
    const entries = await pendingEntries;
    validateEntries(entries, uploader);
    batch.name = entries[0].name + (entries.length > 1 ? ` +${entries.length - 1}` : "");
    await previousTransfer;
    await transferBatch(batch, entries);
  } catch (error) {
    errorNames.set(key, error instanceof UploadError ? error.message : "unreadable");
    removeBatch(batch);
  }
  transfer.resolve();
  notifyViews();
}

serverEvents.addEventListener("open", () => {
  // The server has answered these, so it either holds them or has lost them in a restart.
  for (const batch of batches) if (batch.status === "processing") batches.delete(batch);
  announceBatches();
});
serverEvents.addEventListener("uploadDelivered", ({ detail }) => {
  for (const batch of batches) if (batch.id === detail.id) removeBatch(batch);
});
window.addEventListener("beforeunload", (event) => {
  if ([...batches].some(({ status }) => status !== "processing")) event.preventDefault();
});
