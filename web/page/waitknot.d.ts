/** Text by path: manifests, charts, Terraform modules, and settings in a `waitknot.yaml`. */
export type Files = Record<string, string>;

export interface Analysis {
  /** How many objects were read. With none, an empty list of findings means nothing. */
  objects: number;
  /** What could not be read, or is past a limit. Unless this is empty, an empty list of findings is no pass. */
  unread: string[];
  /** The input is too large to compare every pair, so findings may be missing. */
  isPartial: boolean;
  /** Worst first. */
  findings: Finding[];
  /** A gap can hide a finding, but never causes one. */
  gaps: { kind: string; message: string }[];
  patch: Patch;
  picture: Picture;
}

export type Severity = "error" | "warning" | "note";

export interface Location {
  file?: string;
  line?: number;
  field?: string;
}

export interface Subject {
  kind: string;
  namespace: string;
  name: string;
}

export interface Finding extends Location {
  rule: string;
  severity: Severity;
  scenario: "now" | "install" | "rebuild" | "restart" | "rollout" | "drain" | "teardown";
  message: string;
  subject: Subject;
  chain: Step[];
  members: Subject[];
  heldUp: number;
  notes: string[];
  /** Why it is not proven. Each reason is among the notes too. */
  doubts?: { kind: string; reason: string }[];
  /** For a chain of one wait: what that is for, spelt the same in every release. */
  awaited?: string;
  /** The verified ones first, and of those the least harmful. */
  fixes: Fix[];
}

export interface Step extends Location {
  waiter: string;
  waitsFor: string;
  reason: string;
  evidence: "declared" | "structural" | "catalog" | "inferred";
}

export interface Fix {
  description: string;
  /** Applied to a copy of the input, it ended the finding and made no new one. */
  verified: boolean;
  /** It cannot be verified. */
  advice: boolean;
  /** Why it is not verified. */
  unverified?: string;
  /** What is given up for it. */
  price?: string;
  edits: Edit[];
}

export type Edit = Location & { object: Subject } & (
    | { action: "set"; value: unknown }
    | { action: "remove" | "delete" }
    | { action: "replace"; old: string; new: string }
    | { action: "move"; to?: Subject }
  );

/** The least harmful fix for each error and warning. There is none while something is unread. */
export interface Patch {
  /** Each file's new text, and the change as the hunks of a unified diff. */
  rewrites: { file: string; text: string; diff: string }[];
  /** Why findings stay. */
  refusals: string[];
}

export interface Picture {
  /** Null if the graph is too tangled to lay out. */
  svg: string | null;
  /** The same for a phone, without the headlines. */
  narrowSvg: string | null;
  dot: string;
  mermaid: string;
}

/** Loads the module; by default, `waitknot_bg.wasm` from beside this script. Call it once, before `analyse`. */
export default function init(options?: {
  module_or_path: URL | string | BufferSource | WebAssembly.Module;
}): Promise<unknown>;

/**
 * Judges the files as one install. It throws if the settings are not valid.
 * With `drawsEverything`, the picture also shows what is not stuck.
 */
export function analyse(files: Files, drawsEverything?: boolean): Analysis;
