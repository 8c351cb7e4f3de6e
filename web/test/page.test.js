// What the page shows.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { drop, findings, overwrite, page, paste, press, release, requests, root, tab, text } from "./browser.js";

const EXAMPLES = [
  ["Cilium and CoreDNS", "error[wait-cycle]", "hubble-relay"],
  ["A chart's lookup", "error[self-lookup]", "pod-cidr"],
  ["A webhook race", "warning[webhook-race]", "mservice.elbv2.k8s.aws"],
  ["The wrong domain", "error[foreign-cluster-domain]", "securityconfig-update"],
  ["Terraform's order", "warning[peer-ordering]", "juju_application.worker"],
];

/** The SVG that the page shows and offers to save. */
async function picture() {
  await page.locator("#drawing img").evaluate((image) => image.decode());
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "SVG" }).click()]);
  return readFileSync(await download.path(), "utf8");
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
  const selected = await page.locator("#text").evaluate((editor) => editor.shadowRoot.getSelection().toString());
  assert.equal(selected, "    - name: cilium");
  assert.deepEqual(await page.locator(".diff del").allInnerTexts(), ["-  dependsOn:", "-    - name: cilium"]);

  await page.locator("#apply").press("Enter");
  assert.match(await findings(), /^no knot/);
  assert.equal((await text()).match(/dependsOn/g).length, 1);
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
  await overwrite("colour: red");
  assert.match(await findings(), /^error waitknot\.yaml.*colour/);
  assert.match(await paste(readFileSync(join(root, "examples/workers/main.tf"), "utf8")), /^warning\[peer-ordering\]/);
});

test("a file that was not read is no pass, even beside one that was", async () => {
  const chart = ["Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"];
  const utf32 = [0xff, 0xfe, 0, 0, ...[...release("a", "a")].flatMap((letter) => [letter.charCodeAt(0), 0, 0, 0])];
  const unreadable = [
    [["broken.yaml", "apiVersion: v1\nkind: [\n"]],
    [["broken.yaml", "apiVersion: v1\nkind: [\n"], ["main.tf", 'variable "name" {}']],
    [["broken.tf", 'resource "helm_release" "a" {']],
    [["broken.yaml", utf32]],
    [["templates/broken.yaml", "{{ if }"], chart],
  ];
  for (const [broken, ...others] of unreadable) {
    const good = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "apps" } });
    await press("Clear");
    await drop(["good.yaml", good]);
    await tab("good.yaml").waitFor();
    assert.match(await findings(), /^no knot/);
    await drop(broken, ...others);
    await tab(broken[0]).waitFor();
    const text = await findings();
    assert.ok(text.startsWith("not read") && text.includes(broken[0]) && !text.includes("no knot"), text);
    assert.match(await page.locator("#summary").innerText(), /^incomplete/);
  }
});

test("no patch is offered while a file is unread", async () => {
  await paste(readFileSync(join(root, "examples/relay/broken/releases.yaml"), "utf8"));
  assert.ok(await page.locator("#apply").isVisible());
  await drop(["broken.yaml", "apiVersion: v1\nkind: [\n"]);
  await tab("broken.yaml").waitFor();
  assert.match(await findings(), /^not read broken\.yaml[^]*error\[wait-cycle\]/);
  assert.ok(await page.locator("#apply").isHidden());
});

test("opened and dropped files make one install", async () => {
  await page.locator("#folder-picker").setInputFiles(join(root, "examples/lookup"));
  await tab("lookup/Chart.yaml").waitFor();
  assert.match(await findings(), /^error\[self-lookup\]/);

  await press("Clear");
  const buffer = Buffer.from(`\ufeff${release("a", "b")}`, "utf16le");
  await page.locator("#file-picker").setInputFiles({ name: "a.YML", mimeType: "text/plain", buffer });
  await tab("a.YML").waitFor();
  assert.match(await findings(), /^warning\[missing-dependency\]/);

  await drop(["b.yaml", release("b", "a")], ["photo.png", "image"]);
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
