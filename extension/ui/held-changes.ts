import { watch, type FSWatcher } from 'node:fs';
import path from 'node:path';
import { coalesce } from '../../protocol/coalesce';
import { messageOf } from '../../protocol/errors';
import { describeHold } from '../../protocol/held-place';
import type { Genie } from '../genie';
import { notify } from './notify';

const SETTINGS = { title: 'Open Settings', command: 'genie.openSettings' };
const DATABASE = { title: 'Manage Database', command: 'genie.manageDatabase' };

/** Says once why a changed `database.url` or `host.name` does not apply yet, and what to do. */
export function announceHeldChanges({ connection, paths, log }: Genie): { dispose(): void } {
  let shown: string | undefined;
  let watcher: FSWatcher | undefined;
  const warn = (error: unknown): void => log.warn(`A held change may go unnoticed: ${messageOf(error)}`);

  const look = coalesce(async () => {
    const { held } = await connection.from(paths.home)('controller/status', {});
    // The detail of a change that waits counts the work that is left, and a new count is no news.
    const news = held?.code ? held.detail : held?.remedy;
    if (held && news !== shown) notify('warning', describeHold(held), SETTINGS, DATABASE);
    shown = news;
  });
  // It fails when the controller goes, and the next connection looks again.
  const lookSoon = (): void => void look().catch(() => undefined);

  const states = connection.onDidChangeState(({ kind }) => {
    watcher?.close();
    if (kind !== 'connected') return;
    try {
      // The controller writes this file anew when a hold begins, changes or ends.
      watcher = watch(paths.controller, (_change, file) => {
        if (file === path.basename(paths.info)) lookSoon();
      }).on('error', warn);
    } catch (error) {
      warn(error);
    }
    lookSoon();
  });
  return {
    dispose() {
      states.dispose();
      watcher?.close();
    },
  };
}
