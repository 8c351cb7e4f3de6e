import { Checker } from "./checker.js";
import { button, count, element, messageOf, onClick, part } from "./dom.js";
import { Editor } from "./editor.js";
import { copy, save } from "./export.js";
import { EditedFile } from "./file.js";
import { Example, Project } from "./project.js";
import { showError } from "./results.js";
import { onUpload, type Upload } from "./uploads.js";
import type { Files } from "./waitknot.js";

interface ExampleData {
  title: string;
  story: string;
  /** The file to show first. */
  path: string;
  files: Files;
}

const TYPING_PAUSE_MS = 250;

/** Joins the editor, the analysis and the results. The user's files and each example are separate projects. */
class Page {
  private readonly own = new Project();
  private project = this.own;
  private readonly examples = new Map<Project, HTMLButtonElement>();
  /** Something was typed or opened, so closing the tab would lose it. */
  private hasInput = false;
  private readonly checker = new Checker(
    () => this.project.texts(),
    (path, line) => {
      this.editor.reveal(path, line);
    },
  );
  private readonly editor = new Editor(this.own, {
    edited: this.onEdit.bind(this),
    replacingAll: this.leaveExample.bind(this),
    undo: this.undo.bind(this),
  });

  constructor() {
    this.offerButtons();
    onUpload((reading) => void this.take(reading));
    addEventListener("beforeunload", (event) => {
      if (this.hasInput || this.own.usedFiles().length > 0) event.preventDefault();
    });
  }

  start(module: WebAssembly.Module, examples: ExampleData[]): void {
    for (const { title, story, files, path } of examples) {
      const example = new Example(files, path);
      const label = [element("strong", "", title), element("span", "quiet", story)];
      this.examples.set(example, button("", this.show.bind(this, example, ""), ...label));
    }
    part("examples", HTMLElement).replaceChildren(...this.examples.values());
    const [first] = this.examples.keys();
    const hasBegun = this.hasInput || this.own.usedFiles().length > 0 || this.editor.hasFocus();
    if (first && !hasBegun) this.show(first);
    this.checker.start(module);
  }

  private offerButtons(): void {
    onClick("apply", this.apply.bind(this));
    onClick("undo", () => {
      this.undo();
      if (!this.project.canUndo()) part("files-title", HTMLElement).focus();
    });
    onClick("add", this.startFile.bind(this));
    onClick("clear", () => {
      if (this.project === this.own) this.remove(this.own.files);
      else this.startFile();
      this.editor.focus();
    });
    onClick("copy", () => void copy(this.project.shown.path, this.project.shown.text).then(notify));
    onClick("save", () => {
      save(this.project.shown.path, this.project.shown.text);
    });
    onClick("remove", () => {
      this.remove([this.project.shown]);
    });
    onClick("own", () => {
      this.show(this.own);
      this.editor.focus();
    });
    onClick("reset", () => {
      if (this.project instanceof Example) this.project.reset();
      this.show(this.project);
      part("files-title", HTMLElement).focus();
    });
  }

  private apply(): void {
    const rewrites = this.checker.patch?.rewrites;
    if (!rewrites) return;
    this.project.rewrite(
      rewrites.flatMap(({ file: path, text }): [EditedFile, string][] => {
        const file = this.project.find(path);
        return file ? [[file, text]] : [];
      }),
    );
    this.show(this.project);
    part("undo", HTMLElement).focus();
  }

  private undo(): void {
    this.project.undo();
    this.show(this.project);
  }

  private remove(files: EditedFile[]): void {
    const used = files.filter((file) => !file.isBlank()).length;
    this.project.remove(files);
    this.show(this.project, used > 0 ? `Took out ${count(used, "file")}. Undo reverses that.` : "");
  }

  private startFile(): void {
    this.own.newFile();
    this.show(this.own);
    this.editor.focus();
  }

  /** Text that replaces all of an example's file is the user's own. The example's other files must not judge it. */
  private leaveExample(): Project {
    if (this.project !== this.own) this.own.newFile();
    return (this.project = this.own);
  }

  private async take(reading: Promise<Upload>): Promise<void> {
    try {
      const { items, ignored } = await reading;
      const renamed = items.flatMap((item) => this.own.add(item.map(([path, text]) => new EditedFile(path, text))) ?? []);
      const notices = [];
      if (renamed.length > 0) notices.push(`The name was taken, so both are kept. Added as ${some(renamed)}.`);
      if (ignored.length > 0) {
        notices.push(`Left out ${count(ignored.length, "file")} of no kind that waitknot reads: ${some(ignored)}`);
      }
      this.hasInput ||= items.length > 0;
      if (items.length > 0) this.show(this.own, notices.join(" "));
      else notify(notices.join(" "));
    } catch (error) {
      notify(`Nothing was added: ${messageOf(error)}`);
    }
  }

  private show(project: Project, notice = ""): void {
    this.project = project;
    this.editor.show(project);
    this.updateButtons();
    notify(notice);
    this.checker.check();
  }

  private onEdit(): void {
    this.hasInput = true;
    this.updateButtons();
    notify("");
    this.checker.check(TYPING_PAUSE_MS);
  }

  private updateButtons(): void {
    const { project } = this;
    const isExample = project instanceof Example;
    const isEdited = isExample && project.isEdited();
    const ownFiles = this.own.usedFiles().length;
    for (const [example, opener] of this.examples) opener.ariaPressed = String(example === project);
    part("files-title", HTMLElement).textContent = isEdited ? "Example, edited" : isExample ? "Example" : "Your files";
    part("undo", HTMLButtonElement).disabled = !project.canUndo();
    part("reset", HTMLElement).hidden = !isEdited;
    part("own", HTMLElement).hidden = !isExample || (ownFiles === 0 && !this.own.canUndo());
    part("own", HTMLElement).textContent = `Back to your files (${ownFiles})`;
  }
}

function notify(text: string): void {
  part("notice", HTMLElement).replaceChildren(element("span", "", text));
}

function some(names: string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ", \u2026" : "");
}

async function load(path: string): Promise<Response> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: ${response.status} ${response.statusText}`);
  return response;
}

/** A second policy can only tighten the first. From here on the browser refuses every connection. */
function seal(): void {
  const policy = { httpEquiv: "Content-Security-Policy", content: "connect-src 'none'" };
  document.head.append(Object.assign(element("meta", ""), policy));
}

// The editor works while the module loads. Without it, the browser would leave the page to open a dropped file.
const page = new Page();
try {
  const [module, examples] = await Promise.all([
    load("waitknot_bg.wasm").then(async (response) => WebAssembly.compile(await response.arrayBuffer())),
    load("examples.json").then((response) => response.json() as Promise<ExampleData[]>),
  ]).finally(seal);
  page.start(module, examples);
} catch (error) {
  showError(`the playground did not load: ${messageOf(error)}`);
}
