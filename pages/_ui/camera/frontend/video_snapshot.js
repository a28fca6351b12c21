// Saves the frame that the video player shows when Snapshot is clicked, without a round trip.

const BUTTON_SELECTOR = ".st-key-camera-video_snapshot button";
const VIDEO_SELECTOR = ".st-key-still_view video";
const OBJECT_URL_LIFETIME_MS = 60_000;

let fileName = null;

function saveCurrentFrame(video) {
  if (video.seeking || video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA) {
    const eventName = video.seeking ? "seeked" : "canplay";
    video.addEventListener(eventName, () => saveCurrentFrame(video), { once: true });
    return;
  }
  const size = { width: video.videoWidth, height: video.videoHeight };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d").drawImage(video, 0, 0);
  canvas.toBlob((blob) => {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
  });
}

document.addEventListener("click", ({ target }) => {
  const video = target.closest?.(BUTTON_SELECTOR) && document.querySelector(VIDEO_SELECTOR);
  if (video) saveCurrentFrame(video);
});

/** Set the name of the saved file. */
export default function renderVideoSnapshotHandler({ data }) {
  fileName = data;
}
