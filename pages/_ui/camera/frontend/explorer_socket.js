// The browser's end of the explorers' socket. explorer_state.py defines the wire format.

import { openSocket, waitBeforeRetry } from "../../common/frontend/connection.js";

/** Has one request in flight, and only the latest of each type waiting, so answers never lag. */
export class ExplorerSocket {
  #waitingRequests = new Map();
  #sentRequest = null;
  #element;
  #name;
  #socket;

  /** Reconnects for as long as `element` is in the document. */
  constructor(name, element) {
    this.#name = name;
    this.#element = element;
    this.#connect();
    const timer = setInterval(() => {
      if (element.isConnected) return;
      clearInterval(timer);
      this.#socket.close();
    }, 1000);
  }

  /** Send `message`. `onAnswer` gets the answer, unless the request is superseded or outdated. */
  request(message, onAnswer) {
    this.#waitingRequests.set(message.type, { message, onAnswer });
    this.#sendNextRequest();
  }

  #sendNextRequest() {
    const [request] = this.#waitingRequests.values();
    if (this.#sentRequest || !request || this.#socket.readyState !== WebSocket.OPEN) return;
    this.#waitingRequests.delete(request.message.type);
    this.#sentRequest = request;
    this.#socket.send(JSON.stringify(request.message));
  }

  #connect() {
    this.#socket = openSocket(this.#name);
    this.#socket.onopen = () => this.#sendNextRequest();
    this.#socket.onmessage = ({ data }) => {
      const { onAnswer } = this.#sentRequest;
      this.#sentRequest = null;
      this.#sendNextRequest();
      if (data.byteLength) onAnswer(data);
    };
    this.#socket.onclose = async () => {
      const lostRequest = this.#sentRequest;
      this.#sentRequest = null;
      if (lostRequest && !this.#waitingRequests.has(lostRequest.message.type)) {
        this.#waitingRequests.set(lostRequest.message.type, lostRequest);
      }
      await waitBeforeRetry();
      if (this.#element.isConnected) this.#connect();
    };
  }
}
