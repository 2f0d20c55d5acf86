import path from 'node:path';
import type { TrashEntry } from '../../../protocol/methods/rescue';
import type { GeniePaths } from '../../../protocol/paths';
import { namesIn } from '../../support/folders';
import { statOf } from '../../system/git/trash/folders';

/** What releases without a trash saved, in `rescue/<team>/<name>`. It is only ever listed. */
export function earlierEntries({ rescue }: GeniePaths): TrashEntry[] {
  return namesIn(rescue).flatMap((team) =>
    namesIn(path.join(rescue, team)).flatMap((name): TrashEntry[] => {
      const folder = path.join(rescue, team, name);
      const instructions = path.join(folder, 'README.txt');
      const removedAt = statOf(instructions)?.mtime.toISOString();
      if (removedAt === undefined) return [];
      return [
        {
          name: `${team}/${name}`,
          team,
          label: name.replace(/-?[0-9a-f]{8}$/, ''),
          workspace: null,
          removedAt,
          unsaved: `see ${instructions}`,
          expiresAt: null,
          bytes: null,
          folder,
          isEarlier: true,
        },
      ];
    }),
  );
}
