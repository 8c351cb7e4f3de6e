import { button, part } from "./dom.js";
import type { EditedFile } from "./file.js";
import type { Project } from "./project.js";

const TERRAFORM_BLOCK = /^(resource|module|provider|variable|data) "[^"]+".*\{/m;
const LINE_HEIGHT = 20;

export interface EditorEvents {
  /** The user changed a text or a name. */
  edited(): void;
  /** The user is replacing all of the shown text. Returns the project whose shown file gets the new text. */
  replacingAll(): Project;
  /** Undo was asked for, and not of typing. */
  undo(): void;
}

/** Shows a project's files, and writes what is typed to the one that is shown. */
export class Editor {
  private readonly area = part("text", HTMLTextAreaElement);
  private readonly numbers = part("numbers", HTMLPreElement);
  private readonly name = part("path", HTMLInputElement);
  private readonly paths = part("paths", HTMLDivElement);
  private drawn: EditedFile | undefined;
  /** The last key's kind, and where it left the caret. */
  private run: { kind: string; caret: number } | undefined;
  private next = { continuesRun: false, replacesAll: false };

  constructor(
    private project: Project,
    private readonly events: EditorEvents,
  ) {
    this.watchText();
    this.watchUndo();
    this.name.addEventListener("input", () => {
      this.name.setCustomValidity("");
    });
    this.name.addEventListener("change", () => {
      if (this.rename(this.name.value.trim())) events.edited();
    });
    // Both fields take input before this script has loaded.
    const earlyName = this.name.value.trim();
    this.write();
    this.show(project);
    if (earlyName !== "") this.rename(earlyName);
  }

  show(project: Project): void {
    this.project = project;
    const tab = (file: EditedFile): HTMLButtonElement => button("", this.select.bind(this, file), file.path);
    this.paths.replaceChildren(...project.files.map(tab));
    this.select(project.shown);
  }

  focus(): void {
    this.area.focus();
  }

  hasFocus(): boolean {
    return document.activeElement === this.area || document.activeElement === this.name;
  }

  /** Selects a line, counted from one. */
  reveal(path: string, line: number): void {
    const file = this.project.find(path);
    if (!file) return;
    this.select(file);
    const lines = this.area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((offset, text) => offset + text.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.area.scrollTo(0, line * LINE_HEIGHT - this.area.clientHeight / 2);
  }

  private watchText(): void {
    this.area.addEventListener("beforeinput", (event) => {
      const { value, selectionStart: start, selectionEnd: end } = this.area;
      this.next = {
        continuesRun: this.run !== undefined && this.run.kind === runKind(event) && this.run.caret === start && start === end,
        replacesAll: (value.slice(0, start) + value.slice(end)).trim() === "",
      };
    });
    this.area.addEventListener("input", (event) => {
      const before = this.project.shown;
      if (this.next.replacesAll) this.project = this.events.replacingAll();
      const isRenamed = this.write();
      if (isRenamed || this.project.shown !== before) this.show(this.project);
      const kind = runKind(event);
      this.run = kind === undefined ? undefined : { kind, caret: this.area.selectionEnd };
      this.next = { continuesRun: false, replacesAll: false };
      this.numberLines();
      this.events.edited();
    });
    this.area.addEventListener("scroll", () => {
      this.numbers.scrollTop = this.area.scrollTop;
    });
  }

  private watchUndo(): void {
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing) return;
      // On a keyboard without Latin letters, shortcuts go by the key's place.
      const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
      const isRedo = (key === "z" && event.shiftKey) || (key === "y" && event.ctrlKey);
      if (key !== "z" && !isRedo) return;
      event.preventDefault();
      this.travel(isRedo);
    });
    // The browser's Edit menu.
    addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.travel(event.inputType === "historyRedo");
    });
  }

  /** Undoes or redoes one change, of whatever has the focus. */
  private travel(isRedo: boolean): void {
    const file = this.project.shown;
    if (document.activeElement === this.name) {
      if (!isRedo) this.select(file);
      return;
    }
    if (!isRedo && (file.isBlank() || (document.activeElement !== this.area && this.project.canUndo()))) {
      this.events.undo();
      return;
    }
    const end = isRedo ? file.redo() : file.undo();
    if (end === undefined) return;
    this.select(file);
    // A text area shows CR LF as one character.
    const caret = file.text.slice(0, end).replaceAll("\r\n", "\n").length;
    this.area.setSelectionRange(caret, caret);
    this.events.edited();
  }

  /** Stores the text area's text. Returns whether that gave the file another name. */
  private write(): boolean {
    const file = this.project.shown;
    const isTerraform = file.isNew && file.text === "" && TERRAFORM_BLOCK.test(this.area.value);
    file.write(this.area.value, this.next.continuesRun);
    if (!isTerraform || file.path.endsWith(".tf")) return false;
    file.path = this.project.unusedName("main.tf");
    return true;
  }

  /** Returns whether the name changed. */
  private rename(path: string): boolean {
    const file = this.project.shown;
    if (path === file.path) return false;
    if (this.project.find(path) || path.split("/").some((name) => ["", ".", ".."].includes(name))) {
      this.name.setCustomValidity("Give a relative path that no other file has, such as chart/values.yaml.");
      this.name.reportValidity();
      return false;
    }
    file.path = path;
    file.isNew = false;
    this.show(this.project);
    return true;
  }

  private select(file: EditedFile): void {
    if (file !== this.drawn) this.area.scrollTo(0, 0);
    if (this.area.value !== file.text) this.area.value = file.text;
    this.project.shown = this.drawn = file;
    this.run = undefined;
    this.name.value = file.path;
    this.name.setCustomValidity("");
    for (const [index, tab] of [...this.paths.children].entries()) {
      tab.ariaPressed = String(this.project.files[index] === file);
    }
    this.numberLines();
  }

  private numberLines(): void {
    this.numbers.textContent = Array.from(this.area.value.split("\n").keys(), (index) => index + 1).join("\n");
    this.numbers.scrollTop = this.area.scrollTop;
  }
}

/** Keys of one kind, one after another, are undone together. A paste or a new line has no kind, and is undone alone. */
function runKind(event: Event): string | undefined {
  if (!(event instanceof InputEvent)) return undefined;
  const isKey =
    event.inputType === "insertText"
      ? event.data?.length === 1
      : ["insertCompositionText", "deleteContentBackward", "deleteContentForward"].includes(event.inputType);
  return isKey ? event.inputType : undefined;
}
