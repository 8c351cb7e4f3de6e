import { button, count, element, part } from "./dom.js";
import { copy, save } from "./export.js";
import type { Analysis, Finding, Fix, Location, Patch, Picture } from "./waitknot.js";

/** Past this many, a list says how many more there are. */
const MOST_LISTED = 50;
const PHONE = "(max-width: 40rem)";

export type Reveal = (path: string, line: number) => void;

/** The files that results can lead to. */
export interface Links {
  paths: string[];
  reveal: Reveal;
}

let blobs: string[] = [];

export function showAnalysis(analysis: Analysis, links: Links): void {
  const { objects, unread, findings } = analysis;
  const tally = (["error", "warning", "note"] as const).flatMap((severity) => {
    const found = findings.filter((finding) => finding.severity === severity).length;
    return found > 0 ? count(found, severity) : [];
  });
  const cards = firstFew(unread, (problem) => card("warning", "not read", problem, ...placeIn(problem, links)));
  if (objects === 0 && unread.length === 0) {
    const hint = "Give it manifests (.yaml, .yml, .json), a chart's folder or Terraform (.tf), or pick an example.";
    cards.push(card("note", "no objects", hint));
  } else if (unread.length === 0 && findings.every((finding) => finding.severity === "note")) {
    cards.push(card("good", "no knot", "Nothing in these files waits forever, as far as they show."));
  }
  const found = `${tally.join(", ") || "no findings"} in ${count(objects, "object")}`;
  const summary = objects === 0 ? "not checked" : unread.length > 0 ? `incomplete: ${found} that could be read` : found;
  show(summary, [...cards, ...firstFew(findings, (finding) => findingCard(finding, links))]);
  showPatch(analysis.patch);
  if (objects > 0) showPicture(analysis.picture);
  const failures = new Set(unread);
  const gaps = analysis.gaps.filter((gap) => !failures.has(gap.message));
  if (gaps.length > 0) {
    const title = element("summary", "", `${count(gaps.length, "gap")}: what could not be seen, and may hide a finding`);
    const list = firstFew(gaps, (gap) => element("p", "", gap.message));
    part("gaps", HTMLDivElement).append(element("details", "quiet", title, ...list));
  }
}

export function showError(message: string, links?: Links): void {
  show("not checked", [card("error", "error", message, ...(links ? placeIn(message, links) : []))]);
}

function show(summary: string, cards: HTMLElement[]): void {
  part("results", HTMLElement).ariaBusy = "false";
  part("summary", HTMLParagraphElement).textContent = summary;
  part("findings", HTMLDivElement).replaceChildren(...cards);
  part("gaps", HTMLDivElement).replaceChildren();
  part("patch", HTMLElement).hidden = part("picture", HTMLElement).hidden = true;
}

function firstFew<T>(items: T[], render: (item: T) => HTMLElement): HTMLElement[] {
  const more = items.length > MOST_LISTED ? [element("p", "quiet", `and ${items.length - MOST_LISTED} more`)] : [];
  return [...items.slice(0, MOST_LISTED).map(render), ...more];
}

function card(tone: string, badge: HTMLElement | string, message: string, ...body: HTMLElement[]): HTMLElement {
  const label = typeof badge === "string" ? element("span", "badge", badge) : badge;
  return element("article", tone, element("h3", "", label, " ", message), ...body);
}

function findingCard(finding: Finding, links: Links): HTMLElement {
  const steps = firstFew(finding.chain, (step) => element("li", "", step.reason, ...place(step, links)));
  const page = { href: `manual/docs/rules/${finding.rule}.html`, target: "_blank", title: "About this rule" };
  return card(
    finding.severity,
    Object.assign(element("a", "badge", `${finding.severity}[${finding.rule}]`), page),
    finding.message,
    element("ol", "", ...steps),
    element("ul", "", ...firstFew(finding.fixes, fixItem)),
    ...finding.notes.map((note) => element("p", "quiet", `Note: ${note}`)),
  );
}

