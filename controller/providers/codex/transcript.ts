import { isFields, type Fields } from '../../../protocol/fields';
import { shellQuote } from '../../../protocol/text';
import type { Entry, ToolCall, ToolResult } from '../../../protocol/transcripts';
import { totalTokens } from '../../../protocol/usage';
import {
  asCount,
  asFields,
  asList,
  asText,
  asTime,
  describeCall,
  textOfBlocks,
  type LogFormat,
  type UsageRecord,
} from '../../domain/log-format';
import { withoutGuard } from '../command-guard';
import { readableError } from './api-error';
import { blockedCallsIn } from './blocked-calls';
import { relocate, subagentLogs } from './transcript-files';

const LINE_TYPES: unknown[] = [
  'session_meta',
  'turn_context',
  'response_item',
  'event_msg',
  'token_usage_record',
];

export const codexLogFormat: LogFormat = {
  maker: 'openai',

  recognises: (line) => LINE_TYPES.includes(line.type) && isFields(line.payload),

  // But for blocked calls, `response_item` lines repeat the events' content, mixed with context that Codex added.
  parseLine(line) {
    switch (line.type) {
      case 'event_msg':
        return { entries: readEvent(asFields(line.payload), asTime(line.timestamp)) };
      case 'response_item': {
        const entries = blockedCallsIn(asFields(line.payload), asTime(line.timestamp));
        return entries.length > 0 ? { entries } : null;
      }
      case 'token_usage_record':
        return { entries: [], usage: readUsage(asFields(line.payload), asTime(line.timestamp)) };
      default:
        return null;
    }
  },

  earlyPrompt(line) {
    const { role, content } = asFields(line.payload);
    return line.type === 'response_item' && role === 'user' ? textOfBlocks(content) : '';
  },

  // Codex can resume from a rollout that has only its first line.
  makesResumable: () => true,
  subagentLogs,
  relocate,
};

function readUsage(payload: Fields, timestamp: string): UsageRecord | undefined {
  const usage = asFields(payload.usage);
  const cacheReadTokens = asCount(usage.cached_input_tokens);
  const cacheWriteTokens = asCount(usage.cache_write_input_tokens);
  const record: UsageRecord = {
    responseId: asText(payload.response_id) || `${asText(payload.turn_id)}@${timestamp}`,
    model: asText(payload.model),
    timestamp,
    inputTokens: Math.max(0, asCount(usage.input_tokens) - cacheReadTokens - cacheWriteTokens),
    outputTokens: asCount(usage.output_tokens),
    cacheReadTokens,
    cacheWriteTokens,
  };
  // A copied conversation has its counts at zero, which must not replace the real ones.
  return totalTokens(record) > 0 ? record : undefined;
}

function readEvent(event: Fields, timestamp: string): Entry[] {
  switch (event.type) {
    case 'item_completed': {
      const turn = asText(event.turn_id);
      return readItem(asFields(event.item), timestamp).map((entry) =>
        entry.role === 'user' && turn ? { ...entry, turn } : entry,
      );
    }
    case 'turn_aborted':
      return [{ role: 'user', timestamp, text: '[Turn interrupted]', isNotice: true }];
    case 'task_complete': {
      const text = readableError(asText(asFields(event.error).message));
      return text === '' ? [] : [{ role: 'assistant', timestamp, text, isError: true }];
    }
    default:
      return [];
  }
}

function readItem(item: Fields, timestamp: string): Entry[] {
  const said = (role: 'user' | 'assistant', text: string): Entry[] =>
    text.trim() === '' ? [] : [{ role, timestamp, text }];
  switch (item.type) {
    case 'UserMessage': {
      // Codex puts images first, but it is a prompt's start that tells who sent it.
      const rank = (block: unknown): number => (asText(asFields(block).text) === '' ? 1 : 0);
      const { content } = item;
      return said(
        'user',
        textOfBlocks(
          Array.isArray(content) ? content.toSorted((one, other) => rank(one) - rank(other)) : content,
        ),
      );
    }
    case 'AgentMessage':
      return said('assistant', textOfBlocks(item.content));
    case 'Plan':
      return said('assistant', asText(item.text));
    case 'ContextCompaction':
      return [{ role: 'user', timestamp, text: '[Conversation compacted]', isNotice: true }];
    default: {
      const use = readToolUse(item);
      return use ? callAndResult(item, use, timestamp) : [];
    }
  }
}

interface ToolUse {
  call: Omit<ToolCall, 'id'>;
  text?: string;
  output: string;
  result?: Omit<ToolResult, 'callId'>;
}

/** The names are those that Codex gives its hooks. */
function readToolUse(item: Fields): ToolUse | null {
  switch (item.type) {
    case 'CommandExecution': {
      const command = commandLine(asList(item.command).map(asText));
      const exitCode = Number(item.exit_code ?? NaN);
      return {
        call: { name: 'Bash', input: { command }, command },
        output: asText(item.aggregated_output),
        result: Number.isNaN(exitCode) ? {} : { exitCode },
      };
    }
    case 'FileChange': {
      const changes = asFields(item.changes);
      const files = Object.entries(changes)
        .flatMap(([file, change]) => [file, asText(asFields(change).move_path)])
        .filter((file) => file !== '');
      return {
        call: { name: 'apply_patch', input: { changes }, files },
        text: `apply_patch: ${files.join(', ')}`,
        output: asText(item.stdout) + asText(item.stderr),
      };
    }
    case 'McpToolCall':
      return {
        call: { name: `mcp__${asText(item.server)}__${asText(item.tool)}`, input: item.arguments ?? {} },
        output: asText(asFields(item.error).message) || textOfBlocks(asFields(item.result).content),
      };
    case 'CollabAgentToolCall':
      return {
        call: { name: asText(item.tool), input: item.prompt ? { prompt: item.prompt } : {} },
        output: JSON.stringify(asFields(item.agents_states)),
      };
    case 'WebSearch':
      return { call: { name: 'web_search', input: { query: asText(item.query) } }, output: '' };
    default:
      return null;
  }
}

/** Codex logs a tool once, when it has ended. */
function callAndResult(item: Fields, use: ToolUse, timestamp: string): Entry[] {
  const id = asText(item.id);
  const text = use.text ?? describeCall(use.call.name, use.call.input);
  const result: Entry = {
    role: 'tool_result',
    timestamp,
    text: use.output,
    toolResult: { callId: id, ...use.result },
  };
  if (item.status === 'failed' || item.status === 'declined') result.isError = true;
  return [{ role: 'tool_call', timestamp, text, toolCall: { id, ...use.call } }, result];
}

/** Without the `bash -lc` that Codex wraps it in. */
function commandLine(words: string[]): string {
  const [, flag, script] = words;
  const isWrapped = words.length === 3 && (flag === '-lc' || flag === '-c');
  return isWrapped && script !== undefined ? withoutGuard(script) : words.map(shellQuote).join(' ');
}
