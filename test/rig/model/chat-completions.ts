import { randomUUID } from 'node:crypto';
import { fingerprint, mcpName } from './names';
import { textsOf } from './openai';
import type { Api, Conversation, Provider } from './types';

/** What Copilot CLI puts around a prompt, and OpenCode beside it. */
const INJECTED = /\s*<(current_datetime|reminder|system[-_]reminder)>[^]*?<\/\1>\s*/g;

const read: Api['read'] = (body, { headers }): Conversation => {
  const from = (role: string): any[] => body.messages.filter((message: any) => message.role === role);
  const said = (role: string): string[] => from(role).flatMap((message) => textsOf(message.content));
  const toolNames = (body.tools ?? []).map((tool: any) => (tool.function ?? tool.custom).name);
  return {
    model: body.model,
    session: String(headers['x-session-id'] ?? fingerprint(said('user')[0])),
    system: said('system').join('\n'),
    userTexts: said('user')
      .map((text) => text.replace(INJECTED, ''))
      .filter(Boolean),
    reminders: said('user').flatMap((text) => text.match(INJECTED) ?? []),
    assistantTexts: said('assistant').filter(Boolean),
    toolResults: from('tool').map((message) => ({
      id: message.tool_call_id,
      text: textsOf(message.content).join('\n'),
    })),
    toolNames,
    side: toolNames.length === 0,
  };
};

/** OpenAI's Chat Completions API, as OpenCode and Copilot CLI use it. */
export function chatCompletions(provider: Provider, mcpPrefix: string): Api {
  return {
    provider,
    read,
    sideText: () => 'Scripted session',

    stream({ model }, send) {
      const head = { id: `chatcmpl-${randomUUID()}`, object: 'chat.completion.chunk', created: 0, model };
      const delta = (fields: object, finish_reason: string | null = null) =>
        send(null, { ...head, choices: [{ index: 0, delta: fields, finish_reason }] });
      let calls = 0;
      delta({ role: 'assistant' });
      return {
        text: (content) => delta({ content }),
        call({ name, input }) {
          const called = { name: mcpName(name, mcpPrefix), arguments: JSON.stringify(input) };
          const id = `call_${randomUUID()}`;
          delta({ tool_calls: [{ index: calls++, id, type: 'function', function: called }] });
        },
        end({ inputTokens, outputTokens, cacheReadTokens }) {
          delta({}, calls > 0 ? 'tool_calls' : 'stop');
          const usage = {
            prompt_tokens: inputTokens + cacheReadTokens,
            prompt_tokens_details: { cached_tokens: cacheReadTokens },
            completion_tokens: outputTokens,
            total_tokens: inputTokens + cacheReadTokens + outputTokens,
          };
          send(null, { ...head, choices: [], usage });
          send(null, '[DONE]');
        },
      };
    },

    error: ({ status, message, resetsAt }) => ({
      headers: { ...(resetsAt && { 'retry-after': String(Math.ceil((+resetsAt - Date.now()) / 1000)) }) },
      body: { error: { type: status >= 500 ? 'server_error' : 'invalid_request_error', message } },
    }),
  };
}
