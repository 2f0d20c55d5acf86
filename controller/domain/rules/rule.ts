import { parseCommandPattern, type CommandPattern } from './command-pattern';

/** A permission rule in Claude Code's syntax, such as `Bash(npm test:*)` or `Edit(src/**)`. */
export type Rule = { text: string } & (
  | { kind: 'tool'; tool: string }
  | { kind: 'command'; pattern: CommandPattern }
  | { kind: 'files'; access: 'Read' | 'Edit'; glob: string }
  | { kind: 'domain'; domain: string }
);

const RULE = /^([\w*.-]+)\s*(?:\((.*)\))?$/s;
const ACCESS: Record<string, 'Read' | 'Edit'> = {
  read: 'Read',
  edit: 'Edit',
  write: 'Edit',
  multiedit: 'Edit',
  notebookedit: 'Edit',
};

/** Null for text that is no rule: ignoring a deny rule silently would allow by accident. */
export function parseRule(text: string): Rule | null {
  const [, name, specifier = '*'] = RULE.exec(text.trim()) ?? [];
  if (name === undefined) return null;
  const tool = name.toLowerCase();
  const inner = specifier.trim();
  if (inner === '*') return { text, kind: 'tool', tool };
  if (inner === '') return null;
  if (tool === 'bash') {
    const pattern = parseCommandPattern(inner);
    return pattern && { text, kind: 'command', pattern };
  }
  const access = Object.hasOwn(ACCESS, tool) ? ACCESS[tool] : undefined;
  if (access) return { text, kind: 'files', access, glob: inner };
  const domain = /^domain:\s*(\S+)$/i.exec(inner)?.[1];
  return tool === 'webfetch' && domain ? { text, kind: 'domain', domain: domain.toLowerCase() } : null;
}
