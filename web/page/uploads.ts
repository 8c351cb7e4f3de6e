import { onClick, part } from "./dom.js";

const MOST_FILES = 5000;
const MOST_BYTES = 64 * 1024 * 1024;
const USEFUL = /\.(ya?ml|json|tf|tofu|tfvars|tpl|tftpl)$|(^|\/)templates\//i;
const SKIPPED_FOLDERS = [".git", "node_modules"];

export interface Upload {
  /** The files of each file or folder that was chosen. Two of them can have the same name. */
  items: [path: string, text: string][][];
  /** The paths of the files that are of no kind which the analysis reads. */
  ignored: string[];
}

type Chosen = [path: string, file: File];

/** Calls `take` whenever the user opens or drops files. */
export function onUpload(take: (reading: Promise<Upload>) => void): void {
  for (const [opener, id] of [["open-files", "file-picker"], ["open-folder", "folder-picker"]] as const) {
    const picker = part(id, HTMLInputElement);
    onClick(opener, picker.click.bind(picker));
    picker.addEventListener("change", () => {
      if (picker.files) take(picked(picker.files));
      picker.value = "";
    });
  }
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take(dropped(event.dataTransfer));
    });
  }
}

function picked(list: FileList): Promise<Upload> {
  const chosen = [...list].map((file): Chosen => [file.webkitRelativePath || file.name, file]);
  const isFolder = chosen.some(([path]) => path.includes("/"));
  return read(isFolder ? [chosen] : chosen.map((file) => [file]));
}

async function dropped(transfer: DataTransfer): Promise<Upload> {
  // The browser empties the transfer at the first await.
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.length === 0) return picked(transfer.files);
  return read(await Promise.all(entries.map(walk)));
}

async function walk(top: FileSystemEntry): Promise<Chosen[]> {
  const entries = [top];
  const chosen: Chosen[] = [];
  for (let entry = entries.pop(); entry; entry = entries.pop()) {
    if (entry.isFile) {
      const file = entry as FileSystemFileEntry;
      chosen.push([file.fullPath.slice(1), await new Promise<File>(file.file.bind(file))]);
    } else if (!SKIPPED_FOLDERS.includes(entry.name)) {
      entries.push(...(await list(entry as FileSystemDirectoryEntry)));
    }
  }
  return chosen;
}

async function list(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (batch.length === 0) return entries;
    entries.push(...batch);
  }
}

async function read(items: Chosen[][]): Promise<Upload> {
  const isOwn = ([path]: Chosen): boolean => !path.split("/").some((name) => SKIPPED_FOLDERS.includes(name));
  const isUseful = (file: Chosen): boolean => isOwn(file) && USEFUL.test(file[0]);
  const useful = items.map((item) => item.filter(isUseful).sort(([a], [b]) => a.localeCompare(b)));
  const all = useful.flat();
  if (all.length > MOST_FILES || all.reduce((bytes, [, file]) => bytes + file.size, 0) > MOST_BYTES) {
    throw new Error(`the page takes up to ${MOST_FILES} files and ${MOST_BYTES >> 20} MiB; use waitknot check for more`);
  }
  const text = async ([path, file]: Chosen): Promise<[string, string]> => [path, decode(await file.arrayBuffer())];
  return {
    items: await Promise.all(useful.filter((item) => item.length > 0).map((item) => Promise.all(item.map(text)))),
    ignored: items.flat().filter((file) => isOwn(file) && !isUseful(file)).map(([path]) => path),
  };
}

/** PowerShell writes UTF-16. */
function decode(bytes: ArrayBuffer): string {
  const mark = bytes.byteLength < 2 ? 0 : new DataView(bytes).getUint16(0);
  return new TextDecoder({ 0xfffe: "utf-16le", 0xfeff: "utf-16be" }[mark] ?? "utf-8").decode(bytes);
}
