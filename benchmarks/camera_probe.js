// Measures the latency from the camera to `display`, a video or canvas element. Each frame carries
// its index as a barcode, which is decoded once at capture and once on display. Resolves to the
// latency in milliseconds of each frame that was displayed during the measurement.
async (display, { bitCount, warmUpSeconds, measurementSeconds }) => {
  // The sampled strip, as fractions of the frame height. It lies inside the barcode.
  const STRIP_TOP = 0.97;
  const STRIP_HEIGHT = 0.02;
  const CHANNEL_COUNT = 4;
  const WHITE_THRESHOLD = 127;

  const context = new OffscreenCanvas(bitCount, 1).getContext("2d", { willReadFrequently: true });
  const [cameraTrack] = (
    await top.navigator.mediaDevices.getUserMedia({ video: true })
  ).getTracks();
  const captureTimes = new Map();
  const latencies = [];
  let previousFrameIndex = null;
  let isMeasuring = false;

  function decodeFrameIndex(source, width, height) {
    const strip = [0, STRIP_TOP * height, width, STRIP_HEIGHT * height];
    context.drawImage(source, ...strip, 0, 0, bitCount, 1);
    const { data } = context.getImageData(0, 0, bitCount, 1);
    let frameIndex = 0;
    for (let bit = 0; bit < bitCount; bit++) {
      if (data[CHANNEL_COUNT * bit] > WHITE_THRESHOLD) frameIndex |= 1 << bit;
    }
    return frameIndex;
  }

  function recordCapture(frame) {
    const captureTime = performance.now();
    captureTimes.set(decodeFrameIndex(frame, frame.displayWidth, frame.displayHeight), captureTime);
    frame.close();
  }

  function pollDisplay() {
    const displayTime = performance.now();
    const width = display.videoWidth ?? display.width;
    const height = display.videoHeight ?? display.height;
    const frameIndex = decodeFrameIndex(display, width, height);
    if (isMeasuring && frameIndex !== previousFrameIndex) {
      latencies.push(displayTime - captureTimes.get(frameIndex));
    }
    previousFrameIndex = frameIndex;
    if (cameraTrack.readyState === "ended") return;
    if (display.requestVideoFrameCallback) display.requestVideoFrameCallback(pollDisplay);
    else requestAnimationFrame(pollDisplay);
  }

  function waitSeconds(seconds) {
    return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }

  const processor = new MediaStreamTrackProcessor({ track: cameraTrack });
  processor.readable.pipeTo(new WritableStream({ write: recordCapture }));
  pollDisplay();
  await waitSeconds(warmUpSeconds);
  isMeasuring = true;
  await waitSeconds(measurementSeconds);
  cameraTrack.stop();
  return latencies;
};
