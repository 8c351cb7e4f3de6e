import { Analyser } from "./analyser.js";
import { part } from "./dom.js";
import { type Reveal, showAnalysis, showError } from "./results.js";
import type { Files, Patch } from "./waitknot.js";

/** Keeps the results those of the files as they are. */
export class Checker {
  /** Unset from the moment that the files change, so that it never overwrites newer text. */
  patch: Patch | undefined;
  private analyser: Analyser | undefined;
  private timer: number | undefined;
  private readonly everything = part("everything", HTMLInputElement);

  constructor(
    private readonly files: () => Files,
    private readonly reveal: Reveal,
  ) {
    this.everything.addEventListener("change", () => {
      this.check();
    });
  }

  start(module: WebAssembly.Module): void {
    this.analyser = new Analyser(module, (answer) => {
      if (this.timer !== undefined) return;
      const links = { paths: Object.keys(this.files()), reveal: this.reveal };
      if ("error" in answer) {
        showError(answer.error, links);
        return;
      }
      this.patch = answer.analysis.patch;
      showAnalysis(answer.analysis, links);
    });
    this.check();
  }

  /** Does nothing until the module has loaded. */
  check(delay = 0): void {
    const analyser = this.analyser;
    if (!analyser) return;
    this.patch = undefined;
    part("results", HTMLElement).ariaBusy = "true";
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      this.timer = undefined;
      analyser.ask({ files: this.files(), drawsEverything: this.everything.checked });
    }, delay);
  }
}
