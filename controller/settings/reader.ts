import path from 'node:path';
import type { TrustView } from '../../protocol/methods/workspace';
import type { GeniePaths } from '../../protocol/paths';
import { SettingsFile } from './file';
import { digestOf, guardedEntries, shownAs, type GuardedValue } from './guarded';
import { keyOf, settingsOf, type Layer } from './layer';
import type { Settings } from './schema';
import type { TrustStore } from './trust';

export interface ReadSettings {
  settings: Settings;
  warnings: string[];
}

const WORKSPACE_FILE = '.genie/workspace.json';

/** The user's file alone, for what is needed before the database opens. */
export function readUserSettings(paths: GeniePaths): ReadSettings {
  const { entries, warnings } = new SettingsFile(paths.settings, 'user').read();
  return { settings: settingsOf(entries), warnings: [...warnings] };
}

/** The settings in force right now. Each call looks at the files, so a change needs no restart. */
export class SettingsReader {
  private readonly userFile: SettingsFile;
  private readonly workspaceFiles = new Map<string, SettingsFile>();

  constructor(
    paths: GeniePaths,
    private readonly grants: Pick<TrustStore, 'stateOf'>,
  ) {
    this.userFile = new SettingsFile(paths.settings, 'user');
  }

  /** `keys` are those that a file sets. Throws `invalid_settings` while either file is broken. */
  forWorkspace(workspace: string): ReadSettings & { keys: string[] } {
    const file = this.fileOf(workspace);
    const [user, own] = [this.userFile.read(), file.read()];
    const state = this.grants.stateOf(workspace, guardedValues(own, user));
    const ignored = state === 'trusted' ? [] : guardedEntries(own.entries, user.entries);
    const why =
      state === 'changed' ? 'the file changed after you trusted it' : 'this repository is not trusted';
    const entries = [...user.entries, ...own.entries.filter((entry) => !ignored.includes(entry))];
    return {
      settings: settingsOf(entries),
      keys: entries.map(keyOf),
      warnings: [
        ...user.warnings,
        ...own.warnings,
        ...ignored.map(
          (entry) =>
            `${file.path}: "${keyOf(entry)}" is ignored, because ${why}. Review the file, then run 'genie trust'.`,
        ),
      ],
    };
  }

  /** For background work, which skips its turn while a file is broken; commands report the fault. */
  ifReadable(workspace: string): Settings | undefined {
    try {
      return this.forWorkspace(workspace).settings;
    } catch {
      return undefined;
    }
  }

  /** Never throws: what cannot be read cannot be vouched for, so a broken file is not trusted. */
  trust(workspace: string): TrustView {
    let values: GuardedValue[] | null;
    try {
      values = guardedValues(this.fileOf(workspace).read(), this.userFile.read());
    } catch {
      values = null;
    }
    const state = this.grants.stateOf(workspace, values);
    return { workspace, state, values: values ?? [], fingerprint: digestOf(values ?? []) };
  }

  private fileOf(workspace: string): SettingsFile {
    const file =
      this.workspaceFiles.get(workspace) ??
      new SettingsFile(path.join(workspace, WORKSPACE_FILE), 'workspace');
    this.workspaceFiles.set(workspace, file);
    return file;
  }
}

/** All that trust covers. Each value names its file, so those of other files can join this list. */
function guardedValues(own: Layer, user: Layer): GuardedValue[] {
  return guardedEntries(own.entries, user.entries).map((entry) => shownAs(WORKSPACE_FILE, entry));
}
