import { GenieError, messageOf } from '../../../protocol/errors';
import type { RoleView } from '../../../protocol/methods/roles';
import { ignoredWithoutTrust } from '../settings/guarded';
import type { SettingsReader } from '../settings/reader';
import { nameKey, sameName, suggestion } from '../../support/names';
import { BUILT_IN_ROLES } from './built-in-roles';
import type { Content, Definition } from './definitions';
import { splitFrontMatter } from './front-matter';
import { findEntry, forModel, readMarkdown } from './identity-files';
import { joinProfiles, parseProfile, wideningKeys, type Profile } from './profile';

const ALIASES = new Map([
  ['fixer', 'fix'],
  ['tracer', 'trace'],
]);

const BUILT_IN = Object.entries(BUILT_IN_ROLES).map(([name, markdown]): Definition => {
  let content: Content | undefined;
  const parse = (): Content => {
    const { data, body } = splitFrontMatter(markdown, name);
    return { file: name, prefix: '', ...parseProfile(data, name), instructions: body };
  };
  return { name, source: 'built-in', owner: null, read: () => (content ??= parse()) };
});

/** All that the definitions of a name say, joined. */
export interface Role {
  name: string;
  /** The names whose own definitions lie over the role's, such as a registered agent's. */
  personas: string[];
  /** Without the values that lack trust. */
  profile: Profile;
  instructions: string | undefined;
  /** Weakest first. */
  folders: string[];
  warnings: string[];
}

/** What an agent's row keeps, by which its role is found again. */
export interface RoleBearer {
  workspace: string;
  role: string | null;
  options: { personas?: string[] | undefined };
}

/** The built-in roles, and what the user's and a workspace's files make of them. */
export class Roles {
  constructor(private readonly settings: Pick<SettingsReader, 'definitions' | 'trust'>) {}

  /** What `spawn <name> --role <role>` starts; undefined for a plain agent. Throws for a broken file. */
  find(workspace: string, name: string, role?: string): Role | undefined {
    const all = this.definitionsIn(workspace);
    const asked = role ?? name;
    const base =
      named(all, asked).findLast((definition) => definition.base)?.base ?? ALIASES.get(nameKey(asked));
    // In `spawn engineer --role qa`, "engineer" is only a name.
    const wanted = [base ?? asked, asked, ...(isBuiltIn(name) ? [] : [name])];
    const [first, ...others] = new Set(wanted.map((each) => named(all, each)[0]?.name));
    if (first === undefined && (role ?? base) === undefined) return undefined;
    if (first === undefined) throw this.unknown(workspace, base ?? asked);
    return this.of({
      workspace,
      role: first,
      options: { personas: others.filter((other) => other !== undefined) },
    });
  }

  /** An agent's role as the files have it now; empty once they are gone. Throws for a broken file. */
  of({ workspace, role, options: { personas = [] } }: RoleBearer): Role | undefined {
    if (role === null) return undefined;
    const all = this.definitionsIn(workspace);
    const definitions = [role, ...personas].flatMap((name) => named(all, name));
    const contents = definitions.map((definition) => this.trustedPart(workspace, definition));
    return {
      name: role,
      personas,
      profile: joinProfiles(contents.map(({ profile }) => profile)),
      instructions: contents.findLast(({ instructions }) => instructions)?.instructions,
      folders: definitions.flatMap(({ folder }) => folder ?? []),
      warnings: [...new Set(contents.flatMap(({ warnings }) => warnings))],
    };
  }

  list(workspace: string): RoleView[] {
    return this.names(workspace).map((name) => this.view(workspace, name));
  }

  /** A broken definition shows with its problem. */
  view(workspace: string, name: string): RoleView {
    const own = named(this.definitionsIn(workspace), name);
    const view: RoleView = {
      name,
      role: name,
      aliases: [...ALIASES].flatMap(([alias, role]) => (role === name ? [alias] : [])),
      description: '',
      provider: null,
      model: null,
      source: own.at(-1)?.source ?? 'built-in',
      folder: own.findLast(({ folder }) => folder)?.folder ?? null,
      warnings: [],
      problem: null,
    };
    try {
      const role = this.find(workspace, name);
      if (!role) return view;
      const { description = '', provider = null, model = null } = role.profile;
      return { ...view, role: role.name, description, provider, model, warnings: role.warnings };
    } catch (error) {
      return { ...view, problem: messageOf(error) };
    }
  }

  /** The proper name of the role that `name` is to be registered with. */
  checkBase(workspace: string, name: string, role: string): string {
    const base = this.find(workspace, role);
    if (!base) throw this.unknown(workspace, role);
    if (isBuiltIn(name) && nameKey(name) !== base.name) {
      throw new GenieError(
        'usage',
        `"${name}" is a built-in role, so it can't take another. Choose a new name.`,
      );
    }
    return base.name;
  }

  names(workspace: string): string[] {
    const all = this.definitionsIn(workspace);
    return all.filter((definition) => named(all, definition.name)[0] === definition).map(({ name }) => name);
  }

  private unknown(workspace: string, name: string): GenieError {
    const known = this.names(workspace);
    return new GenieError(
      'not_found',
      `There is no role "${name}".${suggestion(name, known)} The roles are ${known.join(', ')}.`,
    );
  }

  private definitionsIn(workspace: string): Definition[] {
    return [...BUILT_IN, ...this.settings.definitions.visibleIn(workspace)];
  }

  private trustedPart(workspace: string, definition: Definition): Content {
    const content = definition.read();
    const { owner } = definition;
    const keys: string[] = wideningKeys(content.profile);
    if (owner === null || keys.length === 0) return content;
    const { state } = this.settings.trust(owner);
    if (state === 'trusted') return content;
    const where = owner === workspace ? undefined : owner;
    return {
      ...content,
      profile: Object.fromEntries(Object.entries(content.profile).filter(([key]) => !keys.includes(key))),
      warnings: [
        ...content.warnings,
        ...keys.map((key) => ignoredWithoutTrust(content.file, content.prefix + key, state, where)),
      ],
    };
  }
}

/** The text of SOUL.md or HEARTBEAT.md, from the strongest folder in which it says anything. */
export function roleText(role: Role, fileName: string): string | undefined {
  for (const folder of role.folders.toReversed()) {
    const file = findEntry(folder, fileName);
    const text = file && forModel(readMarkdown(file));
    if (text) return text;
  }
  return undefined;
}

function named(definitions: Definition[], name: string): Definition[] {
  return definitions.filter((definition) => sameName(definition.name, name));
}

function isBuiltIn(name: string): boolean {
  return named(BUILT_IN, name).length > 0;
}
