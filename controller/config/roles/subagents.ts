import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { isFolder } from '../../support/files';
import { namesIn } from '../../support/folders';
import { isName, nameKey } from '../../support/names';
import { asciiOf, readMarkdown } from './identity-files';
import type { Profile, ReadProfile } from './profile';
import { parseSubagent, subagentName } from './subagent-file';

/** Where a provider keeps the Markdown files of its subagents. */
export interface SubagentFolders {
  provider: Profile['provider'];
  /** Relative to a repository. */
  inRepository: string;
  ofUser: string;
}

export interface Subagent {
  name: string;
  /** The workspace whose trust it needs; null for the user's own files. */
  owner: string | null;
  /** Throws while its file is broken. */
  read: () => ReadProfile & { file: string; instructions: string | undefined };
}

/** Finds the providers' own agent files, which serve as roles. */
export class Subagents {
  private readonly known = new Map<string, { text: string; found: Omit<Subagent, 'owner'> | undefined }>();

  constructor(private readonly folders: SubagentFolders[]) {}

  /** One for each name: as in Claude Code, the repository's file hides the user's. Never throws. */
  visibleIn(workspace: string, mainCheckout: string): Subagent[] {
    const all = this.folders.flatMap(({ provider, inRepository, ofUser }) => {
      const seen = new Set<string>();
      const under = (folder: string, owner: string | null): Subagent[] =>
        markdownUnder(folder, seen)
          .flatMap((file) => this.inFile(file, provider) ?? [])
          .map((found) => ({ ...found, owner }));
      return [...under(ofUser, null), ...under(path.join(mainCheckout, inRepository), workspace)];
    });
    return [
      ...new Map(all.filter(({ name }) => isName(name)).map((one) => [nameKey(one.name), one])).values(),
    ];
  }

  private inFile(file: string, provider: Profile['provider']): Omit<Subagent, 'owner'> | undefined {
    let text: string;
    try {
      text = readMarkdown(file);
    } catch (error) {
      // It keeps its name, so that its role is refused instead of starting without its limits.
      const read = (): never => {
        throw error;
      };
      return { name: subagentName(asciiOf(file)) ?? path.parse(file).name, read };
    }
    const last = this.known.get(file);
    if (last?.text === text) return last.found;
    const name = subagentName(text);
    let content: ReturnType<Subagent['read']> | undefined;
    const read: Subagent['read'] = () => (content ??= { file, ...parseSubagent(text, file, provider) });
    const found = name === undefined ? undefined : { name, read };
    this.known.set(file, { text, found });
    return found;
  }
}

/** `seen` holds the folders already searched, since links may form a loop. */
function markdownUnder(folder: string, seen: Set<string>): string[] {
  const names = namesIn(folder);
  if (names.length === 0 || seen.has(canonical(folder))) return [];
  seen.add(canonical(folder));
  return names.flatMap((name) => {
    const entry = path.join(folder, name);
    if (name.startsWith('.')) return [];
    if (isFolder(entry)) return markdownUnder(entry, seen);
    return /\.md$/i.test(name) ? [entry] : [];
  });
}
