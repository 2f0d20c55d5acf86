import path from 'node:path';
import { messageOf } from '../../protocol/errors';
import { USER, type MessageView } from '../../protocol/messages';
import type { AgentRegistry } from '../agents/registry';
import type { Store } from '../store/store';
import type { EventBus } from '../support/event-bus';
import { replaceFileQuickly } from '../support/files';
import type { Log } from '../support/log';
import { runtimeFolder } from '../support/runtime-folder';
import { messageView, type Mailbox } from './mailbox';

/** A message changes state several times within this; the file is written once, and not in its way. */
const GATHER_MS = 500;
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
  const listening = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();

  async function write(): Promise<void> {
    for (const [key, { workspace, name, messageId }] of due) {
      due.delete(key);
      const living = registry.named(workspace, name);
      const id = name === USER ? null : (living?.id ?? (await mailbox.find(messageId))?.recipientId);
      const messages = await mailbox.historyOf(id ? { id } : { workspace }, LATEST);
      writeMirror(workspace, name, messages.map(messageView));
    }
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    writing = writing
      .then(write)
      .catch((error: unknown) => log.error('Could not mirror mail', messageOf(error)));
    return writing;
  }

  bus.subscribe((event) => {
    if (event.type !== 'message') return;
    const { workspace, message } = event;
    due.set(`${message.to} ${workspace}`, { workspace, name: message.to, messageId: message.id });
    timer ??= setTimeout(() => void flush(), GATHER_MS).unref();
  }, listening.signal);
  store.beforeClose(() => {
    listening.abort();
    return flush();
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
