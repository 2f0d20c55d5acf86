import { statSync, type Stats } from 'node:fs';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import { MAX_SETTINGS_BYTES } from '../../../protocol/limits';
import { readTextFile } from '../../support/text-file';
import type { Layer } from './layer';
import { invalidSettings, parseSettings, type Scope } from './parse';

const NO_FILE: Layer = { entries: [], warnings: [] };
/** File times are coarse: within this long of one change, another may leave the same stamp. */
const SETTLED_MS = 2000;

/** A settings file, parsed again only when it has changed. */
export class SettingsFile {
  private last: { stamp: string | null; text: string; layer: Layer } | undefined;

  constructor(
    readonly path: string,
    private readonly scope: Scope,
  ) {}

  /** Returns the same object for as long as the file holds the same text. */
  read(): Layer {
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      return stats ? this.layerAt(stats) : NO_FILE;
    } catch (error) {
      const code = systemCodeOf(error);
      if (code === 'ENOENT' || code === 'ENOTDIR') return NO_FILE;
      throw unreadable(this.path, error);
    }
  }

  private layerAt(stats: Stats): Layer {
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    if (this.last?.stamp === stamp) return this.last.layer;
    const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
    const text = readConfigFile(this.path);
    const layer = this.last?.text === text ? this.last.layer : parseSettings(text, this.path, this.scope);
    this.last = { stamp: isSettled ? stamp : null, text, layer };
    return layer;
  }
}

/** The text of a settings or identity file. Throws `invalid_settings` with what is wrong. */
export function readConfigFile(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw invalidSettings(file, 'it is not a regular file. Remove it.');
    if (stats.size > MAX_SETTINGS_BYTES) {
      throw invalidSettings(file, 'it is larger than the limit of 1 MiB. Shorten it.');
    }
    const text = readTextFile(file);
    if (text === null) throw invalidSettings(file, 'it is not UTF-8 text. Save it as UTF-8.');
    return text;
  } catch (error) {
    throw unreadable(file, error);
  }
}

function unreadable(file: string, error: unknown): GenieError {
  return error instanceof GenieError
    ? error
    : invalidSettings(file, `it cannot be read (${messageOf(error)}).`);
}
