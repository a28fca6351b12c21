// The browser's end of the camera's socket. transport/messages.py defines the wire format.

import { openSocket, waitBeforeRetry } from "../../common/frontend/connection.js";

// Several frames in flight keep the frame rate independent of the round-trip time. The limit
// bounds the latency on a slow link.
const MAX_UNANSWERED_FRAMES = 4;

/** A socket that reconnects until it is closed. `onFrame` receives each annotated JPEG. */
export class FrameSocket {
  isWebrtcActive = false;

  #name;
  #onFrame;
  #socket = null;
  #cameraState = null;
  #unansweredFrameCount = 0;
  #isClosed = false;

  constructor(name, onFrame) {
    this.#name = name;
    this.#onFrame = onFrame;
    this.#connect();
  }

  get canSendFrame() {
    const hasCapacity = this.#unansweredFrameCount < MAX_UNANSWERED_FRAMES;
    return this.#isOpen && hasCapacity && !this.isWebrtcActive;
  }

  get #isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  sendFrame(jpeg) {
    this.#unansweredFrameCount += 1;
    this.#socket.send(jpeg);
  }

  /** Send the camera's state now, and again after each reconnection. */
  setCameraState(message) {
    this.#cameraState = message;
    if (message && this.#isOpen) this.#socket.send(JSON.stringify(message));
  }

  close() {
    this.#isClosed = true;
    this.#socket.close();
  }

  #connect() {
    this.#unansweredFrameCount = 0;
    this.#socket = openSocket(this.#name);
    this.#socket.onopen = () => this.setCameraState(this.#cameraState);
    this.#socket.onmessage = ({ data }) => this.#handleMessage(data);
    this.#socket.onclose = async () => {
      this.isWebrtcActive = false;
      await waitBeforeRetry();
      if (!this.#isClosed) this.#connect();
    };
  }

  #handleMessage(data) {
    if (typeof data === "string") {
      this.isWebrtcActive = JSON.parse(data).isWebrtcActive;
      return;
    }
    this.#unansweredFrameCount -= 1;
    if (data.byteLength) this.#onFrame(data);
  }
}
