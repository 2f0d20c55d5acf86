import { ENTRY_ROLES, type Entry } from '../../../protocol/transcripts';
import { asCount, asFields, asText, asTime, type LogFormat } from '../../domain/log-format';

/** The transcript that a bridge writes. Its lines are `LogLine`s. */
export const bridgeLogFormat: LogFormat = {
  recognises: (line) => line.acp === 'entry' || line.acp === 'usage',

  parseLine(line) {
    if (line.acp === 'usage') {
      const usage = asFields(line.usage);
      return {
        entries: [],
        usage: {
          responseId: asText(usage.responseId),
          model: asText(usage.model),
          timestamp: asTime(usage.timestamp),
          inputTokens: asCount(usage.inputTokens),
          outputTokens: asCount(usage.outputTokens),
          cacheReadTokens: asCount(usage.cacheReadTokens),
          cacheWriteTokens: asCount(usage.cacheWriteTokens),
        },
      };
    }
    const entry = asFields(line.entry);
    const role = ENTRY_ROLES.find((known) => known === entry.role);
    if (line.acp !== 'entry' || !role) return null;
    const read: Entry = { ...entry, role, timestamp: asTime(entry.timestamp), text: asText(entry.text) };
    return { entries: [read] };
  },

  // An agent may not have saved a conversation in which its model has yet to speak.
  makesResumable(line) {
    const { role, isError } = asFields(line.entry);
    return role === 'tool_result' || (role === 'assistant' && !isError);
  },
  subagentLogs: () => [],
  relocate: () => null,
};
