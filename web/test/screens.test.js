// What must work on a desktop and on a phone alike.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { area, drop, findings, overwrite, page, paste, press, release, root, tab, text } from "./browser.js";

const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 844 } };
/** The smallest text of a picture, in its own pixels. */
const CAPTION = 11;
const example = (path) => readFileSync(join(root, "examples", path), "utf8");
const paths = () => page.locator("#paths button").allInnerTexts();

async function saved(name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
  return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
}

async function copied(name) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name, exact: true }).click();
  await page.getByText("Copied releases.yaml.").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Waits until the line of this number is the current one, and can be seen. */
async function showsLine(number) {
  await page.waitForFunction((number) => {
    const editor = document.getElementById("text");
    const gutter = editor.shadowRoot.querySelector(".cm-activeLineGutter");
    const [line, frame] = [gutter?.getBoundingClientRect(), editor.getBoundingClientRect()];
    const isWithin = line && line.top >= Math.max(frame.top, 0) && line.bottom <= Math.min(frame.bottom, innerHeight);
    return isWithin && gutter.textContent === String(number);
  }, number);
}

for (const [screen, size] of Object.entries(SCREENS)) {
  const onScreen = (name, body) =>
    test(`${screen}: ${name}`, async () => {
      await page.setViewportSize(size);
      await body();
    });

  onScreen("the fixed text can be copied and saved, before the patch is applied and after", async () => {
    const fixed = example("relay/broken/releases.yaml").replace(/([^]*) {2}dependsOn:\n.*\n/, "$1");
    assert.notEqual(await text(), fixed);
    assert.equal(await copied("Copy fixed text"), fixed);
    assert.deepEqual(await saved("Save fixed file"), ["releases.yaml", fixed]);
    await press("Apply the patch");
    await findings();
    await page.evaluate(() => navigator.clipboard.writeText(""));
    assert.equal(await copied("Copy"), fixed);
    assert.deepEqual(await saved("Save"), ["releases.yaml", fixed]);
  });

  onScreen("pasted text is read as what it is, whatever was there", async () => {
    const [manifests, module] = [example("relay/broken/releases.yaml"), example("workers/main.tf")];
    for (const [pasted, path, finding] of [
      [module, "main.tf", /^warning\[peer-ordering\]/],
      [manifests, "input.yaml", /^error\[wait-cycle\]/],
      [`/* a: b */\nterraform {\n}\n${module}`, "main.tf", /^warning\[peer-ordering\]/],
      [`# resource "a" "b" {\n${manifests}`, "input.yaml", /^error\[wait-cycle\]/],
    ]) {
      await overwrite(pasted);
      assert.match(await findings(), finding);
      assert.deepEqual([await paths(), await text()], [[path], pasted]);
    }
  });

  onScreen("the text of each example's picture can be read", async () => {
    for (const opener of await page.locator("#examples button").all()) {
      await opener.click();
      await findings();
      const image = await page.locator("#drawing img").evaluate(async (image) => {
        await image.decode();
        await new Promise(requestAnimationFrame);
        return { scale: image.width / image.naturalWidth, screens: image.width / innerWidth };
      });
      assert.ok(image.scale * CAPTION >= 9.9 && image.screens < 1.3, `${await opener.innerText()}: ${JSON.stringify(image)}`);
    }
  });

  onScreen("a link shows its line, in another file, a second time, and from a parse error", async () => {
    const above = "# filler\n".repeat(300);
    await paste(`${above}${release("a", "a")}\n${above}`);
    await press("New file");
    await findings();
    for (let time = 0; time < 2; time++) {
      await page.locator(".place").first().click();
      await showsLine(301);
      await area().press("Control+End");
      await page.locator("#drawing").scrollIntoViewIfNeeded();
    }
    await drop(["other.yaml", "a: 1"], ["torn.yaml", `apiVersion: v1\nkind: Pod\n${above}a: b: c\n${above}`]);
    await tab("torn.yaml").waitFor();
    await findings();
    await press("torn.yaml:303");
    await showsLine(303);
    assert.equal(await page.locator("#path").inputValue(), "torn.yaml");
  });

  onScreen("the manual and a rule's page open beside the playground", async () => {
    for (const [name, words] of [["Documentation", "Getting started"], ["error[wait-cycle]", "Broken"]]) {
      const [opened] = await Promise.all([page.waitForEvent("popup"), page.getByRole("link", { name }).click()]);
      await opened.getByText(words).first().waitFor();
      assert.equal(await opened.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
    }
  });
}
