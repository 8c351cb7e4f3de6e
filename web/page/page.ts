import { Analyser } from "./analyser.js";
import { button, count, element, messageOf, onClick, part } from "./dom.js";
import { Editor } from "./editor.js";
import { showAnalysis, showError } from "./results.js";
import { dropped, picked, type Upload } from "./uploads.js";
import type { Files, Patch } from "./waitknot.js";

interface Example {
  title: string;
  story: string;
  /** The file to show first. */
  path: string;
  files: Files;
}

const TYPING_PAUSE_MS = 250;

/** Joins the editor, the analysis and the results. */
class Page {
  private readonly editor = new Editor(this.onEdit.bind(this));
  private readonly analyser: Analyser;
  private readonly everything = part("everything", HTMLInputElement);
  private readonly undo = part("undo", HTMLButtonElement);
  /** For the files as they are now. */
  private patch: Patch | undefined;
  private timer: number | undefined;
  /** The files before they were last replaced. */
  private earlier: Files = {};
  private hasOwnFiles = false;

  constructor(module: WebAssembly.Module, examples: Example[]) {
    this.analyser = new Analyser(module, (answer) => {
      if (this.timer !== undefined) return;
      if ("error" in answer) {
        showError(answer.error);
        return;
      }
      this.patch = answer.analysis.patch;
      showAnalysis(answer.analysis, this.editor.reveal.bind(this.editor));
    });
    this.everything.addEventListener("change", () => {
      this.check();
    });
    this.offerButtons();
    this.offerUploads();
    this.offerExamples(examples);
  }

  private offerButtons(): void {
    onClick("apply", () => {
      if (!this.patch) return;
      const mended = Object.fromEntries(this.patch.rewrites.map(({ file, text }) => [file, text]));
      this.replace({ ...this.editor.files(), ...mended }, this.patch.rewrites[0]?.file);
      this.undo.focus();
    });
    onClick("undo", () => {
      this.replace(this.earlier);
      this.undo.hidden = true;
      part("results-title", HTMLElement).focus();
    });
    onClick("clear", () => {
      this.replace({});
      part("text", HTMLElement).focus();
    });
    onClick("remove", () => {
      this.replace(Object.fromEntries(Object.entries(this.editor.files()).filter(([path]) => path !== this.editor.path())));
    });
  }

  private offerUploads(): void {
    for (const [opener, id] of [["open-files", "file-picker"], ["open-folder", "folder-picker"]] as const) {
      const picker = part(id, HTMLInputElement);
      onClick(opener, picker.click.bind(picker));
      picker.addEventListener("change", () => {
        if (picker.files) void this.take(picked(picker.files));
        picker.value = "";
      });
    }
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop") void this.take(dropped(event.dataTransfer));
      });
    }
  }

  private offerExamples(examples: Example[]): void {
    const buttons = examples.map(({ title, story, files, path }) => {
      const choose = (): void => {
        const couldLoseWork = this.hasOwnFiles;
        this.replace(files, path);
        [this.undo.hidden, this.hasOwnFiles, own.ariaPressed] = [!couldLoseWork, false, "true"];
      };
      const own = button("", choose, element("strong", "", title), element("span", "quiet", story));
      return own;
    });
    part("examples", HTMLElement).replaceChildren(...buttons);
    buttons[0]?.click();
  }

  /** Files join those of the user's own, but take the place of an example. */
  private async take(reading: Promise<Upload>): Promise<void> {
    const notice = part("notice", HTMLParagraphElement);
    try {
      const { files, ignored } = await reading;
      const kept = Object.entries(this.editor.files()).filter(([, text]) => this.hasOwnFiles && text !== "");
      const [first] = Object.keys(files);
      if (first !== undefined) this.replace({ ...Object.fromEntries(kept), ...files }, first);
      const some = ignored.slice(0, 3).join(", ") + (ignored.length > 3 ? ", \u2026" : "");
      const left = `Left out ${count(ignored.length, "file")} of no kind that waitknot reads: ${some}`;
      notice.replaceChildren(element("span", "", ignored.length > 0 ? left : ""));
    } catch (error) {
      notice.replaceChildren(element("span", "", `Nothing was added: ${messageOf(error)}`));
    }
  }

  private replace(files: Files, path?: string): void {
    this.earlier = this.editor.files();
    this.editor.load(files, path);
    this.onEdit();
    this.undo.hidden = false;
    this.check();
  }

  private onEdit(): void {
    this.hasOwnFiles = this.undo.hidden = true;
    part("notice", HTMLElement).replaceChildren();
    for (const example of part("examples", HTMLElement).children) example.ariaPressed = "false";
    this.check(TYPING_PAUSE_MS);
  }

  private check(delay = 0): void {
    this.patch = undefined;
    part("results", HTMLElement).ariaBusy = "true";
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      this.timer = undefined;
      this.analyser.ask({ files: this.editor.files(), drawsEverything: this.everything.checked });
    }, delay);
  }
}

async function load(path: string): Promise<Response> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: ${response.status} ${response.statusText}`);
  return response;
}

try {
  const [module, examples] = await Promise.all([
    load("waitknot_bg.wasm").then(async (response) => WebAssembly.compile(await response.arrayBuffer())),
    load("examples.json").then((response) => response.json() as Promise<Example[]>),
  ]);
  // A second policy can only tighten the first. From here on the browser refuses every connection.
  const seal = { httpEquiv: "Content-Security-Policy", content: "connect-src 'none'" };
  document.head.append(Object.assign(element("meta", ""), seal));
  new Page(module, examples);
} catch (error) {
  showError(`the playground did not load: ${messageOf(error)}`);
}
