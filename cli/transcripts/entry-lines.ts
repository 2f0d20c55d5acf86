import type { AgentView } from '../../protocol/agents';
import { referenceTo } from '../../protocol/hosts';
import type { Entry, EntryRole } from '../../protocol/transcripts';
import { formatCount } from '../../protocol/usage';
import type { Color, Line } from '../output';

interface Look {
  label: string;
  color: Color;
  maxLines: number;
  maxLength: number;
}

const MESSAGE = { maxLines: 200, maxLength: 20_000 };
const BRIEF = { maxLines: 4, maxLength: 400 };
const LOOKS: Record<EntryRole, Look> = {
  user: { label: 'user:', color: 'cyan', ...MESSAGE },
  assistant: { label: 'assistant:', color: 'green', ...MESSAGE },
  tool_call: { label: 'tool:', color: 'yellow', ...BRIEF },
  tool_result: { label: 'tool:', color: 'dim', ...BRIEF },
};

/** `engineer %42` */
export function labelOf(agent: AgentView): string {
  const name = referenceTo(agent);
  return agent.pane === null ? name : `${name} ${agent.pane}`;
}

/** Further lines are indented, so that no text can pass for an entry of its own. */
export function entryLines(entry: Entry, isFull: boolean): Line[] {
  const { label, color, ...limits } = LOOKS[entry.role];
  const text = (isFull ? withInput(entry) : entry.text).trimEnd();
  const { maxLines, maxLength } = entry.isNotice ? BRIEF : limits;
  const shown = isFull ? text : text.slice(0, maxLength).split('\n', maxLines).join('\n');
  const left = text.length - shown.length;
  const body = `${markOf(entry)}${shown}`.replaceAll('\n', '\n  ');
  const line: Line = [{ text: label, color: entry.isError ? 'red' : color }, ` ${body}`.trimEnd()];
  if (entry.isRewound) line.unshift({ text: '[rewound] ', color: 'dim' });
  if (left > 0) line.push({ text: ` … (${formatCount(left)} more characters)`, color: 'dim' });
  return [line];
}

function markOf({ role, text, isError, toolResult }: Entry): string {
  if (role !== 'tool_result') return isError ? '[error] ' : '';
  if (!isError) return text.trim() === '' ? '→ (no output)' : '→ ';
  return toolResult?.exitCode === undefined ? '→ [failed] ' : `→ [exit ${toolResult.exitCode}] `;
}

/** A call's text names only its main argument. */
function withInput({ text, toolCall }: Entry): string {
  if (!toolCall || toolCall.command !== undefined) return text;
  const input = JSON.stringify(toolCall.input);
  return input === '{}' || text.endsWith(input) ? text : `${text}\n${input}`;
}
