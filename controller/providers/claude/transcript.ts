import { existsSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { isFields, type Fields } from '../../../protocol/fields';
import type { Entry, ToolCall, ToolResult } from '../../../protocol/transcripts';
import { totalTokens } from '../../../protocol/usage';
import { namesIn } from '../../support/folders';
import {
  asCount,
  asFields,
  asList,
  asText,
  asTime,
  describeCall,
  textOfBlocks,
  type CostReport,
  type LineContent,
  type LogFormat,
  type UsageRecord,
} from '../../domain/log-format';

/** Any other line is bookkeeping, and a log begins with several of those. */
const CONVERSATION_TYPES = ['user', 'assistant', 'attachment', 'system'];
const EDIT_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
const COMMAND_OUTPUT = /^<((?:local-command|bash)-std(?:out|err))>/;
const WHOLE_PASTE = /^\s*<pasted_content (id="[^"]*")>\n([^]*)\n<\/pasted_content \1>\s*(?=$|\[Image #)/;
/** What a resume puts in the model's mouth after an interrupted turn. */
const FILLER = 'No response requested.';
const PEER_MAIL =
  /^Another Claude session sent a message[^\n]*\n(\[genie mail [^]*)\n\nThis came from another Claude session[^\n]*$/;
const HOUSEKEEPING = ['/clear', '/compact', '/exit'];

export const claudeLogFormat: LogFormat = {
  maker: 'anthropic',

  recognises: (line) =>
    (typeof line.type === 'string' && typeof line.sessionId === 'string') ||
    ((line.type === 'user' || line.type === 'assistant') && isFields(line.message)),

  parseLine(line) {
    switch (line.type) {
      case 'assistant':
        return readAssistant(line);
      case 'user':
        return { entries: readUser(line) };
      case 'attachment':
        return readQueuedPrompt(line);
      case 'cost-state':
        return { entries: [], costs: readCosts(line) };
      default:
        return null;
    }
  },

  makesResumable: (line) => CONVERSATION_TYPES.includes(asText(line.type)),

  subagentLogs(file) {
    const folder = path.join(path.dirname(file), path.basename(file, '.jsonl'), 'subagents');
    return namesIn(folder, { recursive: true })
      .filter((name) => /^agent-.*\.jsonl$/.test(path.basename(name)))
      .map((name) => path.join(folder, name));
  },

  // A log is filed under its working folder, and moves when that changes.
  relocate(file) {
    const projects = path.dirname(path.dirname(file));
    const candidates = namesIn(projects).map((project) => path.join(projects, project, path.basename(file)));
    return candidates.find((candidate) => candidate !== file && existsSync(candidate)) ?? null;
  },
};

function readAssistant(line: Fields): LineContent {
  const message = asFields(line.message);
  const timestamp = asTime(line.timestamp);
  const entries: Entry[] = [];
  const isSynthetic = message.model === '<synthetic>';
  const blocks = typeof message.content === 'string' ? [{ text: message.content }] : asList(message.content);
  for (const block of blocks.map(asFields)) {
    const text = asText(block.text);
    if (block.type === 'tool_use') {
      const toolCall = readToolCall(block);
      entries.push({
        role: 'tool_call',
        timestamp,
        text: describeCall(toolCall.name, block.input),
        toolCall,
      });
    } else if (text.trim() !== '' && !(isSynthetic && text === FILLER)) {
      const entry: Entry = { role: 'assistant', timestamp, text };
      if (line.isApiErrorMessage === true) entry.isError = true;
      else if (isSynthetic) entry.isNotice = true;
      entries.push(entry);
    }
  }
  return { entries, usage: readUsage(message, timestamp) };
}

function readToolCall(block: Fields): ToolCall {
  const call: ToolCall = { id: asText(block.id), name: asText(block.name), input: block.input ?? {} };
  const input = asFields(block.input);
  const file = asText(input.file_path) || asText(input.notebook_path);
  if (call.name === 'Bash') call.command = asText(input.command);
  if (EDIT_TOOLS.includes(call.name) && file !== '') call.files = [file];
  return call;
}

function readUsage(message: Fields, timestamp: string): UsageRecord | undefined {
  const usage = asFields(message.usage);
  const record: UsageRecord = {
    responseId: asText(message.id),
    model: asText(message.model),
    timestamp,
    inputTokens: asCount(usage.input_tokens),
    outputTokens: asCount(usage.output_tokens),
    cacheReadTokens: asCount(usage.cache_read_input_tokens),
    cacheWriteTokens: asCount(usage.cache_creation_input_tokens),
  };
  const forAnHour = asCount(asFields(usage.cache_creation).ephemeral_1h_input_tokens);
  if (forAnHour > 0) record.hourCacheWriteTokens = Math.min(forAnHour, record.cacheWriteTokens);
  // A fork copies earlier responses with their counts set to zero, which must not replace the real ones.
  return record.responseId !== '' && totalTokens(record) > 0 ? record : undefined;
}

/** Written at exit. A resume or a fork goes on counting from it, under the same `startTime`. */
function readCosts(line: Fields): CostReport[] {
  // Claude Code guesses for a model that it does not know, and does not say which one that was.
  if (line.hasUnknownModelCost === true) return [];
  const count = asCount(line.startTime) || asText(line.sessionId);
  return Object.entries(asFields(line.modelUsage)).flatMap(([model, fields]) => {
    const usage = asFields(fields);
    const report: CostReport = {
      reportId: `${count} ${model}`,
      model,
      inputTokens: asCount(usage.inputTokens),
      outputTokens: asCount(usage.outputTokens),
      cacheReadTokens: asCount(usage.cacheReadInputTokens),
      cacheWriteTokens: asCount(usage.cacheCreationInputTokens),
      costUsd: typeof usage.costUSD === 'number' ? usage.costUSD : 0,
    };
    return report.costUsd > 0 && Number.isFinite(report.costUsd) && totalTokens(report) > 0 ? [report] : [];
  });
}

function readUser(line: Fields): Entry[] {
  const { content } = asFields(line.message);
  const timestamp = asTime(line.timestamp);
  const entries = asList(content)
    .map(asFields)
    .filter((block) => block.type === 'tool_result')
    .map((block) => readToolResult(block, asFields(line.toolUseResult), timestamp));
  // Meta lines are context that the provider added, but for mail from another session.
  if (line.isMeta === true && asFields(line.origin).kind !== 'peer') return entries;
  const text = textOfBlocks(content);
  const turn = asText(line.promptId);
  if (text !== '')
    entries.push({ ...prompt(text, timestamp, line.isCompactSummary === true), ...(turn && { turn }) });
  return entries;
}

function readToolResult(block: Fields, details: Fields, timestamp: string): Entry {
  const text = textOfBlocks(block.content);
  const toolResult: ToolResult = { callId: asText(block.tool_use_id) };
  if (block.is_error === true) {
    const exitCode = /^Exit code (\d+)/.exec(text)?.[1];
    if (exitCode) toolResult.exitCode = Number(exitCode);
    return { role: 'tool_result', timestamp, text, toolResult, isError: true };
  }
  if (asText(details.backgroundTaskId) !== '') toolResult.inBackground = true;
  return { role: 'tool_result', timestamp, text, toolResult };
}

/** What is sent in the middle of a turn is logged only as an attachment. */
function readQueuedPrompt(line: Fields): LineContent | null {
  const attachment = asFields(line.attachment);
  const text = attachment.type === 'queued_command' ? textOfBlocks(attachment.prompt) : '';
  return text === '' ? null : { entries: [prompt(text, asTime(line.timestamp), false)] };
}

function prompt(text: string, timestamp: string, isSummary: boolean): Entry {
  const notice = (words: string): Entry => ({ role: 'user', timestamp, text: words, isNotice: true });
  const inside = (tag: string): string => text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0] ?? '';
  if (isSummary) return notice(`[Conversation compacted] ${text}`);
  if (text.startsWith('[Request interrupted by user')) return notice(text);
  if (text.startsWith('<task-notification>')) {
    return notice(`[${inside('summary') || 'A background task ended'}] ${inside('result')}`.trimEnd());
  }
  const outputTag = COMMAND_OUTPUT.exec(text)?.[1];
  if (outputTag) return notice(`[Output] ${stripVTControlCharacters(inside(outputTag))}`.trimEnd());

  const command = text.startsWith('<command-') ? inside('command-name') : '';
  const typed = command === '' ? unwrapped(text) : `${command} ${inside('command-args')}`.trimEnd();
  return HOUSEKEEPING.includes(command) ? notice(typed) : { role: 'user', timestamp, text: typed };
}

/** Without what Claude Code puts around a long paste, and around mail that came through its inbox socket. */
function unwrapped(text: string): string {
  return WHOLE_PASTE.exec(text)?.[2]?.trimEnd() ?? PEER_MAIL.exec(text)?.[1] ?? text;
}
