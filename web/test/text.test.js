// The page never loses the user's text, and never mixes other text into it.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { area, drop, findings, overwrite, page, paste, press, release, root, tab, text } from "./browser.js";

const RING = `${release("a", "b")}\n---\n${release("b", "a")}\n`;
const example = (path) => readFileSync(join(root, "examples", path), "utf8");
const paths = () => page.locator("#paths button").allInnerTexts();

/** Types at the end of the shown file, key by key. */
async function type(keys) {
  await area().press("Control+End");
  await page.keyboard.type(keys);
}

/** Each file's text by its path, as the editor shows them. */
async function files() {
  const texts = {};
  for (const path of await paths()) {
    await tab(path).click();
    texts[path] = await text();
  }
  return texts;
}

/** The shown text after each of several presses of a key. */
async function pressRepeatedly(key, times) {
  const texts = [];
  while (texts.length < times) {
    await area().press(key);
    texts.push(await text());
  }
  return texts;
}

/** Opens the page again, but holds back one of its files. Returns the request for that file. */
async function reloadWithout(file) {
  const held = new Promise((resolve) => void page.route(`**/${file}`, resolve));
  await page.reload({ waitUntil: "commit" });
  return held;
}

/** Whether the browser would ask before it left the page. */
function asksBeforeLeaving() {
  return page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

test("Ctrl+Z after Apply gives back the text from before it, and then undoes the typing", async () => {
  const original = example("relay/broken/releases.yaml");
  await paste(original);
  await type("# mine");
  await findings();
  await press("Apply the patch");
  const patched = await text();
  assert.notEqual(patched, `${original}# mine`);
  assert.deepEqual(await pressRepeatedly("Control+z", 2), [`${original}# mine`, original]);
  assert.deepEqual(await pressRepeatedly("Control+Shift+z", 3), [`${original}# mine`, patched, patched]);
});

test("Ctrl+Z after switching files undoes the shown file alone", async () => {
  await paste("first");
  await overwrite("first, rewritten");
  await press("New file");
  await type("second");
  await tab("input.yaml").click();
  assert.deepEqual(await pressRepeatedly("Control+z", 1), ["first"]);
  await tab("input-2.yaml").click();
  assert.deepEqual(await pressRepeatedly("Control+z", 3), ["", "", ""]);
  assert.deepEqual(await pressRepeatedly("Control+y", 2), ["second", "second"]);
  assert.deepEqual(await files(), { "input.yaml": "first", "input-2.yaml": "second" });
});

test("the Edit menu's undo, and Ctrl+Z in the name field, put no text into another file", async () => {
  await paste("first");
  await overwrite("first, rewritten");
  await drop(["other.yaml", "other"]);
  await tab("other.yaml").waitFor();
  await page.locator("#path").press("Control+z");
  await area().focus();
  // A key that the page does not know, bound to the menu's command.
  const session = await page.context().newCDPSession(page);
  const menuUndo = () => session.send("Input.dispatchKeyEvent", { type: "keyDown", key: "F13", commands: ["undo"] });
  await menuUndo();
  assert.deepEqual(await files(), { "input.yaml": "first, rewritten", "other.yaml": "other" });
  await type("!");
  await menuUndo();
  assert.equal(await text(), "other");
});

test("text that was undone and then typed over can still be brought back", async () => {
  await paste("base");
  await type(" one");
  await area().press("Control+z");
  await type(" two");
  assert.deepEqual(await pressRepeatedly("Control+z", 3), ["base", "base one", "base"]);
});

test("the user's files outlast any number of examples, and Clear in an example", async () => {
  await paste(RING);
  for (const title of ["A webhook race", "The wrong domain", "The wrong domain"]) await press(title);
  await press("Back to your files (1)");
  assert.deepEqual(await files(), { "input.yaml": RING });
  assert.match(await findings(), /a and b wait for each other/);
  await press("A webhook race");
  await press("Clear");
  assert.deepEqual(await files(), { "input.yaml": RING, "input-2.yaml": "" });
});

test("Undo brings files back after two clicks on Clear, and after examples", async () => {
  await paste(RING);
  await page.locator("#clear").dblclick();
  await press("A webhook race");
  await press("The wrong domain");
  await press("Back to your files");
  await press("Undo");
  assert.deepEqual(await files(), { "input.yaml": RING });
  await press("Clear");
  await page.keyboard.press("Control+z");
  assert.deepEqual(await files(), { "input.yaml": RING });
});

test("Undo after Clear keeps what was typed since", async () => {
  await paste("first");
  await paste("second");
  await paste("third");
  await press("Undo");
  await press("Undo");
  assert.deepEqual(await files(), { "input-3.yaml": "first", "input-2.yaml": "second", "input.yaml": "third" });
});

test("each removed file comes back", async () => {
  await drop(["a.yaml", "a"], ["b.yaml", "b"]);
  await tab("b.yaml").waitFor();
  for (const name of ["Remove file", "Remove file", "Remove file", "Undo", "Undo"]) await press(name);
  assert.deepEqual(await files(), { "a.yaml": "a", "b.yaml": "b" });
});

test("Undo does not take a patch back over later typing, and a stale patch is not applied", async () => {
  await press("Apply the patch");
  await type("# mine");
  assert.ok(await page.locator("#undo").isDisabled());

  const original = example("relay/broken/releases.yaml");
  await paste(original);
  await area().evaluate((area) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "# mine");
    area.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    document.getElementById("apply").click();
  });
  assert.equal(await text(), `${original}# mine`);
});

