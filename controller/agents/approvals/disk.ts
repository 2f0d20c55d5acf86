import { readdirSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import type { Disk } from '../../domain/rules/place';

const MAX_LINKS = 8;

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

  follow(file) {
    let real = canonical(file);
    try {
      // Writing through a link that leads to no file yet makes that file.
      for (let links = 0; links < MAX_LINKS; links++)
        real = canonical(path.resolve(path.dirname(real), readlinkSync(real)));
    } catch {
      // It is no link.
    }
    return real;
  },
};
