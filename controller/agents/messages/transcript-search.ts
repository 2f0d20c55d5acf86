import type { LogFormat } from '../../domain/log-format';
import { LOG_START, readLog } from '../../domain/log-reader';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import type { PromptFate } from '../../providers/provider';
import { providerOf } from '../../providers/providers';
import { receiptMark } from '../../state/messages/envelope';
import { fileIncludes } from '../../support/files';

export async function fateOf(agent: Agent, message: Message): Promise<PromptFate> {
  if (!agent.transcript || !(await isInTranscript(agent, message))) return 'missing';
  return (await providerOf(agent.provider).fateOfPrompt?.(agent.transcript, receiptMark(message))) ?? 'kept';
}

/** Whether the message reached the conversation. A provider also logs what it has merely queued. */
export async function isInTranscript({ provider, transcript }: Agent, message: Message): Promise<boolean> {
  const { logFormat } = providerOf(provider);
  if (!transcript || !logFormat) return false;
  const mark = receiptMark(message);
  // Passive chat is no prompt, so the log has it among its bookkeeping.
  if (message.mode === 'aside') return fileIncludes(transcript, mark);
  for await (const { entries } of readLog(transcript, withEarlyPrompts(logFormat), LOG_START)) {
    if (entries.some(({ role, text, isNotice }) => role === 'user' && !isNotice && text.includes(mark)))
      return true;
  }
  return false;
}

/**
 * Counts a prompt from the first of its two log lines, because a process that is killed
 * between them still has the prompt once resumed.
 */
function withEarlyPrompts(format: LogFormat): LogFormat {
  return {
    ...format,
    parseLine(line) {
      const text = format.earlyPrompt?.(line);
      return text ? { entries: [{ role: 'user', timestamp: '', text }] } : format.parseLine(line);
    },
  };
}
