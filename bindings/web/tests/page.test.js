/**
 * verify.html in Chromium, from file://. CONDUCT_PAGE is the page and CONDUCT_CHROMIUM the browser.
 * With CONDUCT_SCREENSHOTS, pictures of it go to that folder.
 */

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";

import { fromEnvironment, parsed, textOf } from "../../js/tests/data.js";
import { signedAfter } from "./records.js";

/** @typedef {import("playwright-core").Page} Page */

const url = pathToFileURL(fromEnvironment("CONDUCT_PAGE")).href;
const BUNDLE = textOf("production/docs-728.json");
const KEYS = textOf("production/jwks.json");

const browser = await chromium.launch({
  executablePath: fromEnvironment("CONDUCT_CHROMIUM"),
  args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"],
});
after(() => browser.close());

/**
 * A test on a new page, which must make no request and log no error.
 *
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
function onPage(name, body, options) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    /** @type {string[]} */
    const seen = [];
    page.context().on("request", (request) => seen.push(request.url()));
    page.on("pageerror", (error) => seen.push(error.message));
    page.on("console", (message) => seen.push(message.text()));
    await page.goto(url);
    await body(page);
    assert.deepEqual(
      seen.filter((one) => !one.startsWith("blob:")),
      [url],
    );
    await page.close();
  });
}

/**
 * @param {Page} page
 * @param {Record<string, string | Buffer>} files By the id of their box.
 */
async function pick(page, files) {
  for (const [id, contents] of Object.entries(files)) {
    const file = {
      name: `${id}.json`,
      mimeType: "application/json",
      buffer: Buffer.from(contents),
    };
    await page.locator(`#${id} input`).setInputFiles(file);
  }
}

/**
 * Waits for the check to end with `title`, and gives the result's text.
 *
 * @param {Page} page
 * @param {string} title
 */
async function ended(page, title) {
  const heading = page.locator("#verdict h2", { hasNotText: "Checking" });
  assert.equal(await heading.innerText({ timeout: 120_000 }), title);
  return page.locator("#result").innerText();
}

/**
 * @param {Page} page
 * @param {string} name
 */
async function looksRight(page, name) {
  await page.evaluate(axe.source);
  const violations = await page.evaluate("axe.run().then((found) => found.violations)");
  assert.deepEqual(violations, []);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const folder = process.env.CONDUCT_SCREENSHOTS;
  if (folder) {
    await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, caret: "initial" });
  }
}

onPage("a production bundle is shown, and a change clears it at once", async (page) => {
  await looksRight(page, "empty");
  await pick(page, { bundle: BUNDLE, keys: KEYS });
  assert.match(await ended(page, "Valid"), /\$0\.82 for 27 model calls[^]*does not prove/);
  await looksRight(page, "production");

  await page.getByText("Also check").click();
  const atOnce = await page.getByLabel("Head commit").evaluate((head) => {
    head.dispatchEvent(new Event("input"));
    return document.querySelector("#result")?.textContent;
  });
  assert.doesNotMatch(atOnce ?? "Valid", /Valid|\$/);
  await page.getByLabel("Head commit").fill("f".repeat(40));
  assert.match(await ended(page, "Not valid"), /head_mismatch/);
  const head = JSON.parse(BUNDLE).statements[1].head_sha;
  await page.getByLabel("Head commit").fill(` ${head.toUpperCase()} `);
  assert.match(await ended(page, "Valid"), /for the commit that you gave/);
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  for (const [device, width] of Object.entries({ desktop: 1280, phone: 360 })) {
    const name = `${device}-${colorScheme}`;
    const body = async (/** @type {Page} */ page) => {
      await page.getByRole("button", { name: "Try an example" }).press("Enter");
      assert.match(await ended(page, "Valid"), /not bound/);
      await looksRight(page, `example-${name}`);
      await pick(page, { bundle: BUNDLE.replace("81739", "1"), keys: KEYS });
      const text = await ended(page, "Not valid");
      assert.match(text, /0:signature_invalid[^]*changed after signing/);
      assert.doesNotMatch(text, /\$|cid:/);
      await page.getByText("Also check").click();
      await looksRight(page, `edited-${name}`);
    };
    onPage(`the example, then an edited bundle: ${name}`, body, {
      colorScheme,
      viewport: { width, height: 800 },
    });
  }
}

onPage("the wrong keys, keys inside the bundle, and swapped files", async (page) => {
  const withKeys = JSON.stringify({ ...JSON.parse(BUNDLE), ...JSON.parse(KEYS) });
  await pick(page, { bundle: withKeys });
  await ended(page, "No verdict yet");
  await pick(page, { keys: textOf("mnemom-fixtures/jwks.json") });
  assert.match(await ended(page, "Not valid"), /0:key_not_found/);
  await pick(page, { bundle: KEYS, keys: BUNDLE });
  assert.match(await ended(page, "Not checked"), /not a key set[^]*swapped/);
  await looksRight(page, "swapped");
});

onPage("a UTF-16 file, pasted text and a dropped file", async (page) => {
  await pick(page, { bundle: Buffer.from(`\ufeff${BUNDLE}`, "utf16le") });
  await page.getByLabel("Paste the key set").fill(KEYS);
  await ended(page, "Valid");
  const dataTransfer = await page.evaluateHandle((text) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "other.json"));
    return dropped;
  }, textOf("production/aip-295.json"));
  await page.dispatchEvent("#bundle", "drop", { dataTransfer });
  assert.match(await ended(page, "Valid"), /6783 model calls/);
  await page.getByRole("button", { name: "Remove the bundle" }).click();
  await ended(page, "No verdict yet");
});

