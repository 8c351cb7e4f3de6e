// Opens the built page in headless Chromium before each test. WAITKNOT_CHROMIUM is the path of that program.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, beforeEach } from "node:test";
import { chromium } from "playwright-core";
import sirv from "sirv";

export const root = join(import.meta.dirname, "..", "..");
/** The current test's page, with the first example shown, and the paths that it has asked the server for. */
export let page, requests;
let server, browser, errors;

before(async () => {
  const serve = sirv(join(root, "dist", "web"));
  server = createServer((request, response) => {
    requests.push(request.url);
    serve(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  browser = await chromium.launch({ executablePath: process.env.WAITKNOT_CHROMIUM });
});

after(async () => {
  await browser?.close();
  server.close();
});

beforeEach(async () => {
  [requests, errors] = [[], []];
  page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  await findings();
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(errors, []);
});

/** The text of the findings, once they are those of the files as they are. */
export async function findings() {
  await page.locator('#results[aria-busy="false"]').waitFor();
  return page.locator("#findings").innerText();
}

export const press = (name) => page.getByRole("button", { name }).click();

/** Where text is typed: the editor, or what stands for it while the page loads. */
export const area = () => page.getByRole("textbox", { name: "Text of the file" });
export const text = () => page.locator("#text").evaluate((editor) => editor.value);

/** As a user would. The editor draws only the lines in view, so the browser's own selection would miss the rest. */
export async function overwrite(typed) {
  await area().press("Control+a");
  await page.keyboard.insertText(typed);
}

export async function paste(pasted) {
  await press("Clear");
  await overwrite(pasted);
  return findings();
}

export function release(name, dependency) {
  const spec = { dependsOn: [{ name: dependency }] };
  const metadata = { name, namespace: "apps" };
  return JSON.stringify({ apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata, spec });
}

/** Drops files on the page. Each is a name and a text, or a name and bytes. */
export async function drop(...files) {
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const [name, content] of files) {
      transfer.items.add(new File([typeof content === "string" ? content : Uint8Array.from(content)], name));
    }
    return transfer;
  }, files);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** The button that shows a file. */
export const tab = (name) => page.locator("#paths").getByRole("button", { name, exact: true });
