// Opens the camera, sends its frames to the server, and displays the annotated frames.
// The unprocessed video is never displayed, so an anonymising effect applies from the first frame.

import { FrameSocket } from "./frame_socket.js";
import { WebRtcFrame } from "./webrtc_frame.js";

const POLL_INTERVAL_MS = 50;
const MAX_FRAME_SIDE_PIXELS = 640;
const JPEG_QUALITY = 0.8;
const VIDEO_CONSTRAINTS = { width: 640, height: 480, frameRate: 30 };

// The server may not see a quick Back and Forward, so the browser remembers that the user left.
const abandonedCameraIds = new Set();
const viewsByElement = new WeakMap();

function stopStream(stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

/** Open the camera `deviceId`, or the default camera if it is null or no longer available. */
async function openCameraStream(deviceId) {
  if (!navigator.mediaDevices) throw new DOMException("No camera API.", "InsecureContextError");
  const requestStream = (constraints) =>
    navigator.mediaDevices.getUserMedia({ video: { ...VIDEO_CONSTRAINTS, ...constraints } });
  if (!deviceId) return requestStream();
  return requestStream({ deviceId: { exact: deviceId } }).catch((error) => {
    if (error.name === "NotAllowedError") throw error;
    return requestStream();
  });
}

/** Return the label of each camera, keyed by device ID. */
async function getCameraLabels() {
  const devices = await navigator.mediaDevices.enumerateDevices().catch(() => []);
  const cameras = devices.filter((device) => device.kind === "videoinput");
  return Object.fromEntries(cameras.map((camera) => [camera.deviceId, camera.label]));
}

/** Encode synchronously. `toBlob` waits for idle time, which a busy page does not have. */
function encodeJpeg(canvas) {
  const [, base64Jpeg] = canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",");
  const text = atob(base64Jpeg);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** Owns the camera and both transports until its element leaves the document. */
class CameraView {
  #video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  #captureCanvas = document.createElement("canvas");
  #webrtcFrame = new WebRtcFrame();
  #listeners = new AbortController();
  #displayQueue = Promise.resolve();
  #requestCount = 0;
  #openDeviceId = null;
  #canvas;
  #statusText;
  #data;
  #socket;
  #timer;

  constructor(root, data) {
    this.#canvas = root.querySelector("canvas");
    this.#statusText = root.querySelector("p");
    this.#data = data;
    this.#socket = new FrameSocket(data.socketName, (jpeg) => this.#displayFrame(jpeg));
    this.#timer = setInterval(() => this.#poll(), POLL_INTERVAL_MS);
    this.#video.requestVideoFrameCallback(this.#sendFrame);
    for (const eventName of ["pagehide", "popstate"]) {
      addEventListener(eventName, () => this.#abandonCamera(), { signal: this.#listeners.signal });
    }
    if (abandonedCameraIds.has(data.cameraId)) this.#abandonCamera();
    else this.#openCamera(data.deviceId);
  }

  /** Apply the component's data, and switch the camera if the user has selected another. */
  update(data) {
    const isDeviceSelected = data.deviceId !== this.#data.deviceId;
    this.#data = data;
    this.#canvas.ariaLabel = data.texts.label;
    this.#updateStatusText();
    const isAbandoned = abandonedCameraIds.has(data.cameraId);
    if (isDeviceSelected && data.deviceId !== this.#openDeviceId && !isAbandoned) {
      this.#openCamera(data.deviceId);
    }
  }

  async #openCamera(deviceId) {
    this.#releaseCamera();
    const requestNumber = this.#requestCount;
    try {
      const stream = await openCameraStream(deviceId);
      const deviceLabels = await getCameraLabels();
      if (requestNumber !== this.#requestCount) {
        stopStream(stream);
        return;
      }
      const [track] = stream.getVideoTracks();
      track.onended = () => this.#endCamera("TrackEndedError");
      this.#video.srcObject = stream;
      this.#openDeviceId = track.getSettings().deviceId ?? "";
      const state = { type: "cameraOpened", deviceLabels, deviceId: this.#openDeviceId };
      this.#socket.setCameraState(state);
      this.#updateStatusText();
    } catch (error) {
      if (requestNumber === this.#requestCount) this.#endCamera(error.name);
    }
  }

  #abandonCamera() {
    abandonedCameraIds.add(this.#data.cameraId);
    this.#endCamera(null);
  }

  #endCamera(errorName) {
    this.#releaseCamera();
    this.#socket.setCameraState({ type: "cameraEnded", errorName });
  }

  /** Stop the camera's tracks, and invalidate a request that is waiting for permission. */
  #releaseCamera() {
    this.#requestCount += 1;
    this.#openDeviceId = null;
    this.#webrtcFrame.releaseTracks();
    stopStream(this.#video.srcObject);
    this.#video.srcObject = null;
  }

  #sendFrame = () => {
    const video = this.#video;
    video.requestVideoFrameCallback(this.#sendFrame);
    if (!this.#socket.canSendFrame || !video.videoWidth) return;

    const canvas = this.#captureCanvas;
    const longSide = Math.max(video.videoWidth, video.videoHeight);
    const scale = Math.min(1, MAX_FRAME_SIDE_PIXELS / longSide);
    resizeCanvas(canvas, video.videoWidth * scale, video.videoHeight * scale);
    const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    context.drawImage(video, 0, 0, canvas.width, canvas.height);
    this.#socket.sendFrame(encodeJpeg(canvas));
  };

  /** Decode a frame now, and display it after the frames before it. */
  #displayFrame(jpeg) {
    const decoding = createImageBitmap(new Blob([jpeg], { type: "image/jpeg" }));
    this.#displayQueue = this.#displayQueue
      .then(async () => {
        const bitmap = await decoding;
        resizeCanvas(this.#canvas, bitmap.width, bitmap.height);
        this.#canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
        this.#statusText.hidden = true;
      })
      .catch(console.warn);
  }

  #updateStatusText() {
    const { waiting, starting } = this.#data.texts;
    this.#statusText.textContent = this.#video.srcObject ? starting : waiting;
  }

  /** Follow the state of the document and of the iframe, neither of which has an event. */
  #poll() {
    if (!this.#canvas.isConnected) {
      this.#close();
      return;
    }
    const video = this.#video;
    const { isWebrtcActive } = this.#socket;
    // The canvas keeps its last frame until the WebRTC video has one.
    const isWebrtcVisible = isWebrtcActive && this.#webrtcFrame.isPlaying;
    this.#canvas.style.visibility = isWebrtcVisible ? "hidden" : "visible";
    if (!video.srcObject) return;
    this.#webrtcFrame.update(video.srcObject);
    if (isWebrtcActive) video.pause();
    // play() rejects if the camera is released meanwhile, which needs no handling.
    else if (video.paused) video.play().catch(() => {});
  }

  #close() {
    clearInterval(this.#timer);
    this.#listeners.abort();
    this.#releaseCamera();
    this.#socket.close();
  }
}

/** Assigning a size reallocates the canvas, even if the size is unchanged. */
function resizeCanvas(canvas, width, height) {
  const size = { width: Math.round(width), height: Math.round(height) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
}

/** Create or update the view. */
export default function renderCamera({ parentElement, data }) {
  if (!viewsByElement.has(parentElement)) {
    viewsByElement.set(parentElement, new CameraView(parentElement, data));
  }
  viewsByElement.get(parentElement).update(data);
}
