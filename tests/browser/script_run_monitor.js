// Counts Streamlit's script runs by observing the messages on its WebSocket.
// harness.py evaluates this function in the page. Repeated calls have no effect.
(protocol) => {
  if (window.scriptRunMonitor) return;

  const WIRE_TYPE_VARINT = 0;
  const WIRE_TYPE_LENGTH_DELIMITED = 2;
  // The trigger of a fragment rerun that the server pushed, such as a job's progress update.
  const PUSHED_RERUN_PATTERN = /rerun-trigger-(?!page)[\w.-]*?__events/;

  /** Map the top-level field numbers of a protobuf message to their varint values or bytes. */
  function parseFields(data) {
    const bytes = new Uint8Array(data);
    const fields = new Map();
    let offset = 0;

    function readVarint() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[offset++];
        value += (byte & 0x7f) * scale;
        if (!(byte & 0x80)) return value;
      }
    }

    while (offset < bytes.length) {
      const tag = readVarint();
      const wireType = tag & 7;
      if (wireType !== WIRE_TYPE_VARINT && wireType !== WIRE_TYPE_LENGTH_DELIMITED) break;
      const value = readVarint();
      if (wireType === WIRE_TYPE_VARINT) {
        fields.set(tag >> 3, value);
      } else {
        fields.set(tag >> 3, bytes.subarray(offset, offset + value));
        offset += value;
      }
    }
    return fields;
  }

  // The server merges rerun requests, so a run serves all those sent before it started.
  const monitor = {
    requestCount: 0,
    startedRequestCount: 0,
    completedRequestCount: 0,
    socketCount: 1,
    lastRequestSocketNumber: 0,
  };
  window.scriptRunMonitor = monitor;
  let isPageRunRequested = false;

  function handleServerMessage(event) {
    if (typeof event.data === "string") return;
    const fields = parseFields(event.data);
    if (fields.has(protocol.newSessionField)) {
      monitor.startedRequestCount = monitor.requestCount;
    }
    const finishStatus = fields.get(protocol.scriptFinishedField);
    if (finishStatus === undefined) return;
    // A fragment run that was already under way does not serve the request for a page run.
    if (finishStatus !== protocol.fragmentFinishedStatus) isPageRunRequested = false;
    if (finishStatus !== protocol.interruptedStatus && !isPageRunRequested) {
      monitor.completedRequestCount = monitor.startedRequestCount;
    }
  }

  function countRequest(request) {
    if (!request) return;
    const isFragmentRequest = parseFields(request).get(protocol.requestFragmentField)?.length > 0;
    if (isFragmentRequest && PUSHED_RERUN_PATTERN.test(new TextDecoder().decode(request))) return;
    isPageRunRequested ||= !isFragmentRequest;
    monitor.requestCount += 1;
    monitor.lastRequestSocketNumber = monitor.socketCount;
  }

  // The socket is already open, so it is captured when it next sends a message.
  const originalSend = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    if (this.url.includes("/_stcore/stream")) {
      this.addEventListener("message", handleServerMessage);
      if (typeof data === "string") {
        if (JSON.parse(data).type === "hello") monitor.socketCount += 1;
      } else {
        countRequest(parseFields(data).get(protocol.rerunRequestField));
      }
    }
    return originalSend.call(this, data);
  };
};