function place({ file, line, field }: Location, { paths, reveal }: Links): HTMLElement[] {
  if (file === undefined) return [];
  const label = `${file}${line === undefined ? "" : `:${line}`} ${field ?? ""}`;
  return [paths.includes(file) ? button("place", reveal.bind(null, file, line ?? 1), label) : element("p", "quiet", label)];
}

/** For a message that starts with a file, and perhaps a line. */
function placeIn(message: string, links: Links): HTMLElement[] {
  const [file] = links.paths.filter((path) => message.startsWith(`${path}:`)).sort((a, b) => b.length - a.length);
  if (file === undefined) return [];
  const line = Number.parseInt(message.slice(file.length + 1), 10);
  return place({ file, line: Number.isNaN(line) ? undefined : line }, links);
}

function fixItem(fix: Fix): HTMLElement {
  const badge = fix.verified ? "verified fix" : fix.advice ? "advice" : "untried fix";
  const item = element("li", fix.verified ? "good" : "advice", element("span", "badge", badge), " ", fix.description);
  if (fix.price) item.append(element("p", "quiet", `Price: ${fix.price}`));
  if (fix.unverified) item.append(element("p", "quiet", `Not verified: ${fix.unverified}`));
  return item;
}

function showPatch({ rewrites, refusals }: Patch): void {
  const line = (text: string): HTMLElement =>
    element(text.startsWith("+") ? "ins" : text.startsWith("-") ? "del" : "span", "", text);
  const diffs = firstFew(rewrites, ({ file, text, diff }) => {
    const said = Object.assign(element("span", "quiet"), { role: "status" });
    const bar = [
      element("b", "", file),
      said,
      button("", () => void copy(file, text).then(said.replaceChildren.bind(said)), "Copy fixed text"),
      button("", save.bind(null, file, text), "Save fixed file"),
    ];
    return element("div", "fixed", element("div", "bar", ...bar), element("pre", "diff", ...diff.trimEnd().split(/\r?\n/).map(line)));
  });
  const reasons = firstFew([...new Set(refusals)], (why) => element("p", "quiet", `Not patched: ${why}`));
  part("diffs", HTMLDivElement).replaceChildren(...diffs, ...reasons);
  part("apply", HTMLButtonElement).hidden = rewrites.length === 0;
  part("patch", HTMLElement).hidden = diffs.length + reasons.length === 0;
}

function showPicture({ svg, narrowSvg, dot, mermaid }: Picture): void {
  for (const url of blobs) URL.revokeObjectURL(url);
  blobs = [];
  const address = (text: string, type: string): string => {
    const href = URL.createObjectURL(new Blob([text], { type }));
    blobs.push(href);
    return href;
  };
  const download = (label: string, ending: string, text: string, type = "text/plain"): HTMLAnchorElement =>
    Object.assign(element("a", "", label), { href: address(text, type), download: `waitknot.${ending}`, title: `Save as ${label}` });
  const links = [download("DOT", "dot", dot), download("Mermaid", "mmd", mermaid)];
  let drawing: HTMLElement = element("p", "quiet", "The graph is too tangled to lay out here.");
  if (svg !== null) {
    const link = download("SVG", "svg", svg, "image/svg+xml");
    links.unshift(link);
    // As an image, nothing in an SVG can run.
    const image = Object.assign(element("img", ""), { alt: "Who waits for what, as in the findings" });
    image.addEventListener("load", () => {
      image.style.setProperty("--width", `${image.naturalWidth}px`);
    });
    const narrow = Object.assign(element("source", ""), { media: PHONE, srcset: address(narrowSvg ?? svg, "image/svg+xml") });
    drawing = element("picture", "", narrow, image);
    image.src = link.href;
  }
  part("downloads", HTMLSpanElement).replaceChildren(...links);
  part("drawing", HTMLDivElement).replaceChildren(drawing);
  part("picture", HTMLElement).hidden = false;
}
