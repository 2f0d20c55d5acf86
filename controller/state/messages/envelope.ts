import type { ProviderName } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { MAX_MESSAGE_BYTES } from '../../../protocol/limits';
import { TEAM, USER } from '../../../protocol/messages';
import { visible } from '../../../protocol/text';
import type { Message } from '../../entities/message';
import { providerOf } from '../../providers/providers';

/** Names that mean something in a mail's prefix or address, so no agent may have them. */
export const RESERVED_SENDERS = [USER, 'genie', TEAM];

/** In a body, this would pass for the start of someone else's mail. */
const FORGED_PREFIX = /\[\s*(genie\s+mail)/gi;

/** Room for the prefix and the padding. */
const ENVELOPE_LENGTH = 128;

export function checkBody(body: string, provider?: ProviderName): void {
  if (body.trim() === '')
    throw new GenieError('usage', 'The text is empty. Write what the agent should get.');
  const bytes = Buffer.byteLength(body);
  if (bytes > MAX_MESSAGE_BYTES) {
    throw new GenieError(
      'limit_exceeded',
      `The text has ${bytes} bytes; the limit is 1 MiB. Put it in a file, and send the file's path.`,
    );
  }
  if (!provider) return;
  const { label, maxPromptLength = Infinity } = providerOf(provider);
  // Control characters grow when they are made visible.
  const { length } = visible(body);
  if (length > maxPromptLength - ENVELOPE_LENGTH) {
    throw new GenieError(
      'limit_exceeded',
      `The text has ${length} characters; ${label} takes ${maxPromptLength - ENVELOPE_LENGTH} at most. Put it in a file, and send the file's path.`,
    );
  }
}

/** What a receipt is recognised by, in a hook's prompt or in the transcript. */
export function receiptMark(message: Pick<Message, 'id'>): string {
  return `[genie mail ${message.id.slice(-12)} from `;
}

export function isChat({ mode }: Pick<Message, 'mode'>): boolean {
  return mode === 'chat' || mode === 'aside';
}

/** The prefix also keeps a body such as `/clear` or `!rm` from being run. */
export function enveloped(message: Pick<Message, 'id' | 'sender' | 'body' | 'mode'>): string {
  const audience = isChat(message) ? ` to ${TEAM}` : '';
  return `${receiptMark(message)}${message.sender}${audience}] ${visible(message.body).replace(FORGED_PREFIX, '[quoted $1')}`;
}
