/**
 * Use one lab in Firefox, and download its report.
 *
 * Usage: node firefox_scenarios.js FIREFOX_PATH SERVER_URL LAB DOWNLOAD_DIRECTORY
 *
 * This uses Puppeteer, because Playwright can drive only its own build of Firefox. The driver
 * connects over TCP, so test_firefox.py starts it in the network namespace of the server.
 */

import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import puppeteer from "puppeteer-core";

const TIMEOUT_MS = 120_000;
const POLL_INTERVAL_MS = 100;
const PREFERENCES = {
  "intl.accept_languages": "en-GB",
  "media.navigator.streams.fake": true,
  "media.navigator.permission.disabled": true,
  "media.peerconnection.ice.obfuscate_host_addresses": false,
  "browser.download.folderList": 2,
};

async function clickButton(page, label) {
  const button = await page.waitForFunction(
    (text) =>
      [...document.querySelectorAll("button:enabled")].find(
        (element) => element.checkVisibility() && element.textContent.includes(text),
      ),
    {},
    label,
  );
  await button.click();
}

async function waitUntil(condition, description) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `Timed out waiting for ${description}.`);
    await setTimeout(POLL_INTERVAL_MS);
  }
}

/** Unlike `page.waitForSelector`, this notices changes inside a shadow root. */
async function waitForShadowElement(page, selector) {
  await waitUntil(() => page.$(`body >>> ${selector}`), selector);
  return page.$(`body >>> ${selector}`);
}

/** Unlike `page.waitForSelector`, this notices a change of a text node alone. */
async function waitForText(page, text) {
  const hasText = (expected) => document.body.textContent.includes(expected);
  await page.waitForFunction(hasText, {}, text);
}

async function checkLinearLab(page) {
  const synchronisedSelector = '.linear-canvas[aria-busy="false"]';
  const component = await waitForShadowElement(page, `${synchronisedSelector}[data-point-count]`);
  const pointCount = await component.evaluate((element) => Number(element.dataset.pointCount));
  const canvas = await component.$("canvas");
  await canvas.click({ offset: { x: 20, y: 20 } });
  await waitForShadowElement(page, `${synchronisedSelector}[data-point-count="${pointCount + 1}"]`);
  await page.waitForSelector(".linear-results ::-p-text(perceptron)");
}

async function checkCameraLab(page) {
  await waitForText(page, "Faces detected: 1.");
  await clickButton(page, "Start camera");
  await waitForText(page, "Live over WebRTC");
  await clickButton(page, "Stop");
  await waitForText(page, "Start camera");
}

async function checkFacesLab(page) {
  for (const method of ["Eigenfaces", "Fisherfaces", "TPTSR", "Bagging-LDA"]) {
    await page.waitForSelector(`.st-key-summary-table ::-p-text(${method})`);
  }
}

async function downloadReport(page, directory) {
  await clickButton(page, "Download report");
  // Firefox creates an empty file first, and replaces it when the download is complete.
  const isComplete = (name) => name.endsWith(".zip") && statSync(join(directory, name)).size > 0;
  await waitUntil(() => readdirSync(directory).some(isComplete), "the report");
}

const SCENARIOS = { Linear: checkLinearLab, Camera: checkCameraLab, Faces: checkFacesLab };

const [firefoxPath, serverUrl, lab, downloadDirectory] = process.argv.slice(2);
await using browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: firefoxPath,
  extraPrefsFirefox: { ...PREFERENCES, "browser.download.dir": downloadDirectory },
  defaultViewport: { width: 1280, height: 720 },
  timeout: TIMEOUT_MS,
});
const page = await browser.newPage();
page.setDefaultTimeout(TIMEOUT_MS);
await page.goto(`${serverUrl}/${lab}`);
await SCENARIOS[lab](page);
await downloadReport(page, downloadDirectory);
assert.equal(await page.$('[data-testid="stException"]'), null);
