import { parseCommandPattern, type CommandPattern } from './command-pattern';

/** A permission rule in Claude Code's syntax, such as `Bash(npm test:*)` or `Edit(src/**)`. */
export type Rule = { text: string } & (
  | { kind: 'tool'; tool: string }
  | { kind: 'command'; pattern: CommandPattern }
  /** With `tool`, it covers the calls of that tool alone. */
  | { kind: 'files'; access: 'Read' | 'Edit'; glob: string; tool?: string }
  /** The subagents, skills or slash commands that a tool starts. */
  | { kind: 'named'; tool: string; names: string[] }
  /** A deny rule for all tools but those that it `keeps`, or else for those that it lists. */
  | { kind: 'toolset'; keeps: boolean; entries: Rule[] }
  | { kind: 'domain'; domain: string }
  /** An entry of `permissions.ask`. It stands among the deny rules, and sends what it covers to a person. */
  | { kind: 'ask'; rule: Rule }
);

const RULE = /^([\w*.-]+)\s*(?:\((.*)\))?$/s;
const ACCESS: Record<string, 'Read' | 'Edit'> = {
  read: 'Read',
  edit: 'Edit',
  write: 'Edit',
  multiedit: 'Edit',
  notebookedit: 'Edit',
};

const SEARCH_TOOLS = ['glob', 'grep', 'ls', 'notebookread'];
const NAMING_TOOLS = ['agent', 'skill', 'slashcommand'];

/** Tools in lower case, with Agent under its present name. */
export function toolKey(name: string): string {
  const tool = name.toLowerCase();
  return tool === 'task' ? 'agent' : tool;
}

/** Splits at the commas and spaces outside parentheses. */
export function splitToolList(list: string): string[] {
  return list.match(/(?:\((?:[^()]|\([^()]*\))*\)|[^\s,])+/g) ?? [];
}

/** The entries of a `permissions.ask`, as they stand in a list of deny rules. */
export function askRules(entries: string[]): string[] {
  return entries.map((entry) => `Ask(${entry})`);
}

/** Null for text that is no rule: ignoring a deny rule silently would allow by accident. */
export function parseRule(text: string): Rule | null {
  const [, name, specifier = '*'] = RULE.exec(text.trim()) ?? [];
  if (name === undefined) return null;
  const tool = toolKey(name);
  const inner = specifier.trim();
  if (tool === 'onlytools' || tool === 'withouttools') {
    const entries = splitToolList(inner).map(parseRule);
    const isList = entries.every((entry) => entry !== null);
    return isList ? { text, kind: 'toolset', keeps: tool === 'onlytools', entries } : null;
  }
  if (tool === 'ask') {
    const rule = parseRule(inner);
    return rule && { text, kind: 'ask', rule };
  }
  if (inner === '*') return { text, kind: 'tool', tool };
  if (inner === '') return null;
  if (tool === 'bash') {
    const pattern = parseCommandPattern(inner);
    return pattern && { text, kind: 'command', pattern };
  }
  const access = Object.hasOwn(ACCESS, tool) ? ACCESS[tool] : undefined;
  if (access) return { text, kind: 'files', access, glob: inner };
  if (SEARCH_TOOLS.includes(tool)) return { text, kind: 'files', access: 'Read', glob: inner, tool };
  if (NAMING_TOOLS.includes(tool)) {
    const names = tool === 'agent' ? inner.split(/\s*,\s*/) : [inner];
    // A parameter, as in `Agent(model:opus)`, taken for a name would make a deny rule match nothing.
    const isParameter =
      tool === 'agent' && /^(model|isolation|run_in_background|subagent_type)\s*:/.test(inner);
    return isParameter || names.includes('') ? null : { text, kind: 'named', tool, names };
  }
  const domain = /^domain:\s*(\S+)$/i.exec(inner)?.[1];
  return tool === 'webfetch' && domain ? { text, kind: 'domain', domain: domain.toLowerCase() } : null;
}