test("edits to an example outlast other examples, and a reset can be undone", async () => {
  const original = await text();
  await type("# mine");
  await press("A webhook race");
  await press("Cilium and CoreDNS");
  assert.equal(await text(), `${original}# mine`);
  await press("Reset example");
  assert.equal(await text(), original);
  await press("Undo");
  assert.equal(await text(), `${original}# mine`);
});

test("a second file of the same name is kept beside the first", async () => {
  await drop(["app.yaml", release("a", "b")]);
  await tab("app.yaml").waitFor();
  await drop(["app.yaml", release("b", "a")], ["app.yaml", "# third"], ["app.yaml", release("a", "b")]);
  await page.getByText("Added as app-2.yaml, app-3.yaml.").waitFor();
  assert.deepEqual(await files(), { "app.yaml": release("a", "b"), "app-2.yaml": release("b", "a"), "app-3.yaml": "# third" });
  assert.match(await findings(), /a and b wait for each other/);
});

test("a folder that is opened again does not overwrite edits, and stays whole", async (context) => {
  const parent = mkdtempSync(join(tmpdir(), "waitknot-"));
  context.after(() => rmSync(parent, { recursive: true }));
  mkdirSync(join(parent, "app"));
  for (const name of ["a.yaml", "empty.yaml"]) writeFileSync(join(parent, "app", name), name === "a.yaml" ? "a" : "");
  await page.locator("#folder-picker").setInputFiles(join(parent, "app"));
  await tab("app/a.yaml").waitFor();
  await type(", edited");
  await page.locator("#folder-picker").setInputFiles(join(parent, "app"));
  await tab("app-2/a.yaml").waitFor();
  const expected = { "app/a.yaml": "a, edited", "app/empty.yaml": "", "app-2/a.yaml": "a", "app-2/empty.yaml": "" };
  assert.deepEqual(await files(), expected);
});

test("a file cannot be renamed over another", async () => {
  await drop(["a.yaml", "a"], ["b.yaml", "b"]);
  await tab("b.yaml").click();
  await page.locator("#path").fill("a.yaml");
  await page.locator("#path").press("Enter");
  assert.deepEqual(await files(), { "a.yaml": "a", "b.yaml": "b" });
});

for (const file of ["page.js", "waitknot_bg.wasm"]) {
  test(`text that is typed while ${file} loads is kept and checked`, async () => {
    const request = await reloadWithout(file);
    await overwrite(RING);
    await page.locator("#path").fill("mine.yaml");
    await page.locator("#path").blur();
    await request.continue();
    assert.match(await findings(), /a and b wait for each other/);
    assert.deepEqual(await files(), { "mine.yaml": RING });
  });
}

test("no example appears under the caret of a user who is about to type", async () => {
  const request = await reloadWithout("waitknot_bg.wasm");
  await area().click();
  await request.continue();
  assert.match(await findings(), /^no objects/);
});

test("a file that is dropped during loading is kept, even if loading fails", async () => {
  const request = await reloadWithout("waitknot_bg.wasm");
  await drop(["mine.yaml", RING]);
  await tab("mine.yaml").waitFor();
  await request.abort();
  assert.match(await findings(), /^error the playground did not load/);
  assert.deepEqual(await files(), { "mine.yaml": RING });
});

test("text pasted over an example's file is checked without the example's settings", async () => {
  const search = example("domain/search.yaml");
  await press("The wrong domain");
  assert.match(await findings(), /^error\[foreign-cluster-domain\]/);
  await overwrite(`${search}# mine`);
  assert.doesNotMatch(await findings(), /foreign-cluster-domain/);
  assert.deepEqual(await files(), { "input.yaml": `${search}# mine` });
  await press("The wrong domain");
  assert.equal(await text(), search);
});

test("text typed after an example's file was emptied is checked alone", async () => {
  await press("A chart's lookup");
  await area().press("Control+a");
  await area().press("Delete");
  await page.keyboard.type("mine");
  assert.deepEqual(await files(), { "input.yaml": "mine" });
});

test("opened and new files never join an example, even an edited one", async () => {
  await press("The wrong domain");
  await type("# edited");
  await drop(["mine.yaml", RING]);
  await tab("mine.yaml").waitFor();
  assert.deepEqual(await paths(), ["mine.yaml"]);
  assert.doesNotMatch(await findings(), /foreign-cluster-domain/);
  await press("The wrong domain");
  assert.match(await text(), /# edited$/);
  await press("New file");
  assert.deepEqual(await paths(), ["mine.yaml", "input.yaml"]);
});

test("the browser asks before a reload loses text, and only then", async () => {
  await press("A webhook race");
  assert.equal(await asksBeforeLeaving(), false);
  await paste(RING);
  await press("Clear");
  assert.equal(await asksBeforeLeaving(), true);
  await press("Undo");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await (await asked).dismiss();
  assert.equal(await text(), RING);
});
