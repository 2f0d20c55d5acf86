import { GenieError } from '../../protocol/errors';
import { MAX_MESSAGE_BYTES } from '../../protocol/limits';
import { visible } from '../../protocol/text';
import type { Message } from '../entities/message';

/** Names that mean something in a mail's prefix or address, so no agent may have them. */
export const RESERVED_SENDERS = ['user', 'genie', 'team'];

export function checkBody(body: string): void {
  if (body.trim() === '')
    throw new GenieError('usage', 'The text is empty. Write what the agent should get.');
  const bytes = Buffer.byteLength(body);
  if (bytes > MAX_MESSAGE_BYTES) {
    throw new GenieError(
      'limit_exceeded',
      `The text has ${bytes} bytes; the limit is 1 MiB. Put it in a file, and send the file's path.`,
    );
  }
}

/** What a receipt is recognised by, in a hook's prompt or in the transcript. */
export function receiptMark(message: Pick<Message, 'id'>): string {
  return `[genie mail ${message.id.slice(-12)} from `;
}

/** The prefix also keeps a body such as `/clear` or `!rm` from being run. */
export function enveloped(message: Pick<Message, 'id' | 'sender' | 'body'>): string {
  return `${receiptMark(message)}${message.sender}] ${visible(message.body)}`;
}

/** A prompt as it was written, whether or not it came as mail. */
export function withoutEnvelope(prompt: string): string {
  return prompt.replace(/^\s*\[genie mail \w+ from [^\]]+\] /, '');
}
