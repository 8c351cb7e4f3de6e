// Writes the manual as pages beside the playground, and the notices of the libraries that its script holds.

import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";

const root = join(import.meta.dirname, "..");
const site = join(root, "dist", "web");
const docs = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...docs.map((name) => join("docs", name))];

const marked = new Marked(gfmHeadingId(), {
  renderer: {
    link({ href, tokens }) {
      const text = this.parser.parseInline(tokens);
      // The source files that the manual names are not copied.
      return /^https:|^#|\.md(#|$)/.test(href) ? `<a href="${encodeURI(href.replace(/\.md(#|$)/, ".html$1"))}">${text}</a>` : text;
    },
  },
});

for (const page of pages) {
  const path = join(site, "manual", page.replace(/\.md$/, ".html"));
  const up = relative(dirname(path), site);
  const body = marked.parse(readFileSync(join(root, page), "utf8"), { async: false });
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>waitknot</title><link rel="stylesheet" href="${up}/style.css">
<body class="manual"><nav><a href="${up}/">Playground</a> <a href="${up}/manual/README.html">Documentation</a></nav>${body}`,
  );
}
cpSync(join(root, "docs", "pictures"), join(site, "manual", "docs", "pictures"), { recursive: true });

const modules = join(import.meta.dirname, "node_modules");
const bundled = readFileSync(join(site, "page.js"), "utf8").matchAll(/^\/\/ node_modules\/((?:@[^/]+\/)?[^/]+)/gm);
const notices = [...new Set([...bundled].map(([, name]) => name ?? ""))].map(
  (name) => `${name}\n\n${readFileSync(join(modules, name, "LICENSE"), "utf8")}`,
);
writeFileSync(join(site, "NOTICES.txt"), notices.join("\n\n"));
