// The box round the object to record, which lies over the live video.

import { BoxEditor } from "./box_editor.js";

const viewsByElement = new WeakMap();

/** Create or update the editor. The server's box may be older than the one being dragged. */
export default function renderRecordingBox({ parentElement, data, setStateValue }) {
  if (!viewsByElement.has(parentElement)) {
    const view = {};
    view.editor = new BoxEditor(parentElement.querySelector("svg"), {
      onCommit: ({ x, y, width, height }) => view.setStateValue("box", [x, y, width, height]),
    });
    viewsByElement.set(parentElement, view);
  }
  const view = Object.assign(viewsByElement.get(parentElement), { setStateValue });
  const { imageWidth, imageHeight, label } = data;
  const [x, y, width, height] = data.box;
  const imageSize = `${imageWidth}x${imageHeight}`;
  const box = imageSize === view.imageSize ? view.editor.box : { x, y, width, height };
  view.imageSize = imageSize;
  view.editor.update(box, { imageWidth, imageHeight }, label);
}
