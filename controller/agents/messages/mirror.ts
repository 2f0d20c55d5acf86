import path from 'node:path';
import { messageOf } from '../../../protocol/errors';
import { USER, type MessageView } from '../../../protocol/messages';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Store } from '../../system/store/store';
import { writeBehind } from '../../system/store/write-behind';
import type { EventBus } from '../../support/event-bus';
import { replaceFileQuickly } from '../../support/files';
import type { Log } from '../../support/log';
import { runtimeFolder } from '../../support/runtime-folder';
import { messageView, type Mailbox } from '../../state/messages/mailbox';

const LATEST = 100;
const MAX_BODY_LENGTH = 10_000;

/** Copies each recipient's latest mail to `.genie/mailbox/<name>.json`, for people who tail it. */
export function mirrorMail(deps: {
  store: Store;
  registry: AgentRegistry;
  mailbox: Mailbox;
  bus: EventBus;
  log: Log;
}): void {
  const { store, registry, mailbox, bus, log } = deps;
  const due = new Map<string, { workspace: string; name: string; messageId: string }>();

  async function write(): Promise<void> {
    for (const [key, { workspace, name, messageId }] of due) {
      due.delete(key);
      const living = registry.named(workspace, name);
      const id = name === USER ? null : (living?.id ?? (await mailbox.find(messageId))?.recipientId);
      const messages = await mailbox.historyOf(id ? { id } : { workspace }, LATEST);
      writeMirror(workspace, name, messages.map(messageView));
    }
  }

  writeBehind(bus, store, {
    note(event) {
      if (event.type !== 'message') return false;
      const { workspace, message } = event;
      due.set(`${message.to} ${workspace}`, { workspace, name: message.to, messageId: message.id });
      return true;
    },
    write,
    onError: (error) => log.error('Could not mirror mail', messageOf(error)),
  });
}

/** A mirror holds only the beginning of a long text. */
export function shortened<T extends { body: string }>(item: T): T {
  const isLong = item.body.length > MAX_BODY_LENGTH;
  return isLong ? { ...item, body: item.body.slice(0, MAX_BODY_LENGTH), truncated: true } : item;
}

function writeMirror(workspace: string, name: string, messages: MessageView[]): void {
  const folder = runtimeFolder(workspace, 'mailbox');
  if (folder)
    replaceFileQuickly(
      path.join(folder, `${name}.json`),
      `${JSON.stringify(messages.map(shortened), null, 2)}\n`,
    );
}
