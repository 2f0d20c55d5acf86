import path from 'node:path';
import { forEachChild, parse, type Command, type ParsedScript, type SyntaxNode } from 'unbash';

/** The parser's time grows steeply with nesting, and it runs on the controller's thread. */
const MAX_SUBSTITUTIONS = 500;

/** The script's tree, or why it has none. */
export function parseScript(source: string): ParsedScript | string {
  if (source.split('$(').length > MAX_SUBSTITUTIONS) return 'too many substitutions';
  try {
    const script = parse(source);
    for (const node of nodesOf(script)) {
      if (node.type === 'Script' && node.errors?.[0]) return node.errors[0].message;
      // Bash would read the remaining commands as the here-document's text, and the check would pass.
      if (node.type === 'HereDoc' && !node.closing) return 'a here-document has no end';
    }
    return script;
  } catch {
    return 'it cannot be parsed';
  }
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

/** The node and everything below it. */
export function nodesOf(node: SyntaxNode): SyntaxNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}

export function commandsOf(node: SyntaxNode): Command[] {
  return nodesOf(node).filter((inner) => inner.type === 'Command');
}

export interface Call {
  /** The program's name without its folder. Empty if the command has none. */
  program: string;
  /** The program as written, and its arguments. Expansions are left as they are. */
  words: string[];
}

const WRAPPER =
  /^(env|cross-env|dotenv|command|builtin|exec|time|g?timeout|nice|nohup|setsid|g?stdbuf|unbuffer|xargs|xvfb-run|busybox|npx|bunx|uvx|c8|nyc)$/;
const TWO_WORD_WRAPPER = /^((uv|poetry|pipenv|pdm|hatch|rye) run|(bundle|npm|pnpm|yarn) (exec|dlx))$/;
/** An option, or what looks like the value of one. */
const WRAPPER_ARGUMENT = /^(-|\w+=|[\d.]+[smhd]?$|[A-Z_]+$|\{\}$)/;

/** What a command runs, behind wrappers such as `env` and `timeout`. */
export function callOf({ name, args }: Command): Call {
  let words = name ? [name, ...args].map((word) => (word.type === 'Word' ? word.value : word.text)) : [];
  for (;;) {
    const program = path.posix.basename(words[0] ?? '');
    const length = TWO_WORD_WRAPPER.test(`${program} ${words[1] ?? ''}`) ? 2 : Number(WRAPPER.test(program));
    const start = words.findIndex((word, index) => index >= length && !WRAPPER_ARGUMENT.test(word));
    if (length === 0 || start < 0) return { program, words };
    words = words.slice(start);
  }
}

/** Where in its words a call has the script that `sh -c` or `eval` runs; -1 if it has none. */
export function inlineScriptAt({ program, words }: Call): number {
  if (program === 'eval') return words.length === 2 ? 1 : -1;
  if (!/^(ba|da|z)?sh$/.test(program)) return -1;
  const flag = words.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
  const hasOnlyOptions = words.slice(1, flag).every((word) => /^([-+].*|pipefail|errexit)$/.test(word));
  return flag > 0 && hasOnlyOptions && flag + 1 < words.length ? flag + 1 : -1;
}
