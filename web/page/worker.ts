import init, { analyse, type Analysis, type Files } from "./waitknot.js";
import { messageOf } from "./dom.js";

export interface Question {
  files: Files;
  drawsEverything: boolean;
}

export type Answer = { analysis: Analysis } | { error: string };

async function answer(module: WebAssembly.Module, question: Question): Promise<Answer> {
  try {
    await init({ module_or_path: module });
    return { analysis: analyse(question.files, question.drawsEverything) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

addEventListener("message", ({ data }: MessageEvent<[WebAssembly.Module, Question]>) => {
  void answer(...data).then((reply) => {
    postMessage(reply);
  });
});
