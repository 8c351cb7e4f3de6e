/** At `start`, `inserted` took the place of `removed`. */
interface Edit {
  start: number;
  removed: string;
  inserted: string;
}

/**
 * A file in the editor, with every text that it has had.
 * The browser's own undo is of no use: it keeps one list for the whole page, and replays it into whatever text is shown.
 */
export class EditedFile {
  private readonly done: Edit[] = [];
  private readonly undone: Edit[] = [];

  constructor(
    public path: string,
    private content = "",
    /** The page made it for the user to type in, and chose its name. */
    public isNew = false,
  ) {}

  get text(): string {
    return this.content;
  }

  /** Nothing of the user's is in it: no name, no text, and none to bring back. */
  isBlank(): boolean {
    return this.isNew && this.content === "" && this.done.length + this.undone.length === 0;
  }

  /** With `continues`, one undo takes back this change and the one before it. */
  write(text: string, continues = false): void {
    if (text === this.content) return;
    if (this.undone.length > 0) {
      // Most editors forget here what was undone. It joins the history instead, where undo finds it again.
      const now = this.content;
      while (this.undone.length > 0) this.redo();
      this.record(now);
    } else if (continues) {
      this.undo();
      this.undone.pop();
    }
    this.record(text);
  }

  /** Returns where the change ends, or nothing if there is none to undo. */
  undo(): number | undefined {
    const edit = this.done.pop();
    if (!edit) return undefined;
    this.undone.push(edit);
    return this.splice(edit.start, edit.inserted, edit.removed);
  }

  /** Returns where the change ends, or nothing if there is none to redo. */
  redo(): number | undefined {
    const edit = this.undone.pop();
    if (!edit) return undefined;
    this.done.push(edit);
    return this.splice(edit.start, edit.removed, edit.inserted);
  }

  private record(text: string): void {
    this.done.push(difference(this.content, text));
    this.content = text;
  }

  private splice(start: number, from: string, to: string): number {
    this.content = this.content.slice(0, start) + to + this.content.slice(start + from.length);
    return start + to.length;
  }
}

function difference(before: string, after: string): Edit {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let end = 0;
  while (start + end < shorter && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;
  const removed = before.slice(start, before.length - end);
  const inserted = after.slice(start, after.length - end);
  // A slice keeps its whole string in memory. A clone does not.
  return structuredClone({ start, removed, inserted });
}
