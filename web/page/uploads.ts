import type { Files } from "./waitknot.js";

const MOST_FILES = 5000;
const MOST_BYTES = 64 * 1024 * 1024;
const USEFUL = /\.(ya?ml|json|tf|tofu|tfvars|tpl|tftpl)$|(^|\/)templates\//i;
const SKIPPED_FOLDERS = [".git", "node_modules"];

export interface Upload {
  files: Files;
  /** The paths of the files that are of no kind which the analysis reads. */
  ignored: string[];
}

type Chosen = [path: string, file: File];

export function picked(list: FileList): Promise<Upload> {
  return read([...list].map((file) => [file.webkitRelativePath || file.name, file]));
}

export async function dropped(transfer: DataTransfer): Promise<Upload> {
  // The browser empties the transfer at the first await.
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.length === 0) return picked(transfer.files);
  const chosen: Chosen[] = [];
  for (let entry = entries.pop(); entry; entry = entries.pop()) {
    if (entry.isFile) {
      const file = entry as FileSystemFileEntry;
      chosen.push([file.fullPath.slice(1), await new Promise<File>(file.file.bind(file))]);
    } else if (!SKIPPED_FOLDERS.includes(entry.name)) {
      entries.push(...(await list(entry as FileSystemDirectoryEntry)));
    }
  }
  return read(chosen);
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

async function read(chosen: Chosen[]): Promise<Upload> {
  const own = chosen.filter(([path]) => !path.split("/").some((name) => SKIPPED_FOLDERS.includes(name)));
  const useful = own.filter(([path]) => USEFUL.test(path)).sort(([a], [b]) => a.localeCompare(b));
  if (useful.length > MOST_FILES || useful.reduce((bytes, [, file]) => bytes + file.size, 0) > MOST_BYTES) {
    throw new Error(`the page takes up to ${MOST_FILES} files and ${MOST_BYTES >> 20} MiB; use waitknot check for more`);
  }
  const texts = useful.map(async ([path, file]) => [path, decode(await file.arrayBuffer())] as const);
  return {
    files: Object.fromEntries(await Promise.all(texts)),
    ignored: own.map(([path]) => path).filter((path) => !USEFUL.test(path)),
  };
}

/** PowerShell writes UTF-16. */
function decode(bytes: ArrayBuffer): string {
  const mark = bytes.byteLength < 2 ? 0 : new DataView(bytes).getUint16(0);
  return new TextDecoder({ 0xfffe: "utf-16le", 0xfeff: "utf-16be" }[mark] ?? "utf-8").decode(bytes);
}
