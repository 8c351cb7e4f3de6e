// The built page in headless Chromium. WAITKNOT_CHROMIUM is the path of that program.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { chromium } from "playwright-core";
import sirv from "sirv";

const root = join(import.meta.dirname, "..", "..");
const EXAMPLES = [
  ["Cilium and CoreDNS", "error[wait-cycle]", "hubble-relay"],
  ["A chart's lookup", "error[self-lookup]", "pod-cidr"],
  ["A webhook race", "warning[webhook-race]", "mservice.elbv2.k8s.aws"],
  ["The wrong domain", "error[foreign-cluster-domain]", "securityconfig-update"],
  ["Terraform's order", "warning[peer-ordering]", "juju_application.worker"],
];

let server, browser, page, requests, errors;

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
async function findings() {
  await page.locator('#results[aria-busy="false"]').waitFor();
  return page.locator("#findings").innerText();
}

const press = (name) => page.getByRole("button", { name }).click();

async function paste(text) {
  await press("Clear");
  await page.locator("#text").fill(text);
  return findings();
}

/** The SVG that the page shows and offers to save. */
async function picture() {
  await page.locator("#drawing img").evaluate((image) => image.decode());
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "SVG" }).click()]);
  return readFileSync(await download.path(), "utf8");
}

function release(name, dependency) {
  const spec = { dependsOn: [{ name: dependency }] };
  const metadata = { name, namespace: "apps" };
  return JSON.stringify({ apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata, spec });
}

test("each example shows its finding, a fix and a picture", async () => {
  assert.equal(await page.locator("#examples button").count(), EXAMPLES.length);
  for (const [title, badge, name] of EXAMPLES) {
    await press(title);
    const text = await findings();
    assert.ok(text.startsWith(badge) && text.includes("verified fix"), text);
    assert.ok((await picture()).includes(`>${name}</text>`), title);
  }
});

test("by keyboard, a location selects its line, the patch ends the finding and undo brings it back", async () => {
  await page.locator(".place").first().press("Enter");
  const selected = await page.locator("#text").evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd));
  assert.equal(selected, "    - name: cilium");
  assert.deepEqual(await page.locator(".diff del").allInnerTexts(), ["-  dependsOn:", "-    - name: cilium"]);

  await page.locator("#apply").press("Enter");
  assert.match(await findings(), /^no knot/);
  assert.equal((await page.locator("#text").inputValue()).match(/dependsOn/g).length, 1);
  await page.keyboard.press("Enter");
  assert.match(await findings(), /^error\[wait-cycle\]/);
});

test("markup and terminal escapes in names stay text", async () => {
  const name = '<img src=x id="planted">&\u001b[1m';
  const text = await paste(`${release(name, "b")}\n---\n${release("b", name)}`);
  const shown = '<img src=x id="planted">&\\u{1b}[1m';
  assert.ok(text.includes(`${shown} and b wait for each other`), text);
  await page.locator("#path").fill("<i id=planted>.yaml");
  await page.locator("#path").press("Enter");
  assert.match(await findings(), /<i id=planted>\.yaml:3/);
  assert.equal(await page.locator("#planted").count(), 0);

  const drawn = await page.evaluate((svg) => {
    const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
    const names = [...parsed.querySelectorAll("text.name")].map((node) => node.textContent);
    return { names: names.sort(), foreign: parsed.querySelectorAll("parsererror, img").length };
  }, await picture());
  assert.deepEqual(drawn, { names: [shown, "b"], foreign: 0 });
});

test("bad or empty input is never a pass", async () => {
  assert.match(await paste("apiVersion: v1\nkind: [\n"), /^not read input\.yaml:\d/);
  assert.match(await paste("hello"), /^no objects/);
  await page.locator("#path").fill("waitknot.yaml");
  await page.locator("#text").fill("colour: red");
  assert.match(await findings(), /^error waitknot\.yaml.*colour/);
  assert.match(await paste(readFileSync(join(root, "examples/workers/main.tf"), "utf8")), /^warning\[peer-ordering\]/);
});

test("opened and dropped files make one install", async () => {
  await page.locator("#folder-picker").setInputFiles(join(root, "examples/lookup"));
  await page.getByRole("button", { name: "lookup/Chart.yaml" }).waitFor();
  assert.match(await findings(), /^error\[self-lookup\]/);

  await press("Clear");
  const buffer = Buffer.from(`\ufeff${release("a", "b")}`, "utf16le");
  await page.locator("#file-picker").setInputFiles({ name: "a.YML", mimeType: "text/plain", buffer });
  await page.getByRole("button", { name: "a.YML", exact: true }).waitFor();
  assert.match(await findings(), /^warning\[missing-dependency\]/);

  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    for (const name of ["b.yaml", "photo.png"]) transfer.items.add(new File([text], name));
    return transfer;
  }, release("b", "a"));
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.getByText("Left out 1 file of no kind that waitknot reads: photo.png").waitFor();
  assert.match(await findings(), /a and b wait for each other/);
});

test("once loaded, neither the page nor its worker can connect, even to its own server", async () => {
  requests.length = 0;
  await paste(release("a", "a"));
  const attempt = (url) => fetch(url).then(() => "sent", () => "refused");
  assert.equal(await page.evaluate(attempt, page.url()), "refused");
  assert.equal(await page.workers()[0].evaluate(attempt, page.url()), "refused");
  assert.deepEqual(requests, []);
});

test("a phone's screen needs no scrolling sideways", async () => {
  await page.setViewportSize({ width: 340, height: 700 });
  for (const [title] of EXAMPLES) {
    await press(title);
    await findings();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340, title);
  }
});

test("the declarations name every key of an analysis", async () => {
  const { default: init, analyse } = await import("data:text/javascript," + encodeURIComponent(built("waitknot.js")));
  await init({ module_or_path: readFileSync(join(root, "dist", "web", "waitknot_bg.wasm")) });
  const declared = built("waitknot.d.ts");
  for (const { files } of JSON.parse(built("examples.json"))) {
    JSON.stringify(analyse(files), (key, value) => {
      assert.ok(/^\d*$/.test(key) || new RegExp(`\\b${key}\\??:`).test(declared), `${key} is not declared`);
      // What an edit sets is the user's.
      return key === "value" ? undefined : value;
    });
  }
  assert.throws(() => analyse(["a"]), /the files must be an object/);
});

function built(name) {
  return readFileSync(join(root, "dist", "web", name), "utf8");
}
