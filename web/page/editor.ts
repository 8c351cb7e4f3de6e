import { CodeArea, type Input } from "./area.js";
import { button, part } from "./dom.js";
import type { EditedFile } from "./file.js";
import { endingOf, nameFor } from "./language.js";
import type { Project } from "./project.js";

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
  private readonly area = new CodeArea(part("text", HTMLTextAreaElement), this.onInput.bind(this));
  private readonly name = part("path", HTMLInputElement);
  private readonly paths = part("paths", HTMLDivElement);
  private drawn: EditedFile | undefined;

  constructor(
    private project: Project,
    private readonly events: EditorEvents,
  ) {
    this.watchUndo();
    this.name.addEventListener("input", () => {
      this.name.setCustomValidity("");
    });
    this.name.addEventListener("change", () => {
      if (this.rename(this.name.value.trim())) events.edited();
    });
    // Both fields take input before this script has loaded.
    const earlyName = this.name.value.trim();
    this.write(false);
    this.drawn = project.shown;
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
    this.area.reveal(line);
  }

  private onInput({ continuesRun, replacesAll }: Input): void {
    const before = this.project.shown;
    if (replacesAll) this.project = this.events.replacingAll();
    const isRenamed = this.write(continuesRun);
    this.drawn = this.project.shown;
    if (isRenamed || this.project.shown !== before) this.show(this.project);
    this.events.edited();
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
    this.nameByText(file);
    this.show(this.project);
    // The editor shows CR LF as one character.
    this.area.select(file.text.slice(0, end).replaceAll("\r\n", "\n").length);
    this.events.edited();
  }

  /** Stores the editor's text. Returns whether that gave the file another name, which only one that the page chose does. */
  private write(continuesRun: boolean): boolean {
    const file = this.project.shown;
    file.write(this.area.value, continuesRun);
    return this.nameByText(file);
  }

  private nameByText(file: EditedFile): boolean {
    const name = file.isNew ? nameFor(file.text) : undefined;
    if (name === undefined || endingOf(name) === endingOf(file.path)) return false;
    file.path = this.project.unusedName(name);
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
    if (file === this.drawn) this.area.replace(file.text);
    else this.area.open(file.text);
    this.area.highlight(["yaml", "yml", "json"].includes(endingOf(file.path)));
    this.project.shown = this.drawn = file;
    this.name.value = file.path;
    this.name.setCustomValidity("");
    for (const [index, tab] of [...this.paths.children].entries()) {
      tab.ariaPressed = String(this.project.files[index] === file);
    }
  }
}
