import type { TrashEntry } from '../../protocol/methods/rescue';
import { megabytes, oneLine, plural } from '../../protocol/text';

const MAX_LISTED = 8;

/** Such as "2 worktrees (1.5 MB)". */
export function trashAmount(entries: TrashEntry[]): string {
  const bytes = entries.reduce((sum, entry) => sum + (entry.bytes ?? 0), 0);
  return `${plural(entries.length, 'worktree')} (${megabytes(bytes)})`;
}

/** A line for each entry, with the work that exists only there. */
export function unsavedLines(entries: TrashEntry[]): string[] {
  const lines = entries.map(({ name, unsaved }) => `${name}: ${oneLine(unsaved ?? 'not checked yet', 120)}`);
  const more = lines.length - MAX_LISTED;
  return more > 0 ? [...lines.slice(0, MAX_LISTED), `and ${more} more`] : lines;
}
