/** The drop zone of an uploader: a view of the tab's upload queue. */

import { batches, errorNames, removeBatch, uploadEvents, uploadFiles } from "./upload_queue.js";

const TEMPLATE = `
  <label class="prlib-drop-zone">
    <input type="file"><span class="prlib-choose"></span><span class="prlib-drop-hint"></span>
  </label>
  <div class="prlib-transfer" hidden>
    <span role="status"></span><progress></progress><button type="button"></button>
  </div>
  <p class="prlib-upload-error" role="alert" hidden></p>`;

/** Return `{name, file}` for each file at or below a dropped file system entry. */
async function readEntry(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const children = [];
  for (;;) {
    const page = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (page.length === 0) return (await Promise.all(children.map(readEntry))).flat();
    children.push(...page);
  }
}

async function readDroppedFiles(dataTransfer) {
  const items = [...dataTransfer.items].filter(({ kind }) => kind === "file");
  const groups = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? readEntry(entry) : [{ name: file.name, file }];
  });
  return (await Promise.all(groups)).flat();
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

class UploaderElement extends HTMLElement {
  #uploader;
  #render = () => this.#renderState();

  /** Apply the data from `render_uploader`. */
  configure(uploader) {
    this.#uploader = uploader;
    if (!this.firstChild) this.#createChildren();
    const { key, mode, accept, texts } = uploader;
    this.dataset.key = key;
    Object.assign(this.querySelector("input"), {
      accept,
      multiple: mode !== "file",
      webkitdirectory: mode === "directory",
      ariaLabel: texts.label,
    });
    setText(this.querySelector(".prlib-choose"), texts.choose);
    setText(this.querySelector(".prlib-drop-hint"), texts.drop);
    setText(this.querySelector("button"), texts.cancel);
    this.querySelector("progress").ariaLabel = texts.uploading;
    this.#renderState();
  }

  connectedCallback() {
    uploadEvents.addEventListener("change", this.#render);
  }

  disconnectedCallback() {
    uploadEvents.removeEventListener("change", this.#render);
  }

  #getBatches() {
    return [...batches].filter(({ key }) => key === this.#uploader.key);
  }

  #createChildren() {
    this.innerHTML = TEMPLATE;
    const input = this.querySelector("input");
    input.addEventListener("change", () => {
      const entries = [...input.files].map((file) => ({
        name: file.webkitRelativePath || file.name,
        file,
      }));
      input.value = ""; // Selecting the same file again must fire another event.
      if (entries.length > 0) uploadFiles(this.#uploader, entries);
    });
    this.querySelector("button").addEventListener("click", () => {
      this.#getBatches().forEach(removeBatch);
      input.focus();
    });
    this.addEventListener("dragover", (event) => {
      event.preventDefault();
      this.classList.add("prlib-dragging");
    });
    this.addEventListener("dragleave", () => this.classList.remove("prlib-dragging"));
    this.addEventListener("drop", (event) => {
      event.preventDefault();
      this.classList.remove("prlib-dragging");
      uploadFiles(this.#uploader, readDroppedFiles(event.dataTransfer));
    });
  }

  #renderState() {
    const { key, texts } = this.#uploader;
    const [batch] = this.#getBatches();
    this.dataset.status = batch?.status ?? "idle";
    this.querySelector(".prlib-transfer").hidden = !batch;
    if (batch) {
      setText(this.querySelector("[role=status]"), `${texts[batch.status]} ${batch.name}`);
      this.querySelector("progress").value = batch.fraction;
      this.querySelector("button").disabled = batch.status === "processing";
    }
    const errorElement = this.querySelector(".prlib-upload-error");
    errorElement.hidden = !errorNames.has(key);
    setText(errorElement, texts[errorNames.get(key)] ?? "");
  }
}

customElements.define("prlib-uploader", UploaderElement);

/** Create or update the drop zone. */
export default function renderUploader({ data, parentElement }) {
  const element = parentElement.querySelector("prlib-uploader") ?? new UploaderElement();
  element.configure(data);
  if (!element.parentNode) parentElement.append(element);
}
