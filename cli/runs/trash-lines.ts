import type { TrashFreed } from '../../protocol/methods/rescue';
import { megabytes, plural } from '../../protocol/text';

/** What `clean` says about the trash. */
export function trashLines({ freed, freedBytes, kept, keptBytes }: TrashFreed, dryRun: boolean): string[] {
  const lines: string[] = [];
  const unsaved = freed.filter((entry) => entry.unsaved !== null).map(({ name }) => name);
  if (freed.length > 0) {
    const among = unsaved.length > 0 ? `, with the unsaved work of ${unsaved.join(', ')}` : '';
    lines.push(
      `${dryRun ? 'Would delete' : 'Deleted'} ${plural(freed.length, 'worktree')} from the trash (${megabytes(freedBytes)})${among}`,
    );
  }
  if (kept.length > 0) {
    lines.push(
      `The trash keeps ${plural(kept.length, 'worktree')} with unsaved work (${megabytes(keptBytes)}). See 'genie rescue ls'; --unsaved deletes that too.`,
    );
  }
  return lines;
}
