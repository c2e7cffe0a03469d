// The HTML report of a real JVM, in headless Chromium. Screenshots go to screenshots/ in the build folder.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { HEAPCENSUS_BUILD: build, HEAPCENSUS_JAVA: java } = process.env;
const folder = `${build}/screenshots`;
const complaints = [];
const heapcensus = (...words) => execFileSync(`${build}/heapcensus`, words.map(String));
let browser;
let page;

before(async () => {
  mkdirSync(folder, { recursive: true });
  const jvm = spawn(java, ["-cp", `${build}/fixtures`, "Classics", "cache", "listeners", "hostile", "buffers"]);
  await once(jvm.stdout, "data");
  heapcensus("-f", `${folder}/report.html`, jvm.pid);
  rmSync(`${folder}/saved.json`, { force: true });
  heapcensus("-f", `${folder}/saved.json`, jvm.pid);
  jvm.stdin.end();

  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await (await browser.newContext({ offline: true, permissions: ["clipboard-read", "clipboard-write"], viewport: { width: 1280, height: 900 } })).newPage();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("dialog", (dialog) => complaints.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(pathToFileURL(folder).href) || complaints.push(request.url()));
  await page.goto(pathToFileURL(`${folder}/report.html`).href);
});

after(() => browser?.close());

const column = (number) => page.locator(`#classes tbody tr:visible td:nth-child(${number})`);

test("it leads with the suspects, and shows the referrer levels", async () => {
  assert.match(await page.locator("#suspects h3").first().textContent(), /^Suspect 1: static Classics\.CACHE holds/);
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
  const button = page.locator("#classes").getByRole("button", { name: /^Count/ });
  const unsorted = await counts();
  await button.click();
  assert.notDeepEqual(await counts(), unsorted);
  assert.deepEqual(await counts(), (await counts()).sort((a, b) => b - a));
  assert.equal((await counts())[0], Math.max(...unsorted));
  await button.click();
  assert.deepEqual(await counts(), (await counts()).sort((a, b) => a - b));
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
  assert.match(await page.locator("#detail").textContent(), /of all live objects/);
  await page.locator("#bars button").first().click();
  assert.ok((await share()) < 0.4);
});

test("the flame graph is searched, and left by Escape or Back", async () => {
  const bar = page.locator("#bars button", { hasText: "static Classics.CACHE" });
  await page.getByLabel("Search the graph").fill("payload");
  assert.match(await page.locator("#flame output").textContent(), /^2 bars, 39\.\d MiB/);
  assert.equal(await page.locator("#bars .match").count(), 2);
  for (const leave of [() => page.keyboard.press("Escape"), () => page.goBack()]) {
    await bar.focus();
    await page.keyboard.press("Enter");
    await page.locator("#bars button").last().hover();
    assert.match(await page.locator("#detail").textContent(), /^static Classics\.CACHE/);
    await leave();
    await page.locator("#bars .above").first().waitFor({ state: "detached" });
  }
});

test("a class leads to its holders and its bars, by keyboard too", async () => {
  await page.getByLabel("Search classes").fill("Classics$Window");
  await page.locator("#classes tbody button").first().press("Enter");
  assert.match(await page.locator(".holders").textContent(), /Classics\$EventBus\.listeners \(1,000 instances\)/);
  await page.screenshot({ path: `${folder}/holders.png` });
  await page.locator(".holders button").press("Enter");
  assert.match(await page.locator("#bars .match").textContent(), /Classics\$Window/);
  await page.getByLabel("Search classes").fill("");
});

test("a suspect is copied with its arrows", async () => {
  await page.getByRole("button", { name: "Copy as text" }).first().click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^Suspect 1: .*\n {2}static Classics\.CACHE -> java/);
  assert.match(await page.locator(".path").first().innerText(), /CACHE → java/);
});

