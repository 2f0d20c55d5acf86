import path from 'node:path';
import { isFields } from '../../../protocol/fields';
import type { RoleSource } from '../../../protocol/methods/roles';
import type { GeniePaths } from '../../../protocol/paths';
import type { Checkouts } from '../checkouts';
import { shownAs, type GuardedValue } from '../settings/guarded';
import { invalidSettings } from '../settings/parse';
import { namesIn } from '../../support/folders';
import { isName } from '../../support/names';
import { splitFrontMatter } from './front-matter';
import { AGENTS, findEntry, forModel, hasIdentityFiles, readMarkdown } from './identity-files';
import { parseProfile, wideningKeys, type ReadProfile } from './profile';
import { Registrations, type Registration } from './registrations';
import { mayHoldProfiles, rootProfiles } from './root-profiles';
import { Subagents, type SubagentFolders } from './subagents';

export interface Content extends ReadProfile {
  /** The file that holds the profile, and where in its front matter. */
  file: string;
  prefix: string;
  instructions?: string | undefined;
}

/** One source that defines a role or an agent's name, such as a folder, a file or a registration. */
export interface Definition {
  name: string;
  source: RoleSource;
  /** Where its SOUL.md and HEARTBEAT.md are. */
  folder?: string | undefined;
  /** The workspace whose trust it needs; null for the user's own files. */
  owner: string | null;
  /** The role that it builds on. */
  base?: string | undefined;
  /** Throws while its file is broken. */
  read(): Content;
}

/** Finds the definitions that users write. Each call looks at the files, so a change needs no restart. */
export class Definitions {
  readonly registrations: Registrations;
  private readonly parsed = new Map<string, { text: string; value: unknown }>();
  private readonly subagents: Subagents;

  constructor(
    private readonly paths: GeniePaths,
    private readonly checkouts: Checkouts,
    subagentFolders: SubagentFolders[],
  ) {
    this.subagents = new Subagents(subagentFolders);
    this.registrations = new Registrations(paths);
  }

  /** Weakest first. Throws while the root AGENTS.md is broken, since it could define any name. */
  visibleIn(workspace: string): Definition[] {
    const registered = this.registrations.all();
    const of = (scope: string | null): Definition[] =>
      registered.filter((entry) => entry.workspace === scope).flatMap((entry) => this.registered(entry));
    return [
      ...this.ofProviders(workspace),
      ...this.folders(path.join(this.paths.home, 'agents'), null),
      ...of(null),
      ...this.inRootFile(workspace),
      ...this.workspaceFolders(workspace),
      ...of(workspace),
    ];
  }

  /** What a workspace's profiles add to the values that trust covers. A broken one can't be used, and adds none. */
  guardedValues(workspace: string): GuardedValue[] {
    const definitions = [
      ...this.ofProviders(workspace),
      ...unlessBroken(() => this.inRootFile(workspace)),
      ...this.workspaceFolders(workspace),
      ...unlessBroken(() => this.registrations.all()).flatMap((entry) => this.registered(entry)),
    ];
    const values = definitions
      .filter(({ owner }) => owner === workspace)
      .flatMap((definition) => unlessBroken(() => [definition.read()]))
      .flatMap(({ file, prefix, profile }) =>
        wideningKeys(profile).map((key) =>
          shownAs(path.relative(this.checkouts.mainOf(workspace), file), {
            path: [prefix + key],
            value: profile[key],
          }),
        ),
      );
    // Duplicates are dropped, because a registered folder may also be one of the workspace's own.
    return [...new Map(values.map((value) => [`${value.file} ${value.key}`, value])).values()];
  }

  /** Throws if its files are broken. */
  check(registration: Registration): void {
    for (const definition of this.registered(registration)) definition.read();
  }

  private ofProviders(workspace: string): Definition[] {
    return this.subagents
      .visibleIn(workspace, this.checkouts.mainOf(workspace))
      .map(({ name, owner, read }) => ({
        name,
        source: owner === null ? 'user' : 'workspace',
        owner,
        read: (): Content => ({ ...read(), prefix: '' }),
      }));
  }

  private workspaceFolders(workspace: string): Definition[] {
    const userFolder = path.join(this.paths.home, 'agents');
    return ['agents', '.genie/agents']
      .map((parent) => path.join(this.checkouts.mainOf(workspace), parent))
      .filter((parent) => parent !== userFolder)
      .flatMap((parent) => this.folders(parent, workspace));
  }

  private folders(parent: string, owner: string | null): Definition[] {
    return namesIn(parent)
      .filter((name) => isName(name) && hasIdentityFiles(path.join(parent, name)))
      .map((name) => this.folder(name, path.join(parent, name), owner));
  }

  private folder(name: string, folder: string, owner: string | null): Definition {
    const read = (): Content => {
      const file = findEntry(folder, AGENTS);
      if (!file) return { file: folder, prefix: '', profile: {}, warnings: [] };
      return this.parseOnce(file, readMarkdown(file), (text) => {
        const { data, body } = splitFrontMatter(text, file);
        return { file, prefix: '', ...parseProfile(data, file), instructions: forModel(body) };
      });
    };
    return { name, source: owner === null ? 'user' : 'workspace', folder, owner, read };
  }

  /** The definitions of a registered name: its folder's, then the flags that it was registered with, which win. */
  private registered({ name, workspace, folder, role, profile }: Registration): Definition[] {
    const source = workspace === null ? 'registered-globally' : 'registered';
    const content = { file: this.registrations.file, prefix: '', profile, warnings: [] };
    const flags: Definition = { name, source, owner: null, base: role, read: () => content };
    if (!folder) return [flags];
    const files = this.folder(name, folder.path, folder.owner);
    const read = (): Content => {
      if (hasIdentityFiles(folder.path)) return files.read();
      throw invalidSettings(
        folder.path,
        `the identity files of "${name}" are gone. Put them back, or run 'genie agent unregister ${name}${workspace === null ? ' --global' : ''}'.`,
      );
    };
    return [{ ...files, source, read }, flags];
  }

  private inRootFile(workspace: string): Definition[] {
    const file = findEntry(this.checkouts.mainOf(workspace), AGENTS);
    if (!file || !mayHoldProfiles(file)) return [];
    return this.parseOnce(`${file} at the root`, readMarkdown(file), (text) =>
      rootProfiles(text, file).map(([name, data]): Definition => {
        const prefix = `agents.${name}.`;
        const read = (): Content => {
          if (isFields(data)) return { file, prefix, ...parseProfile(data, file, prefix) };
          throw invalidSettings(file, `"agents.${name}" must be a profile: indented lines of "key: value".`);
        };
        return { name, source: 'workspace', owner: workspace, read };
      }),
    );
  }

  private parseOnce<T>(key: string, text: string, parse: (text: string) => T): T {
    const last = this.parsed.get(key);
    if (last?.text === text) return last.value as T;
    const value = parse(text);
    this.parsed.set(key, { text, value });
    return value;
  }
}

function unlessBroken<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
