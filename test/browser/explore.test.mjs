// `heapcensus explore` on a real JVM, in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { get } from "node:http";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

const { HEAPCENSUS_BUILD: build, HEAPCENSUS_JAVA: java } = process.env;
const folder = `${build}/screenshots`;
const complaints = [];
let server;
let address;
let browser;
let page;

before(async () => {
  mkdirSync(folder, { recursive: true });
  const jvm = spawn(java, ["-cp", `${build}/fixtures`, "Store"]);
  await once(jvm.stdout, "data");
  server = spawn(`${build}/heapcensus`, ["explore", "--values", String(jvm.pid)]);
  address = String(await once(server.stdout, "data")).trim();
  jvm.stdin.end();

  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await (await browser.newContext({ viewport: { width: 1280, height: 900 } })).newPage();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(address) || complaints.push(request.url()));
});

after(async () => {
  await browser?.close();
  server?.kill();
});

const title = () => page.locator("h1").textContent();

/** Does something that leads to another page, and waits for that. */
async function follow(action) {
  await Promise.all([page.waitForEvent("load"), action()]);
}

test("a suspect's path leads to its objects, their lists have pages, and Back works", async () => {
  await page.goto(address);
  await page.screenshot({ path: `${folder}/explore-report.png` });
  await follow(() => page.locator("#suspects .path li", { hasText: "pending" }).getByRole("link").click());
  assert.match(await title(), /java\.util\.ArrayDeque 0x/);
  assert.match(await page.locator("#path").textContent(), /static Store\.TENANTS/);
  await follow(() => page.locator("#entries").getByRole("link", { name: "Next" }).click());
  assert.equal(await page.locator("#entries h2").textContent(), "Entries: 51 to 100 of 4,000");
  await follow(() => page.locator("#entries").getByRole("link", { name: /Store\$Job/ }).nth(1).click());
  assert.match(await page.locator("#fields").textContent(), /kind.*"webhook"/);
  await page.screenshot({ path: `${folder}/explore-object.png` });
  await page.goBack();
  assert.equal(await page.locator("#entries h2").textContent(), "Entries: 51 to 100 of 4,000");
});

test("a class and a bar lead to their objects", async () => {
  await page.goto(address);
  await follow(() => page.locator("#classes tr", { hasText: "Store$Job" }).getByRole("link").click());
  assert.equal(await page.locator("#instances h2").textContent(), "Instances: 1 to 50 of 4,008");
  await page.goBack();
  await page.locator("#bars").getByRole("button", { name: /^static Store\.ORDERS/ }).click();
  await follow(() => page.locator("#detail").getByRole("link", { name: "Open it" }).click());
  assert.match(await page.locator(".value").textContent(), /with 6,000 entries/);
});

test("the dominator tree goes down to a single array", async () => {
  await page.goto(`${address}tree`);
  let depth = 0;
  for (; (await page.locator("#retains tbody tr").count()) > 0; depth++) {
    await follow(() => page.locator("#retains td:nth-child(3) a").first().click());
  }
  assert.ok(depth >= 8, `only ${depth} levels`);
  assert.match(await page.locator(".path li").last().textContent(), /byte\[\] 0x[0-9a-f]+ of length 1,000/);
});

test("threads, search and SQL work by keyboard, in the dark too", async () => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(`${address}tree`);
  for (let i = 0; i < 3; i++) await page.keyboard.press("Tab");
  await follow(() => page.keyboard.press("Enter"));
  assert.match(await page.locator("#threads").textContent(), /name = "main"/);
  for (let i = 0; i < 5; i++) await page.keyboard.press("Tab");
  await page.keyboard.type("onerror");
  await follow(() => page.keyboard.press("Enter"));
  assert.match(await page.locator("#texts").textContent(), /<img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0);
  await page.goto(`${address}search?q=hunter1`);
  assert.equal(await page.locator("#texts").textContent(), "No rows.");

  const queries = ["SELECT '</textarea>', nothing", 'SELECT name, _id FROM "Store$Tenant"\nORDER BY _retained_bytes DESC'];
  await page.goto(`${address}sql`);
  for (const query of queries) {
    await page.getByLabel("Query").fill(query);
    await follow(() => page.keyboard.press("Control+Enter"));
    assert.equal(await page.getByLabel("Query").inputValue(), query);
  }
  assert.equal(await page.locator("#rows td").first().textContent(), "tenant-3");
  assert.deepEqual(await page.locator("#history a").allTextContents(), queries.toReversed());
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 23, 28)");
  await page.screenshot({ path: `${folder}/explore-sql.png` });
});

test("it answers only its own address, with its token", async () => {
  const status = async (url, headers) => {
    const [response] = await once(get(url, { headers, agent: false }), "response");
    return response.resume().statusCode;
  };
  assert.equal(await status(address, { Host: "localhost:9" }), 200);
  assert.equal(await status(new URL("/", address)), 403);
  assert.equal(await status(address.replace(/[0-9a-f]\/$/, "x/")), 403);
  assert.equal(await status(address, { Host: "127.0.0.1.example.com" }), 403);
  assert.equal(await status(address, { Origin: "http://example.com" }), 403);
  assert.equal(await status(`${address}absent`), 404);
});

test("nothing was loaded from elsewhere, and no script failed", () => assert.deepEqual(complaints, []));
