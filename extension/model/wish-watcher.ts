import { readdirSync, watch, type FSWatcher } from 'node:fs';
import path from 'node:path';

/**
 * Watches each folder on the way to a checkout's wishes, as they are now. On Linux, VS Code's own recursive watcher
 * stays blind to folders that were made together with their parent, as a first wish's are.
 */
export function watchWishes(checkout: string, onChange: () => void): FSWatcher[] {
  const genie = path.join(checkout, '.genie');
  const wishes = path.join(genie, 'wishes');
  const on = (folder: string, only?: string): FSWatcher[] =>
    ifThere(() => [
      watch(folder, (_change, name) => {
        if (only === undefined || name === only) onChange();
      }).on('error', () => undefined),
    ]);
  return [
    ...on(checkout, '.genie'),
    ...on(genie, 'wishes'),
    ...on(wishes),
    ...ifThere(() => readdirSync(wishes)).flatMap((name) => on(path.join(wishes, name))),
  ];
}

/** Its parent's watcher tells when a missing folder comes. */
function ifThere<Item>(list: () => Item[]): Item[] {
  try {
    return list();
  } catch {
    return [];
  }
}
