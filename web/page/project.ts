import { EditedFile } from "./file.js";
import type { Files } from "./waitknot.js";

const NEW_NAME = "input.yaml";

/** What the Undo button can take back. */
interface Change {
  /** False once undoing it would overwrite later typing. */
  canUndo(): boolean;
  undo(): void;
}

/** Files that are checked together: the user's own, or those of one example. No method loses any text. */
export class Project {
  /** Never empty. */
  files: EditedFile[];
  shown: EditedFile;
  private readonly changes: Change[] = [];

  constructor(files: Files = {}, shownPath?: string) {
    this.files = Object.entries(files).map(([path, text]) => new EditedFile(path, text));
    this.shown = this.find(shownPath) ?? this.files[0] ?? this.newFile();
  }

  texts(): Files {
    return Object.fromEntries(this.files.map((file) => [file.path, file.text]));
  }

  find(path: string | undefined): EditedFile | undefined {
    return this.files.find((file) => file.path === path);
  }

  /** The files, but for one that only waits to be typed in. */
  usedFiles(): EditedFile[] {
    return this.files.filter((file) => !file.isBlank());
  }

  /** Shows an empty file. */
  newFile(): EditedFile {
    let file = this.files.find((other) => other.isBlank());
    if (!file) {
      file = new EditedFile(this.unusedName(NEW_NAME), "", true);
      this.files.push(file);
    }
    return (this.shown = file);
  }

  /** `name` if no file or folder at the top has it; or else with a number, as in `main-2.tf.json`. */
  unusedName(name: string): string {
    const taken = new Set(this.files.map((file) => topOf(file.path)));
    let unused = name;
    for (let number = 2; taken.has(unused); number++) unused = name.replace(/^\.?[^.]*/, `$&-${number}`);
    return unused;
  }

  /**
   * Adds a file, or the files of one folder. If that would replace a file, it gets another name, which is returned.
   * A folder is renamed as a whole, since charts and modules know their files by name.
   */
  add(files: EditedFile[]): string | undefined {
    const [first] = files;
    if (!first) return undefined;
    this.files = this.usedFiles();
    const here = new Map(this.files.map((file) => [file.path, file.text]));
    let renamed: string | undefined;
    if (files.some(({ path, text }) => here.has(path) && here.get(path) !== text)) {
      const top = topOf(first.path);
      renamed = this.unusedName(top);
      for (const file of files) file.path = renamed + file.path.slice(top.length);
    }
    this.files.push(...files.filter((file) => !here.has(file.path)));
    this.shown = this.find(first.path) ?? first;
    return renamed;
  }

  /** Takes files out. Undo puts them back beside whatever is there by then. */
  remove(files: EditedFile[]): void {
    const shown = this.shown;
    const removed = new Set(files);
    this.files = this.files.filter((file) => !removed.has(file));
    if (removed.has(shown)) this.shown = this.files[0] ?? this.newFile();
    const used = files.filter((file) => !file.isBlank());
    if (used.length === 0) return;
    this.changes.push({
      canUndo: () => used.some((file) => !this.files.includes(file)),
      undo: () => {
        this.restore(used);
        if (used.includes(shown)) this.shown = shown;
      },
    });
  }

  /** Gives files new texts, and shows the first of them. */
  rewrite(texts: [file: EditedFile, text: string][]): void {
    const edits = texts.map(([file, after]) => ({ file, before: file.text, after }));
    for (const { file, after } of edits) file.write(after);
    this.shown = edits[0]?.file ?? this.shown;
    this.changes.push({
      canUndo: () => edits.length > 0 && edits.every(({ file, after }) => file.text === after),
      undo: () => {
        for (const { file, before } of edits) file.write(before);
        this.shown = edits.find(({ file }) => this.files.includes(file))?.file ?? this.shown;
      },
    });
  }

  canUndo(): boolean {
    return this.changes.some((change) => change.canUndo());
  }

  undo(): void {
    for (let change = this.changes.pop(); change; change = this.changes.pop()) {
      if (!change.canUndo()) continue;
      change.undo();
      return;
    }
  }

  /** Unlike `add`, it keeps a file that equals another, since its history may hold other text. */
  private restore(files: EditedFile[]): void {
    const here = this.usedFiles();
    const paths = new Set(here.map((file) => file.path));
    const clashing = new Set(files.filter((file) => paths.has(file.path)).map((file) => topOf(file.path)));
    this.files = [...new Set([...files, ...here])];
    for (const top of clashing) {
      const renamed = this.unusedName(top);
      for (const file of files.filter(({ path }) => topOf(path) === top)) file.path = renamed + file.path.slice(top.length);
    }
    if (!this.files.includes(this.shown)) this.shown = this.files[0] ?? this.newFile();
  }
}

/** An example, which keeps the user's edits while something else is shown. */
export class Example extends Project {
  private readonly originals = this.files.map((file) => ({ file, path: file.path, text: file.text }));

  isEdited(): boolean {
    return this.originals.some(({ file, path, text }) => !this.files.includes(file) || file.path !== path || file.text !== text);
  }

  reset(): void {
    this.files = this.originals.map(({ file, path }) => Object.assign(file, { path }));
    if (!this.files.includes(this.shown)) this.shown = this.files[0] ?? this.newFile();
    this.rewrite(this.originals.filter(({ file, text }) => file.text !== text).map(({ file, text }) => [file, text]));
  }
}

/** The first name in a path. */
function topOf(path: string): string {
  return path.replace(/\/.*/s, "");
}
