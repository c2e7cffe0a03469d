// The HTML report of a real JVM, in headless Chromium. Screenshots go to screenshots/ in the build folder.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { HEAPCENSUS_BUILD: build, HEAPCENSUS_JAVA: java } = process.env;
const folder = `${build}/screenshots`;
const complaints = [];
let browser;
let page;

before(async () => {
  mkdirSync(folder, { recursive: true });
  const jvm = spawn(java, ["-cp", `${build}/fixtures`, "Classics", "cache", "listeners", "hostile", "buffers"]);
  await once(jvm.stdout, "data");
  execFileSync(`${build}/heapcensus`, ["--top", "0", "-f", `${folder}/report.html`, String(jvm.pid)]);
  jvm.stdin.end();

  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await (await browser.newContext({ offline: true, viewport: { width: 1280, height: 900 } })).newPage();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("dialog", (dialog) => complaints.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url().endsWith("/report.html") || complaints.push(request.url()));
  await page.goto(pathToFileURL(`${folder}/report.html`).href);
});

after(() => browser?.close());

const column = (number) => page.locator(`#classes tbody tr:visible td:nth-child(${number})`);

test("it leads with the suspects, and shows the referrer levels", async () => {
  assert.match(await page.locator("main h3").first().textContent(), /^Suspect 1: static Classics\.CACHE holds/);
  assert.match(await page.locator("#referrers").textContent(), /Classics\$Payload: data.*Level 3/s);
  assert.match(await page.locator("#direct_buffers h2").textContent(), /11\.0 MiB in 4 direct buffers/);
  await page.screenshot({ path: `${folder}/light.png` });
});

test("a thread's name stays text", async () => {
  assert.match(await page.locator("#suspects").textContent(), /<\/script><img src=x onerror=alert\(1\)>"';\\u000a\\u001b/);
  assert.equal(await page.locator("img").count(), 0);
});

test("the class table sorts by value, both ways", async () => {
  const counts = async () => (await column(2).allTextContents()).map((text) => Number(text.replaceAll(",", "")));
  const button = page.locator("#classes").getByRole("button", { name: "Count" });
  const unsorted = await counts();
  await button.click();
  assert.notDeepEqual(await counts(), unsorted);
  assert.deepEqual(await counts(), unsorted.sort((a, b) => b - a));
  await button.click();
  assert.deepEqual(await counts(), unsorted.reverse());
});

test("the class table can be searched", async () => {
  await page.getByLabel("Search classes").fill("classics$win");
  assert.deepEqual(await column(1).allTextContents(), ["Classics$Window"]);
  await page.getByLabel("Search classes").fill("");
  assert.ok((await column(1).count()) > 100);
});

test("the flame graph zooms in and out", async () => {
  const bar = page.locator("#bars button", { hasText: "static Classics.CACHE" });
  const share = async () => (await bar.boundingBox()).width / (await page.locator("#bars").boundingBox()).width;
  assert.ok(Math.abs((await share()) - 1 / 3) < 0.03);
  await page.locator("#retainers").screenshot({ path: `${folder}/flame.png` });
  await bar.click();
  assert.ok((await share()) > 0.99);
  assert.match(await page.locator("#detail").textContent(), /of the heap/);
  await page.locator("#bars button").first().click();
  assert.ok((await share()) < 0.4);
});

test("it fits a phone", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate(() => window.scrollTo(0, 0));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  await page.screenshot({ path: `${folder}/phone.png` });
});

test("it loaded nothing else, and its script never failed", () => assert.deepEqual(complaints, []));
