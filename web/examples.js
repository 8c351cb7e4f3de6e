// Prints the page's examples as JSON, each with the files of its folder under examples/.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const EXAMPLES = [
  {
    title: "Cilium and CoreDNS",
    story: "Hubble Relay needs DNS, which comes after Cilium",
    folder: "relay/broken",
    path: "releases.yaml",
  },
  {
    title: "A chart's lookup",
    story: "It reads a PVC that its own hook creates",
    folder: "lookup",
    path: "templates/network.yaml",
  },
  {
    title: "A webhook race",
    story: "It refuses Services before its backend is up",
    folder: "webhook",
    path: "releases.yaml",
  },
  {
    title: "The wrong domain",
    story: "A Job polls cluster.local in a cluster with another",
    folder: "domain",
    path: "search.yaml",
  },
  {
    title: "Terraform's order",
    story: "A worker follows the coordinator that needs it",
    folder: "workers",
    path: "main.tf",
  },
];

/**
 * @param {string} folder
 * @returns {Record<string, string>}
 */
function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

const root = join(import.meta.dirname, "..", "examples");
console.log(JSON.stringify(EXAMPLES.map(({ folder, ...rest }) => ({ ...rest, files: filesIn(join(root, folder)) }))));
