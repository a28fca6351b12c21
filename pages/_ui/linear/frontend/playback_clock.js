// The playback position that all panels share.

import { clamp } from "./numeric.js";

/** The fraction of each step during which the boundary moves. It is stationary for the rest. */
const TRANSITION_FRACTION = 0.6;
/** Playback accelerates, because the first updates are the most instructive. */
const INITIAL_STEPS_PER_SECOND = 2.5;
const ACCELERATION_TIME_CONSTANT_SECONDS = 3;
/** Limits the jump after a pause in animation frames, such as in a background tab. */
const MAX_TICK_MILLISECONDS = 100;

/** Steps through the update numbers at which at least one run has a frame. */
export class PlaybackClock {
  isPlaying = false;
  /** True if the final result is shown, and false if the user has stepped to the last update. */
  isFinished = true;
  #updates = [0];
  /** A fractional index into `#updates`. */
  #position = 0;
  #lastTickTime = 0;
  #onChange;
  #getTime;

  /**
   * @param {() => void} onChange Called when the position changes.
   * @param {() => number} [getTime] Returns the time in milliseconds.
   */
  constructor(onChange, getTime = () => performance.now()) {
    this.#onChange = onChange;
    this.#getTime = getTime;
  }

  get index() {
    return Math.ceil(this.#position);
  }

  get lastIndex() {
    return this.#updates.length - 1;
  }

  get update() {
    return this.#updates[this.index];
  }

  get lastUpdate() {
    return this.#updates[this.lastIndex];
  }

  get hasSkippedUpdates() {
    return this.lastUpdate > this.lastIndex;
  }

  /** The part of the transition to `update` that remains, from 1 to 0 with quadratic ease-out. */
  get remainingFraction() {
    const stepProgress = this.#position - this.index + 1;
    return Math.max(0, 1 - stepProgress / TRANSITION_FRACTION) ** 2;
  }

  /** @param {Iterable<number>[]} updatesByRun The update numbers of each run's frames. */
  setUpdates(updatesByRun) {
    const updates = new Set([0, ...updatesByRun.flatMap((runUpdates) => [...runUpdates])]);
    this.#updates = [...updates].sort((first, second) => first - second);
    this.#position = Math.min(this.#position, this.lastIndex);
  }

  /** @param {number} index The step at which to pause. Clamped to the valid range. */
  seek(index) {
    this.#position = clamp(index, 0, this.lastIndex);
    this.isPlaying = false;
    this.isFinished = false;
    this.#onChange();
  }

  /** @param {number} update Pause at the last step that is not after this update. */
  seekUpdate(update) {
    this.seek(this.#updates.findLastIndex((stepUpdate) => stepUpdate <= update));
  }

  skipToEnd() {
    this.seek(this.lastIndex);
    this.isFinished = true;
  }

  /** @param {number} index */
  playFrom(index) {
    this.seek(index);
    this.isPlaying = true;
    this.#lastTickTime = this.#getTime();
  }

  /** Pause or resume. At the last step, restart from the first. */
  togglePlayback() {
    if (this.isPlaying) this.seek(this.index);
    else this.playFrom(this.index === this.lastIndex ? 0 : this.index);
  }

  /**
   * Advance by the time since the previous call, if playing.
   * @param {number} speed Multiplier of the playback rate.
   */
  advance(speed) {
    if (!this.isPlaying) return;
    const now = this.#getTime();
    const elapsedSeconds = Math.min(now - this.#lastTickTime, MAX_TICK_MILLISECONDS) / 1000;
    const stepsPerSecond =
      INITIAL_STEPS_PER_SECOND + this.#position / ACCELERATION_TIME_CONSTANT_SECONDS;
    this.#position += elapsedSeconds * speed * stepsPerSecond;
    this.#lastTickTime = now;
    if (this.#position >= this.lastIndex) this.skipToEnd();
    this.#onChange();
  }
}
