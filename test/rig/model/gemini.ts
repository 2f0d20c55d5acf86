import { randomUUID } from 'node:crypto';
import { fingerprint, mcpName } from './names';
import type { Api, Conversation } from './types';

const INJECTED = /^\s*<(session_context|hook_context)>/;

function read(body: any, { url }: { url?: string }): Conversation {
  const partsOf = (role: string): any[] =>
    body.contents.filter((content: any) => content.role === role).flatMap((content: any) => content.parts);
  const said = (role: string): string[] => partsOf(role).flatMap((part) => part.text ?? []);
  const toolNames = (body.tools ?? []).flatMap((group: any) =>
    (group.functionDeclarations ?? []).map((tool: any) => tool.name),
  );
  const userTexts = said('user').filter((text) => !INJECTED.test(text));
  return {
    model: /models\/([^:]+)/.exec(url ?? '')![1],
    session: fingerprint(body.systemInstruction, userTexts[0]),
    system: (body.systemInstruction?.parts ?? []).map((part: any) => part.text).join('\n'),
    userTexts,
    reminders: said('user').filter((text) => INJECTED.test(text)),
    assistantTexts: said('model'),
    toolResults: partsOf('user')
      .flatMap((part) => part.functionResponse ?? [])
      .map(({ id, response }) => ({ id, text: response.output ?? response.error ?? '' })),
    toolNames,
    side: toolNames.length === 0,
  };
}

/** Google's streaming API, as Gemini CLI uses it. */
export const gemini: Api = {
  provider: 'gemini',
  read,
  sideText: () => 'Scripted session',

  stream(_request, send) {
    const chunk = (parts: object[], rest = {}) => ({
      candidates: [{ content: { role: 'model', parts }, ...rest }],
    });
    return {
      text: (text) => send(null, chunk([{ text }])),
      call: ({ name, input }) =>
        send(
          null,
          chunk([{ functionCall: { id: randomUUID(), name: mcpName(name, 'mcp_$1_'), args: input } }]),
        ),
      end({ inputTokens, outputTokens, cacheReadTokens }) {
        const usageMetadata = {
          promptTokenCount: inputTokens + cacheReadTokens,
          cachedContentTokenCount: cacheReadTokens,
          candidatesTokenCount: outputTokens,
          totalTokenCount: inputTokens + cacheReadTokens + outputTokens,
        };
        send(null, { ...chunk([], { finishReason: 'STOP' }), usageMetadata });
      },
    };
  },

  error({ status, message, resetsAt }) {
    const advice = resetsAt ? `. Please retry in ${Math.ceil((+resetsAt - Date.now()) / 1000)}s.` : '';
    return { headers: {}, body: { error: { code: status, message: message + advice } } };
  },
};