test("it fits a phone", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate(() => window.scrollTo(0, 0));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  await page.screenshot({ path: `${folder}/phone.png` });
  await page.locator("nav a", { hasText: "classes" }).click();
  const [nav, heading] = [await page.locator("nav").boundingBox(), await page.locator("#classes h2").boundingBox()];
  assert.ok(heading.y >= nav.y + nav.height);
  await page.locator("#classes tbody tr").nth(40).scrollIntoViewIfNeeded();
  for (const cell of [column(1).nth(40), column(5).nth(40), page.locator("#classes th").last()]) {
    const box = await cell.boundingBox();
    assert.ok(box.x + box.width <= 390 && box.y >= 0 && box.y < 800);
  }
  await page.screenshot({ path: `${folder}/phone-classes.png` });
  await page.setViewportSize({ width: 1280, height: 900 });
});

/** Opens the page of a saved report that `change` has altered, or of the difference that this made. */
async function openChanged(command, change) {
  const report = JSON.parse(readFileSync(`${folder}/saved.json`, "utf8"));
  change(report);
  writeFileSync(`${folder}/changed.json`, JSON.stringify(report));
  heapcensus(command, "-f", `${folder}/${command}.html`, ...(command === "diff" ? [`${folder}/changed.json`, `${folder}/saved.json`] : [`${folder}/changed.json`]));
  await page.goto(pathToFileURL(`${folder}/${command}.html`).href);
}

test("a diff has a flame graph of what grew, and the small class that holds it", async () => {
  await openChanged("diff", (report) => {
    for (const row of report.fields.rows.filter(({ field }) => /BUS|listeners|pixels/.test(field))) row.retained_bytes = 1;
    report.more_classes.find(({ name }) => name === "Classics$EventBus").retained_bytes = 1;
  });
  assert.deepEqual(await page.locator("#bars span").allTextContents(), ["the growth", "static Classics.BUS", "Classics$EventBus.listeners", "Classics$Window.pixels"]);
  assert.match(await page.locator("#growth tbody").textContent(), /Classics\$EventBus/);
  await page.screenshot({ path: `${folder}/diff.png` });
});

test("of 50,000 classes, any is found and only some are drawn", async () => {
  await openChanged("render", (report) => {
    for (let i = 0; i < 50_000; i++) report.classes.push({ name: `shop.C${i}`, loader: "app", count: 1, bytes: 16 });
  });
  assert.equal(await column(1).count(), 200);
  await page.getByLabel("Search classes").fill("C49999");
  assert.deepEqual(await column(1).allTextContents(), ["shop.C49999"]);
});

test("it loaded nothing else, and its script never failed", () => assert.deepEqual(complaints, []));

test("it keeps the reader's place", async () => {
  await page.setViewportSize({ width: 1280, height: 900 });
  await page.goto(pathToFileURL(`${folder}/report.html`).href);
  const detail = () => page.locator("#detail").textContent();
  const focused = () => page.evaluate("document.activeElement.title || document.activeElement.textContent");
  await page.getByLabel("Search the graph").fill("Payload.data");
  await page.keyboard.press("Enter");
  const zoomed = await detail();
  assert.match(zoomed, /^data → byte\[\]/);
  await page.locator("nav a", { hasText: "classes" }).click();
  await page.reload();
  assert.equal(await detail(), zoomed);

  await page.getByLabel("Search classes").fill("Payload");
  await page.keyboard.press("Escape");
  assert.equal(await page.getByLabel("Search classes").inputValue(), "");
  assert.equal(await detail(), zoomed);

  await column(1).getByText("Classics$Payload", { exact: true }).click();
  assert.match(await page.locator(".holders li").first().textContent(), /^static Classics\./);
  await page.locator(".holders button").click();
  await page.goBack();
  assert.match(await focused(), /^Show its/);

  await page.locator("#bars button").first().click();
  await page.keyboard.press("ArrowDown");
  assert.doesNotMatch(await focused(), /^all live objects/);
  assert.equal(await page.locator("#suspects .blamed b").first().textContent(), "static Classics.CACHE");
  assert.deepEqual(complaints, []);
});
