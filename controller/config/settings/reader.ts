import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { TrustView } from '../../../protocol/methods/workspace';
import type { GeniePaths } from '../../../protocol/paths';
import { askRules } from '../../domain/rules/rule';
import { Checkouts } from '../checkouts';
import { NO_SETUP } from '../installs/detect';
import { Definitions } from '../roles/definitions';
import type { SubagentFolders } from '../roles/subagents';
import { SettingsFile } from './file';
import { digestOf, guardedEntries, ignoredWithoutTrust, shownAs, type GuardedValue } from './guarded';
import { keyOf, settingsOf, withoutStrayModels, type Entry, type Layer } from './layer';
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
  /** The profiles of roles, which trust covers too. */
  readonly definitions: Definitions;
  readonly checkouts: Checkouts;
  private readonly userFile: SettingsFile;
  private readonly workspaceFiles = new Map<string, SettingsFile>();
  private readonly merged = new Map<string, { entries: Entry[]; settings: Settings }>();

  constructor(
    paths: GeniePaths,
    private readonly grants: Pick<TrustStore, 'stateOf'>,
    subagentFolders: SubagentFolders[] = [],
  ) {
    this.checkouts = new Checkouts(paths);
    this.definitions = new Definitions(paths, this.checkouts, subagentFolders);
    this.userFile = new SettingsFile(paths.settings, 'user');
  }

  /** `keys` are those that a file sets. Throws `invalid_settings` while either file is broken. */
  forWorkspace(workspace: string): ReadSettings & { keys: string[] } {
    const file = this.fileOf(workspace);
    const [user, own] = [this.userFile.read(), file.read()];
    const guarded = guardedEntries(own.entries, user.entries);
    // Most files have nothing that needs trust, which spares the look at every profile.
    const state = guarded.length > 0 ? this.trust(workspace).state : 'trusted';
    const ignored = state === 'trusted' ? [] : guarded;
    const heeded = own.entries.filter((entry) => !ignored.includes(entry));
    const entries = [...withoutStrayModels(user.entries, heeded), ...heeded];
    return {
      settings: this.merge(workspace, entries),
      keys: entries.map(keyOf),
      warnings: [
        ...user.warnings,
        ...own.warnings,
        ...ignored.map((entry) => ignoredWithoutTrust(file.path, keyOf(entry), state)),
      ],
    };
  }

  /**
   * The deny and ask rules of the user, and of the repository in its main checkout and in `checkouts`.
   * Throws while one of the files is broken.
   */
  denyRules(workspace: string, checkouts: string[] = []): { user: string[]; repository: string[] } {
    const rulesIn = (file: SettingsFile): string[] =>
      file.read().entries.flatMap((entry) => {
        if (keyOf(entry) === 'permissions.ask') return askRules(entry.value as string[]);
        return keyOf(entry) === 'permissions.deny' ? (entry.value as string[]) : [];
      });
    const files = [this.fileOf(workspace), ...checkouts.map((checkout) => this.fileIn(checkout))];
    return { user: rulesIn(this.userFile), repository: [...new Set(files.flatMap(rulesIn))] };
  }

  /** Warns of what these checkouts set differently from the main one. Throws while one of the files is broken. */
  overruledIn(workspace: string, checkouts: string[]): string[] {
    const main = this.fileOf(workspace);
    const isOverruled = (entry: Entry): boolean =>
      !['permissions.deny', 'permissions.ask'].includes(keyOf(entry)) &&
      !main.read().entries.some((other) => isDeepStrictEqual(other, entry));
    return checkouts.flatMap((checkout) => {
      const file = this.fileIn(checkout);
      const keys = file.read().entries.filter(isOverruled).map(keyOf);
      return keys.length === 0
        ? []
        : `${file.path}: only its deny and ask rules apply. For ${keys.join(', ')}, genie reads the main checkout's ${main.path}.`;
    });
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
      values = [
        ...guardedValues(this.fileOf(workspace).read(), this.userFile.read()),
        ...this.definitions.guardedValues(workspace),
      ];
    } catch {
      values = null;
    }
    const state = this.grants.stateOf(workspace, values);
    return { workspace, state, values: values ?? [], fingerprint: digestOf(values ?? []) };
  }

  /** Whether the user's last grant of trust covered this value. */
  isGranted(workspace: string, value: GuardedValue): boolean {
    return this.grants.stateOf(workspace, [value]) === 'trusted';
  }

  /** Whether either file sets `teams.setup`, even if that still waits for trust. */
  namesSetup(workspace: string): boolean {
    return [this.userFile, this.fileOf(workspace)].some((file) =>
      file.read().entries.some((entry) => keyOf(entry) === 'teams.setup'),
    );
  }

  /** Whether the set-up is left to genie's detection. */
  detectsSetup(workspace: string): boolean {
    return !this.namesSetup(workspace) && !this.isGranted(workspace, NO_SETUP);
  }

  /**
   * Merges the entries, and caches the result because every hook asks. An unchanged file keeps
   * the same entry objects, so they are compared by identity.
   */
  private merge(workspace: string, entries: Entry[]): Settings {
    const last = this.merged.get(workspace);
    if (last?.entries.length === entries.length && last.entries.every((entry, at) => entry === entries[at]))
      return last.settings;
    const settings = settingsOf(entries);
    const own = settings.repositories[workspace]?.allow ?? [];
    settings.permissions = { ...settings.permissions, allow: [...settings.permissions.allow, ...own] };
    const opened = settings.repositories[workspace]?.sandbox;
    for (const list of ['domains', 'read', 'write', 'sockets'] as const)
      settings.sandbox = {
        ...settings.sandbox,
        [list]: [...settings.sandbox[list], ...(opened?.[list] ?? [])],
      };
    this.merged.set(workspace, { entries, settings });
    return settings;
  }

  private fileOf(workspace: string): SettingsFile {
    return this.fileIn(this.checkouts.mainOf(workspace));
  }

  private fileIn(checkout: string): SettingsFile {
    const file =
      this.workspaceFiles.get(checkout) ?? new SettingsFile(path.join(checkout, WORKSPACE_FILE), 'workspace');
    this.workspaceFiles.set(checkout, file);
    return file;
  }
}

function guardedValues(own: Layer, user: Layer): GuardedValue[] {
  return guardedEntries(own.entries, user.entries).map((entry) => shownAs(WORKSPACE_FILE, entry));
}
