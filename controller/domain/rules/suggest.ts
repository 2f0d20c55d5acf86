import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { ToolUse } from '../tool-use';
import { readShell } from './shell';

/** The narrowest rules that would allow this call again; none where no rule can. */
export function suggestRules({ tool, input, command, files }: ToolUse, root: string): string[] {
  if (command !== undefined) {
    const { commands, isPlain } = readShell(command);
    if (!isPlain || commands.some((words) => words.includes(null))) return [];
    return [
      ...new Set(commands.map((words) => `Bash(${words.map((word) => shellQuote(word ?? '')).join(' ')})`)),
    ];
  }
  if (files) return files.paths.map((file) => `${files.access}(${globFor(file, root)})`);
  const host =
    tool === 'WebFetch' && typeof input.url === 'string' ? URL.parse(input.url)?.hostname : undefined;
  return [host ? `WebFetch(domain:${host})` : tool];
}

function globFor(file: string, root: string): string {
  const relative = path.relative(root, file);
  const literal = relative.startsWith('../') ? `/${file}` : `./${relative}`;
  return literal.replace(/[*?[\]{}()!+@|\\]/g, '\\$&');
}
