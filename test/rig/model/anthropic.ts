import { randomUUID } from 'node:crypto';
import type { Api, Conversation } from './types';

const REMINDER = /<system-reminder>[\s\S]*?<\/system-reminder>\n?/g;
const INJECTED = /^(\[Request interrupted by user|\[Image: source: |<local-command-|<command-name>)/;
/** How Claude Code wraps a message that was typed during a turn, or came through its inbox socket. */
const WRAPPED =
  /^(The user sent a new message while you were working:\n|Another Claude session sent a message[^\n]*:\n)([\s\S]*?)(\n\n(?:This is how Claude Code surfaces|This came from another Claude session)[^\n]*)/gm;

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function blocksOf(content: any): any[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

function textsOf(content: any): string[] {
  return blocksOf(content).flatMap((block) => (block.type === 'text' ? [block.text] : []));
}

function read(body: any): Conversation {
  const conversation: Conversation = {
    model: body.model,
    session: /session_id":"([^"]+)/.exec(body.metadata?.user_id ?? '')?.[1] ?? '',
    system: textsOf(body.system).join('\n'),
    userTexts: [],
    reminders: [],
    assistantTexts: [],
    toolResults: [],
    toolNames: (body.tools ?? []).map((tool: any) => tool.name),
    side: !body.tools?.length,
  };
  const remind = (text: string) => {
    conversation.reminders.push(text);
    return '';
  };
  for (const { role, content } of body.messages) {
    const blocks = blocksOf(content);
    blocks.forEach((block, index) => {
      if (block.type === 'tool_result') {
        const text = textsOf(block.content).join('\n').replace(REMINDER, remind);
        conversation.toolResults.push({ id: block.tool_use_id, text });
      }
      if (block.type !== 'text') return;
      const wrapped = [...block.text.matchAll(WRAPPED)];
      if (role === 'assistant') conversation.assistantTexts.push(block.text);
      else if (wrapped.length > 0) {
        conversation.userTexts.push(...wrapped.map((match) => match[2]));
        remind(block.text.replace(WRAPPED, '$1$3'));
      } else if (role === 'system' || INJECTED.test(block.text)) remind(block.text);
      else {
        // Claude Code merges prompts that got no reply into one message, adding a line break to each.
        const own = blocks[index + 1]?.type === 'text' ? block.text.replace(/\n$/, '') : block.text;
        const text = own.replace(REMINDER, remind);
        if (text.trim()) conversation.userTexts.push(text);
      }
    });
  }
  return conversation;
}

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** Anthropic's Messages API, as Claude Code uses it. */
export const anthropic: Api = {
  provider: 'claude',
  read,
  sideText: () => JSON.stringify({ title: 'Scripted session' }),

  stream({ model }, send) {
    let index = 0;
    let stopReason = 'end_turn';
    const block = (start: object, delta: object) => {
      send('content_block_start', { index, content_block: start });
      send('content_block_delta', { index, delta });
      send('content_block_stop', { index: index++ });
    };
    const usage = { input_tokens: 0, output_tokens: 0 };
    send('message_start', {
      message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
    });
    return {
      text: (text) => block({ type: 'text', text: '' }, { type: 'text_delta', text }),
      call({ name, input }) {
        stopReason = 'tool_use';
        block(
          { type: 'tool_use', id: newId('toolu'), name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        );
      },
      end(usage) {
        send('message_delta', {
          delta: { stop_reason: stopReason, stop_sequence: null },
          usage: {
            input_tokens: usage.inputTokens,
            output_tokens: usage.outputTokens,
            cache_read_input_tokens: usage.cacheReadTokens,
            cache_creation_input_tokens: usage.cacheWriteTokens,
          },
        });
        send('message_stop', {});
      },
    };
  },

  error: ({ status, message, resetsAt }) => ({
    headers: {
      ...(resetsAt && {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAt.getTime() / 1000)),
        'x-should-retry': 'false',
      }),
    },
    body: { type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } },
  }),
};
