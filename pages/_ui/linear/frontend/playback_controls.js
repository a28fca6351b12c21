// The playback buttons, the position slider and the speed selector.

import { setText, setTooltip } from "./dom.js";
import { formatCount, formatTemplate } from "./format.js";

/** @import { PlaybackClock } from "./playback_clock.js" */

/** Binds the `.playback` element to a clock. */
export class PlaybackControls {
  #element;
  #clock;
  #playButton;
  #slider;

  /**
   * @param {HTMLElement} element
   * @param {PlaybackClock} clock
   */
  constructor(element, clock) {
    this.#element = element;
    this.#clock = clock;
    this.#playButton = element.querySelector("#play");
    this.#slider = element.querySelector("#seek");
    this.#playButton.onclick = () => clock.togglePlayback();
    this.#slider.oninput = () => clock.seek(Number(this.#slider.value));
    element.querySelector("#rewind").onclick = () => clock.seek(0);
    element.querySelector("#step-back").onclick = () => clock.seek(clock.index - 1);
    element.querySelector("#step-forward").onclick = () => clock.seek(clock.index + 1);
    element.querySelector("#skip-to-end").onclick = () => clock.skipToEnd();
  }

  /** The selected multiplier of the playback rate. */
  get speed() {
    return Number(this.#element.querySelector("#speed").value);
  }

  /** @param {Record<string, string>} messages */
  render(messages) {
    const clock = this.#clock;
    const hasUpdates = clock.lastIndex > 0;
    const positionText = formatTemplate(messages.position, {
      update: formatCount(clock.update),
      last_update: formatCount(clock.lastUpdate),
    });
    this.#playButton.dataset.icon = clock.isPlaying ? "pause" : "play_arrow";
    setTooltip(this.#playButton, clock.isPlaying ? messages.pause : messages.play);
    this.#slider.max = clock.lastIndex;
    this.#slider.value = clock.index;
    this.#slider.ariaValueText = positionText;
    setText(this.#element.querySelector("#position"), hasUpdates ? positionText : "");
    for (const control of this.#element.children) control.disabled = !hasUpdates;
  }
}
