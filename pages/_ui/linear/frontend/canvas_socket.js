// The WebSocket between the canvas and canvas.py.

import { openSocket, serverEvents } from "../../common/frontend/connection.js";

const RETRY_DELAY_MILLISECONDS = 500;

/** Exchanges JSON messages with the server, and reconnects until `signal` aborts. */
export class CanvasSocket {
  #socket = null;
  #retryTimeoutId;
  #callbacks;

  /**
   * @param {object} callbacks
   * @param {(message: object) => void} callbacks.onMessage
   * @param {() => void} callbacks.onClose
   * @param {AbortSignal} signal
   */
  constructor(callbacks, signal) {
    this.#callbacks = callbacks;
    // If Streamlit has had to reconnect, this socket may be dead without having closed.
    serverEvents.addEventListener("welcome", () => this.#connect(), { signal });
    signal.addEventListener("abort", () => this.#disconnect());
    this.#connect();
  }

  /** @param {string} json Dropped if the socket is not open. */
  send(json) {
    if (this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(new TextEncoder().encode(json));
    }
  }

  #connect() {
    this.#disconnect();
    this.#socket = openSocket("linear");
    this.#socket.onmessage = ({ data }) =>
      this.#callbacks.onMessage(JSON.parse(new TextDecoder().decode(data)));
    this.#socket.onclose = () => {
      this.#disconnect();
      this.#retryTimeoutId = setTimeout(() => this.#connect(), RETRY_DELAY_MILLISECONDS);
    };
  }

  #disconnect() {
    clearTimeout(this.#retryTimeoutId);
    if (!this.#socket) return;
    Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#callbacks.onClose();
  }
}
