import type { z } from 'zod';
import { methods, type MethodName } from '../../../protocol/methods';
import { SUPPLIED_PARAMS, TOOLS } from '../../../protocol/methods/tools';

export const VERBS_NOTE =
  "Your sandbox keeps the `genie` command from reaching genie. Its verbs are tools of the MCP server `genie`, written here as you call them in `exec`, such as `text(await tools.mcp__genie__ls({}))`. If you have no `exec` tool, call the tool of that name directly. Your own `send_message`, `list_agents` and `spawn_agent` do not reach genie's agents. Where a text names a command that has no tool, ask to run it outside the sandbox.";

const COMMAND = /`genie ([a-z][^`]*)`/g;
/** A quoted text, a `<placeholder>` or a plain word. */
const WORD = /"[^"]*"|'[^']*'|<[^>]*>\S*|\S+/g;

const tools = new Map<string, MethodName>(Object.entries(TOOLS));

/** Rewrites each `genie …` in backticks as the JavaScript that calls its tool and shows the result. What no tool can do stays a command. */
export function spellVerbs(text: string): string {
  return text.replace(COMMAND, (command, line: string) => {
    const call = toolCall(line.match(WORD) ?? []);
    return call === undefined ? command : `\`${call}\``;
  });
}

function toolCall(words: string[]): string | undefined {
  const length = tools.has(words.slice(0, 2).join('_')) ? 2 : 1;
  const tool = words.slice(0, length).join('_');
  const method = tools.get(tool);
  const input = method && inputOf(words.slice(length), methods[method].params.shape);
  const fields = input?.map(([key, value]) => `${key}: ${value}`).join(', ');
  return input && `text(await tools.mcp__genie__${tool}({${fields ?? ''}}))`;
}

/** A flag fills the parameter of its name; other words fill those that are left, the required ones first. */
function inputOf(words: string[], shape: Record<string, z.ZodType>): [string, string][] | undefined {
  const accepts = (key: string, value: unknown): boolean => shape[key]?.safeParse(value).success ?? false;
  const flags = new Map<string, string>();
  const operands: string[] = [];
  const rest = words.filter((word) => word !== '--json');
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith('-')) {
      operands.push(word);
      continue;
    }
    const key = word.slice(2).replace(/-(\w)/g, (_dash, letter: string) => letter.toUpperCase());
    if (!Object.hasOwn(shape, key)) return undefined;
    flags.set(key, accepts(key, true) ? 'true' : quoted(rest.shift() ?? '…'));
  }
  const free = Object.keys(shape)
    .filter((key) => !SUPPLIED_PARAMS.includes(key) && !flags.has(key) && !accepts(key, true))
    // An operand is a name or a text, so a count or a line number is never meant.
    .filter((key) => !accepts(key, 1) || accepts(key, '1'))
    .sort((one, other) => Number(accepts(one, undefined)) - Number(accepts(other, undefined)));
  if (operands.length > free.length) return undefined;
  const filled = operands.map((word, at): [string, string] => {
    const key = free[at] ?? '';
    return [key, accepts(key, [word]) ? `[${quoted(word)}]` : quoted(word)];
  });
  return [...filled, ...flags];
}

function quoted(word: string): string {
  return JSON.stringify(word.replace(/^(["'])(.*)\1$/s, '$2'));
}