onPage("lists are checked against their record", async (page) => {
  const { lists: good, tampered } = parsed("mnemom-fixtures/golden-lists-v2.json");
  await page.getByText("Also check").click();
  const [bundle, keys] = ["golden-conduct-v2", "jwks"].map((name) =>
    parsed(`mnemom-fixtures/${name}.json`),
  );
  await pick(page, {
    bundle: JSON.stringify(bundle),
    keys: JSON.stringify(keys),
    lists: JSON.stringify(good),
  });
  assert.match(
    await ended(page, "Valid, with warnings"),
    /match the record: 2[^]*published_test_key/,
  );
  await pick(page, { lists: JSON.stringify(tampered[0].lists) });
  assert.match(await ended(page, "Not valid"), /summary_list_mismatch/);
  await pick(page, { lists: "[]" });
  await ended(page, "Not checked");
});

onPage("markup in a tool's name and a key's id stays text", async (page) => {
  const markup = `<img src=x onerror="console.log(1)">`;
  const { record, keys } = signedAfter(`${markup}\u202ekey`, (record) => {
    record.protection.acts = [{ mode: "enforce", verdict: "block", tool_name: `${markup}tool` }];
  });
  await pick(page, { bundle: record, keys });
  const text = await ended(page, "Valid, with warnings");
  assert.ok(text.includes(`${markup}\\u202ekey`) && text.includes(`${markup}tool ×1`), text);
  await looksRight(page, "markup");
  await pick(page, { keys: KEYS });
  assert.ok((await ended(page, "Not valid")).includes(markup));
  assert.equal(await page.locator("img").count(), 0);
});

onPage("9 MB are checked in a worker, and never put in the text box", async (page) => {
  const { record, keys } = signedAfter("large", (record) => {
    record.checkpoints = Array(30_000).fill(record.checkpoints[0]);
  });
  assert.ok(record.length > 9e6);
  await pick(page, { keys });
  const worker = page.waitForEvent("worker", { timeout: 120_000 });
  const isLeftToTheBox = await page.getByLabel("Paste the bundle").evaluate((box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    return box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  }, record);
  assert.equal(isLeftToTheBox, false);
  await worker;
  assert.match(await ended(page, "Valid"), /at least \$1\.02 for 36 model calls.*29964 calls/);
});

test("the page's own policy refuses a request", async () => {
  const page = await browser.newPage();
  await page.goto(url);
  await assert.rejects(page.evaluate(() => fetch("data:,text").then(({ ok }) => ok)));
});

test("the npm package works in a bundled page", async () => {
  const stdin = { contents: 'export * from "conduct-verify"', resolveDir: process.cwd() };
  const { outputFiles } = buildSync({ stdin, bundle: true, globalName: "bundled", write: false });
  const page = await browser.newPage();
  await page.addScriptTag({ content: outputFiles[0]?.text ?? "" });
  const call = `bundled.verify(${JSON.stringify(BUNDLE)}, ${KEYS}).then(({ valid }) => valid)`;
  assert.equal(await page.evaluate(call), true);
});
