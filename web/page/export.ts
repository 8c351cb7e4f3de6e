import { element, messageOf } from "./dom.js";

/** The browser has started to save by then. */
const KEPT_MS = 60_000;

/** Returns what to tell the user. */
export async function copy(path: string, text: string): Promise<string> {
  // Browsers give no clipboard to a page without TLS, unless it is on this machine.
  if (!isSecureContext) return "This page may not use the clipboard. Save the file instead.";
  try {
    await navigator.clipboard.writeText(text);
    return `Copied ${path}.`;
  } catch (error) {
    return `Nothing was copied: ${messageOf(error)}`;
  }
}

export function save(path: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(element("a", ""), { href, download: path.slice(path.lastIndexOf("/") + 1) }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, KEPT_MS);
}
