import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { readUserSettings } from '../../config/settings/reader';
import { pruneCopies } from '../../state/messages/attachments';
import type { Mailbox } from '../../state/messages/mailbox';
import { agentsKilledBefore, pruneEvents, pruneTexts } from '../../system/store/retention';
import type { Store } from '../../system/store/store';
import type { AwakeClock, Cancel } from '../../support/clock';
import { namesIn } from '../../support/folders';
import type { Log } from '../../support/log';

/** Out of the way of the start, and within the ten minutes that an unused controller lives. */
const FIRST_ROUND_MS = 120_000;
const ROUND_MS = 3_600_000;

/** Removes the rows and files that are past their retention. */
export class Pruner {
  private cancelRound: Cancel | undefined;
  private isClosed = false;

  constructor(
    private readonly deps: {
      paths: GeniePaths;
      store: Store;
      mailbox: Mailbox;
      host: string;
      clock: AwakeClock;
      log: Log;
    },
  ) {}

  start(delayMs = FIRST_ROUND_MS): void {
    this.cancelRound = this.deps.clock.after(delayMs, () => {
      this.start(ROUND_MS);
      this.prune().catch((error: unknown) => {
        if (!this.isClosed) this.deps.log.error('Could not remove old rows', error);
      });
    });
  }

  close(): void {
    this.isClosed = true;
    this.cancelRound?.();
  }

  async prune(): Promise<void> {
    const { paths, store, mailbox, host } = this.deps;
    await pruneCopies(paths, (id) => mailbox.findOpen(id) !== undefined);
    await pruneEvents(store, host);
    const seconds = readUserSettings(paths).settings.database.retention;
    if (!seconds) return;
    const cutOff = new Date(Math.max(0, Date.now() - seconds * 1000));
    await pruneTexts(store, host, cutOff);
    const gone = await agentsKilledBefore(store, host, cutOff);
    for (const name of namesIn(paths.transcripts)) {
      const [agentId = ''] = name.split('.');
      if (gone.has(agentId)) await rm(path.join(paths.transcripts, name));
    }
  }
}
