import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, type Extension, type Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** What the user did to the text. */
export interface Input {
  /** One more key of the kind before it, at the place where that ended. */
  continuesRun: boolean;
  /** Nothing of the earlier text is left. */
  replacesAll: boolean;
}

const BY_THE_PAGE = Annotation.define<true>();

const THEME = EditorView.theme({
  "&": { height: "100%", font: "13px/20px var(--mono)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit", overflowWrap: "normal" },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters, .cm-panels": { border: "0", background: "var(--panel)", color: "var(--quiet)" },
  ".cm-activeLineGutter": { background: "none", color: "var(--ink)" },
  ".cm-placeholder, .tok-comment, .tok-meta": { color: "var(--quiet)" },
  ".tok-propertyName": { color: "var(--accent)" },
  ".tok-string": { color: "var(--good)" },
  ".cm-button": { background: "var(--paper)", color: "var(--ink)" },
});

/**
 * CodeMirror, in the place of the text area that takes input until this script has loaded.
 * It is in a shadow root, since there it needs no inline styles. Its own history is off: each file has one.
 */
export class CodeArea extends HTMLElement {
  private readonly view = new EditorView({ parent: this.attachShadow({ mode: "open", delegatesFocus: true }) });
  private readonly language = new Compartment();
  private isYaml = true;
  /** The last key's kind, and where it left the caret. */
  private run: { kind: string; caret: number } | undefined;

  constructor(
    private readonly early: HTMLTextAreaElement,
    private readonly onInput: (input: Input) => void,
  ) {
    super();
    const hasFocus = document.activeElement === early;
    this.id = early.id;
    early.replaceWith(this);
    this.open(early.value);
    this.select(early.selectionStart, early.selectionEnd);
    if (hasFocus) this.focus();
  }

  /** Every line ends in LF alone. */
  get value(): string {
    return this.view.state.doc.toString();
  }

  /** Shows another file, from its top. */
  open(text: string): void {
    this.run = undefined;
    this.view.setState(EditorState.create({ doc: text, extensions: this.extensions() }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Gives the shown file another text. */
  replace(text: string): void {
    this.run = undefined;
    const { state } = this.view;
    if (state.toText(text).eq(state.doc)) return;
    const { scrollLeft, scrollTop } = this.view.scrollDOM;
    this.view.dispatch({ changes: { from: 0, to: state.doc.length, insert: text }, annotations: BY_THE_PAGE.of(true) });
    this.view.scrollDOM.scrollTo(scrollLeft, scrollTop);
  }

  highlight(isYaml: boolean): void {
    if (isYaml === this.isYaml) return;
    this.isYaml = isYaml;
    this.view.dispatch({ effects: this.language.reconfigure(isYaml ? yaml() : []) });
  }

  select(anchor: number, head = anchor): void {
    this.view.dispatch({ selection: { anchor, head }, scrollIntoView: this.view.hasFocus });
  }

  /** Selects a line, counted from one, and scrolls both the text and the page to it. */
  reveal(number: number): void {
    const { doc } = this.view.state;
    const line = doc.line(Math.min(Math.max(number, 1), doc.lines));
    this.scrollIntoView({ block: "nearest" });
    this.focus();
    this.view.dispatch({
      selection: { anchor: line.to, head: line.from },
      effects: EditorView.scrollIntoView(line.from, { y: "center", x: "end" }),
    });
  }

  override focus(): void {
    this.view.focus();
  }

  private extensions(): Extension {
    return [
      THEME,
      lineNumbers(),
      highlightActiveLineGutter(),
      search(),
      keymap.of([...defaultKeymap, ...searchKeymap]),
      syntaxHighlighting(classHighlighter),
      this.language.of(this.isYaml ? yaml() : []),
      placeholder(this.early.placeholder),
      EditorView.contentAttributes.of({ "aria-label": this.early.ariaLabel ?? "" }),
      // The page takes dropped files as files, and not as text to insert.
      EditorView.domEventHandlers({ drop: (event) => event.dataTransfer?.types.includes("Files") }),
      EditorView.updateListener.of(({ transactions }) => {
        for (const change of transactions) if (change.docChanged && !change.annotation(BY_THE_PAGE)) this.report(change);
      }),
    ];
  }

  private report(change: Transaction): void {
    const { doc, selection } = change.startState;
    const { from, to } = selection.main;
    const kind = runKind(change);
    const continuesRun = this.run !== undefined && this.run.kind === kind && this.run.caret === from && from === to;
    this.onInput({ continuesRun, replacesAll: (doc.sliceString(0, from) + doc.sliceString(to)).trim() === "" });
    this.run = kind === undefined ? undefined : { kind, caret: change.newSelection.main.head };
  }
}

customElements.define("code-area", CodeArea);

/** Keys of one kind, one after another, are undone together. A paste or a new line has no kind, and is undone alone. */
function runKind(change: Transaction): string | undefined {
  const isKey = Math.abs(change.newDoc.length - change.startState.doc.length) <= 1;
  return ["input.type.compose", ...(isKey ? ["input.type", "delete.backward", "delete.forward"] : [])].find((kind) =>
    change.isUserEvent(kind),
  );
}
