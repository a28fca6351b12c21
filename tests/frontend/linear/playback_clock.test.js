import assert from "node:assert/strict";
import { test } from "node:test";
import { PlaybackClock } from "../../../pages/_ui/linear/frontend/playback_clock.js";
import { assertAllClose } from "./support.js";

/** Return a clock, and a function that advances it by one tick of a given duration. */
function makeClock(updatesByRun) {
  let time = 0;
  const clock = new PlaybackClock(
    () => {},
    () => time,
  );
  clock.setUpdates(updatesByRun);
  const advanceBy = (milliseconds, speed = 1) => {
    time += milliseconds;
    clock.advance(speed);
  };
  return { clock, advanceBy };
}

function makeRange(length) {
  return Array.from({ length }, (_, index) => index);
}

test("the steps are the union of the runs' updates, in numeric order", () => {
  const { clock } = makeClock([Float64Array.of(0, 1, 10), [0, 1, 2]]);
  const updates = [-1, 1, 2, 3, 4].map((index) => {
    clock.seek(index);
    return clock.update;
  });
  assert.deepEqual(updates, [0, 1, 2, 10, 10]);
  assert.ok(clock.hasSkippedUpdates);
  assert.ok(!makeClock([[0, 1, 2]]).clock.hasSkippedUpdates);
});

test("the transition eases out over the first 60% of a step", () => {
  const { clock, advanceBy } = makeClock([makeRange(10)]);
  clock.playFrom(0);
  advanceBy(60, 2); // 0.3 steps, at 2 × 2.5 steps per second.
  assert.equal(clock.update, 1);
  assertAllClose(clock.remainingFraction, 0.25);
  advanceBy(60, 2);
  assert.deepEqual([clock.update, clock.remainingFraction], [1, 0]);
});

test("the position grows as 7.5 (exp(t / 3) − 1)", () => {
  const { clock, advanceBy } = makeClock([makeRange(100)]);
  clock.playFrom(0);
  for (let tick = 0; tick < 6000; tick++) advanceBy(1);
  assert.equal(clock.index, Math.ceil(7.5 * Math.expm1(2)));
});

test("a long gap between ticks counts as 100 ms", () => {
  const { clock, advanceBy } = makeClock([makeRange(100)]);
  clock.playFrom(0);
  advanceBy(60_000, 10);
  assert.equal(clock.index, 3);
});

test("playback finishes at the last step and restarts from the first", () => {
  const { clock, advanceBy } = makeClock([[0, 1]]);
  clock.playFrom(0);
  advanceBy(100, 10);
  assert.deepEqual([clock.index, clock.isPlaying, clock.isFinished], [1, false, true]);
  clock.togglePlayback();
  assert.deepEqual([clock.index, clock.isPlaying, clock.isFinished], [0, true, false]);
});

test("shorter runs clamp the position", () => {
  const { clock } = makeClock([makeRange(10)]);
  clock.skipToEnd();
  clock.setUpdates([[0, 1]]);
  assert.equal(clock.update, 1);
});
