import { button, onClick, part } from "./dom.js";
import type { Files } from "./waitknot.js";

const FIRST_NAME = "input.yaml";
const TERRAFORM_BLOCK = /^(resource|module|provider|variable|data) "[^"]+".*\{/m;
const LINE_HEIGHT = 20;

/** The files, and the one that is being edited. There is always at least one. */
export class Editor {
  private texts = new Map([[FIRST_NAME, ""]]);
  private current = FIRST_NAME;
  private readonly area = part("text", HTMLTextAreaElement);
  private readonly numbers = part("numbers", HTMLPreElement);
  private readonly name = part("path", HTMLInputElement);
  private readonly paths = part("paths", HTMLDivElement);

  constructor(private readonly onEdit: () => void) {
    this.area.addEventListener("input", () => {
      const isPasted = this.current === FIRST_NAME && this.texts.get(FIRST_NAME) === "";
      this.texts.set(this.current, this.area.value);
      if (isPasted && TERRAFORM_BLOCK.test(this.area.value)) this.rename(this.unused("main", "tf"));
      this.numberLines();
      onEdit();
    });
    this.area.addEventListener("scroll", () => {
      this.numbers.scrollTop = this.area.scrollTop;
    });
    this.name.addEventListener("input", () => {
      this.name.setCustomValidity("");
    });
    this.name.addEventListener("change", () => {
      this.rename(this.name.value.trim());
    });
    onClick("add", () => {
      this.load({ ...this.files(), [this.unused("input", "yaml")]: "" }, this.unused("input", "yaml"));
      this.area.focus();
    });
    this.list();
    this.show(FIRST_NAME);
  }

  files(): Files {
    return Object.fromEntries(this.texts);
  }

  path(): string {
    return this.current;
  }

  /** Replaces all files, and shows `path` if it is among them. */
  load(files: Files, path = this.current): void {
    this.texts = new Map(Object.entries(files));
    if (this.texts.size === 0) this.texts.set(FIRST_NAME, "");
    this.list();
    this.show(this.texts.has(path) ? path : (this.texts.keys().next().value ?? FIRST_NAME));
  }

  /** Selects a line, counted from one. */
  reveal(path: string, line: number): void {
    if (!this.texts.has(path)) return;
    this.show(path);
    const lines = this.area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((offset, text) => offset + text.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.area.scrollTo(0, line * LINE_HEIGHT - this.area.clientHeight / 2);
  }

  private rename(path: string): void {
    if (path === this.current) return;
    if (this.texts.has(path) || path.split("/").some((name) => ["", ".", ".."].includes(name))) {
      this.name.setCustomValidity("Give a relative path that no other file has, such as chart/values.yaml.");
      this.name.reportValidity();
      return;
    }
    this.load(Object.fromEntries([...this.texts].map(([old, text]) => [old === this.current ? path : old, text])), path);
    this.onEdit();
  }

  private unused(stem: string, ending: string): string {
    let path = `${stem}.${ending}`;
    for (let number = 2; this.texts.has(path); number++) path = `${stem}-${number}.${ending}`;
    return path;
  }

  private list(): void {
    const tab = (path: string): HTMLButtonElement =>
      Object.assign(button("", this.show.bind(this, path), path), { value: path });
    this.paths.replaceChildren(...[...this.texts.keys()].map(tab));
  }

  private show(path: string): void {
    const text = this.texts.get(path) ?? "";
    if (path !== this.current) this.area.scrollTo(0, 0);
    if (this.area.value !== text) this.area.value = text;
    this.current = this.name.value = path;
    this.name.setCustomValidity("");
    for (const tab of this.paths.querySelectorAll("button")) tab.ariaPressed = String(tab.value === path);
    this.numberLines();
  }

  private numberLines(): void {
    this.numbers.textContent = Array.from(this.area.value.split("\n").keys(), (index) => index + 1).join("\n");
    this.numbers.scrollTop = this.area.scrollTop;
  }
}
