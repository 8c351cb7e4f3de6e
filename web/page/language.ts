const COMMENTS = /^\s*(?:#.*|\/\/.*|\/\*[^]*?\*\/)/;
/** A block's type and labels. A YAML key would have a colon. */
const BLOCK = /^[a-z_]+(?:[ \t]+(?:"[^"\n]*"|[\w-]+))*[ \t]*\{/;

/** What to call a file for it to be read as what it is. Nothing, while the text does not show that. */
export function nameFor(text: string): string | undefined {
  let rest = text;
  while (COMMENTS.test(rest)) rest = rest.replace(COMMENTS, "");
  rest = rest.trimStart();
  if (BLOCK.test(rest)) return "main.tf";
  if (rest.startsWith("{") && rest.includes('"format_version"')) return "plan.json";
  return /^(?:---|[{[]|- |[^\s:]+:)/.test(rest) ? "input.yaml" : undefined;
}

export function endingOf(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1).toLowerCase();
}
