import { randomUUID } from 'node:crypto';
import type { Api, Conversation } from './types';

const INJECTED =
  /^\s*(# AGENTS\.md instructions|<(environment_context|user_instructions|turn_aborted|skill|subagent_notification)>)/;

/** What Codex puts before the output of `exec`. */
const SCRIPT_HEADER = /^Script completed\n.*\nOutput:\n+/;

export function textsOf(content: any): string[] {
  return typeof content === 'string' ? [content] : (content ?? []).flatMap((part: any) => part.text ?? []);
}

function namesOf(tool: any): string[] {
  if (tool.type !== 'namespace') return [tool.name ?? tool.type];
  return tool.tools.map((inner: any) => `${tool.name}__${inner.name}`);
}

/** In code mode, the tools come as an item of the input. */
function toolsOf(body: any): any[] {
  return body.tools ?? body.input.findLast((item: any) => item.type === 'additional_tools')?.tools ?? [];
}

/** Codex groups some tools in namespaces. A script may name one with its namespace or without. */
function address(body: any, name: string): { name: string; namespace?: string } | undefined {
  for (const group of toolsOf(body)) {
    const found = group.tools?.find((inner: any) =>
      [inner.name, `${group.name}__${inner.name}`].includes(name),
    );
    if (found) return { namespace: group.name, name: found.name };
  }
  return undefined;
}

/** A call as a model in code mode makes it: JavaScript that waits for the tool, and prints what it returns. */
function asScript(name: string, input: unknown): string {
  return `// @exec: {"yield_time_ms": 600000}
const result = await tools.${name}(${JSON.stringify(input)});
text(result.content?.map((part) => part.text).join('\\n') ?? result.output ?? result);`;
}

function callItem(body: any, name: string, input: unknown): object {
  const direct = address(body, name);
  if (!direct && address(body, 'exec')) return callItem(body, 'exec', asScript(name, input));
  const payload =
    typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) };
  return { ...payload, ...(direct ?? { name }), call_id: newId('call') };
}

/** What a subagent was asked to do. The real service would have encrypted it. */
function tasksIn(items: any[]): string[] {
  return items
    .filter((item) => item.type === 'agent_message')
    .flatMap((item) => item.content.flatMap((part: any) => part.encrypted_content ?? []));
}

function read(body: any): Conversation {
  const items: any[] = body.input;
  const said = (...roles: string[]) =>
    items.filter((item) => roles.includes(item.role)).flatMap((item) => textsOf(item.content));
  return {
    model: body.model,
    session: body.client_metadata?.thread_id ?? '',
    system: [...textsOf(body.instructions), ...said('system', 'developer')].join('\n'),
    userTexts: [...tasksIn(items), ...said('user').filter((text) => !INJECTED.test(text))],
    reminders: said('user').filter((text) => INJECTED.test(text)),
    assistantTexts: said('assistant'),
    toolResults: items
      .filter((item) => item.type?.endsWith('_call_output'))
      .map((item) => ({
        id: item.call_id,
        text: textsOf(item.output).join('\n').replace(SCRIPT_HEADER, ''),
      })),
    toolNames: toolsOf(body).flatMap(namesOf),
    // Tests script the verdicts of Codex's reviewer.
    side: Boolean(body.text?.format?.schema) && body.client_metadata?.['x-openai-subagent'] !== 'guardian',
  };
}

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** OpenAI's Responses API, as Codex uses it. */
export const openai: Api = {
  provider: 'codex',
  read,
  sideText(body) {
    const fields = Object.keys(body.text.format.schema.properties ?? {});
    return JSON.stringify(Object.fromEntries(fields.map((field) => [field, 'Scripted session'])));
  },

  stream({ body }, send) {
    const id = newId('resp');
    let index = 0;
    send('response.created', { response: { id } });
    return {
      text(text) {
        const item = { type: 'message', id: newId('msg'), role: 'assistant', content: [] };
        send('response.output_item.added', { output_index: index, item });
        send('response.output_text.delta', { output_index: index, item_id: item.id, delta: text });
        const content = [{ type: 'output_text', text }];
        send('response.output_item.done', { output_index: index++, item: { ...item, content } });
      },
      call({ name, input }) {
        const item = callItem(body, name, input);
        send('response.output_item.done', { output_index: index++, item });
      },
      end({ inputTokens, outputTokens, cacheReadTokens }) {
        const usage = {
          input_tokens: inputTokens + cacheReadTokens,
          input_tokens_details: { cached_tokens: cacheReadTokens },
          output_tokens: outputTokens,
          output_tokens_details: { reasoning_tokens: 0 },
          total_tokens: inputTokens + cacheReadTokens + outputTokens,
        };
        send('response.completed', { response: { id, usage } });
      },
    };
  },

  error: ({ status, message, resetsAt }) => ({
    headers: {},
    body: {
      error: resetsAt
        ? { type: 'usage_limit_reached', message, resets_at: Math.ceil(resetsAt.getTime() / 1000) }
        : { type: status >= 500 ? 'server_error' : 'invalid_request_error', message },
    },
  }),
};
