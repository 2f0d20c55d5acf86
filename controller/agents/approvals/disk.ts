import { readdirSync } from 'node:fs';
import type { Disk } from '../../domain/rules/place';
import { followLinks } from '../../support/files';

/** The real files, for rules. */
export const disk: Disk = {
  list(folder) {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      return entries.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
    } catch {
      return null;
    }
  },

  follow: followLinks,
};
