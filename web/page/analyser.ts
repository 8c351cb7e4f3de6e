import type { Answer, Question } from "./worker.js";

/** Runs the module in a worker, so that a large input does not freeze the page. Only the last question is answered. */
export class Analyser {
  // A worker that is loaded from a blob is held to the page's Content-Security-Policy. One from a file is not.
  private readonly script = URL.createObjectURL(
    new Blob([`import ${JSON.stringify(new URL("worker.js", import.meta.url))};`], { type: "text/javascript" }),
  );
  private worker: Worker | undefined;
  private isBusy = false;
  private next: Question | undefined;

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly onAnswer: (answer: Answer) => void,
  ) {}

  ask(question: Question): void {
    this.next = this.isBusy ? question : undefined;
    if (this.isBusy) return;
    this.isBusy = true;
    this.worker ??= this.start();
    this.worker.postMessage([this.module, question]);
  }

  private start(): Worker {
    const worker = new Worker(this.script, { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Answer>) => {
      this.finish(data);
    });
    worker.addEventListener("error", () => {
      this.finish({ error: "the browser could not run the analysis" });
    });
    return worker;
  }

  private finish(answer: Answer): void {
    this.isBusy = false;
    if ("error" in answer) {
      // After a trap, the module's memory is in no known state.
      this.worker?.terminate();
      this.worker = undefined;
    }
    if (this.next) this.ask(this.next);
    else this.onAnswer(answer);
  }
}
