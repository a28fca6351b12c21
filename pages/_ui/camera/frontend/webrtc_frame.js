// Controls the iframe of streamlit-webrtc, which lies under the canvas and shows only its video.

const START_BUTTON_TEXT = "start-webrtc";
const VIDEO_ONLY_STYLESHEET = `
  body { visibility: hidden }
  video {
    visibility: visible; position: fixed; inset: 0; width: 100%; height: 100%; background: #10141a
  }`;

/**
 * Starts each iframe once. The server renders a new iframe for each attempt to connect.
 *
 * It is started by a synthetic click, because the component's `desired_playing_state` option opens
 * several peer connections, which all fail.
 */
export class WebRtcFrame {
  #clonedTracks = [];
  #startedDocuments = new WeakSet();

  get isPlaying() {
    const video = this.#document?.querySelector("video");
    return video?.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
  }

  get #document() {
    return document.querySelector(".st-key-webrtc iframe")?.contentDocument;
  }

  /** Start a new iframe on a clone of `cameraStream`, or release the clone of a removed one. */
  update(cameraStream) {
    const iframeDocument = this.#document;
    if (this.#startedDocuments.has(iframeDocument)) return;
    this.releaseTracks();
    const buttons = [...(iframeDocument?.querySelectorAll("button") ?? [])];
    const startButton = buttons.find((button) => button.textContent === START_BUTTON_TEXT);
    if (!startButton || startButton.disabled) return;
    this.#startedDocuments.add(iframeDocument);

    const iframeWindow = iframeDocument.defaultView;
    iframeWindow.frameElement.inert = true;
    const style = iframeDocument.createElement("style");
    style.textContent = VIDEO_ONLY_STYLESHEET;
    iframeDocument.head.append(style);

    // Cloning avoids a second permission prompt, and works on devices that can be opened only once.
    iframeWindow.navigator.mediaDevices.getUserMedia = async () => {
      this.releaseTracks();
      this.#clonedTracks = cameraStream.getTracks().map((track) => track.clone());
      return new iframeWindow.MediaStream(this.#clonedTracks);
    };
    startButton.click();
  }

  releaseTracks() {
    for (const track of this.#clonedTracks.splice(0)) track.stop();
  }
}
