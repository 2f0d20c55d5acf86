import type { ProviderName } from './agents';
import type { TeamView } from './teams';

/** Lines count from 1. */
export interface WishGroup {
  /** As written, without the word "Group". */
  id: string;
  title: string;
  line: number;
  /** Ids, exactly as in `id`. */
  dependsOn: string[];
  /** Shell scripts, in the order of the file. Each starts at the repository's root. */
  checks: string[];
  /** The checks, joined by a newline: a field of `wish check --json`. */
  validation: string | null;
  /** From an Agent label or column. It need not name a role that exists. */
  role: string | null;
  /** From a Provider label or column. */
  provider: ProviderName | null;
  /** The group's Markdown, from its heading on. */
  text: string;
}

export interface Diagnostic {
  severity: 'error' | 'warning';
  line: number;
  message: string;
  /** docs/wish-format.md lists them. */
  code: string;
  /** Something that looks like a check, or like work, will not run. A run starts only if the user accepts that. */
  omits?: Omission['kind'];
}

/** What a wish seems to ask for, and a run leaves out. */
export interface Omission {
  kind: 'check' | 'work';
  group: string | null;
  /** A sentence for the pull request's reader. */
  text: string;
}

export interface Wish {
  title: string;
  /** Its summary section or opening prose; may be empty. */
  summary: string;
  /** The Markdown outside the groups. */
  context: string;
  groups: WishGroup[];
  hasQaCriteria: boolean;
  diagnostics: Diagnostic[];
  /** One for each diagnostic with `omits`. */
  omissions: Omission[];
}

export interface WishFile {
  slug: string;
  file: string;
}

export interface WishCheck extends WishFile, Pick<Wish, 'title' | 'diagnostics'> {
  /** False when it has an error. */
  ok: boolean;
  groups: Omit<WishGroup, 'text'>[];
}

/** Of the teams that run a wish, the one whose state is shown with it: the last by name, unfinished ones first. */
export function teamOfWish(teams: TeamView[], slug: string): TeamView | undefined {
  const own = teams
    .filter(({ wish, phase }) => wish === slug && phase !== 'disbanded')
    .sort((one, other) => one.name.localeCompare(other.name, 'en', { numeric: true }));
  return own.findLast(({ phase }) => phase !== 'done') ?? own.at(-1);
}

/** The diagnostics that a run starts with only if the user accepts them. */
export function omittedIn({ diagnostics }: Pick<Wish, 'diagnostics'>): Diagnostic[] {
  return diagnostics.filter(({ omits }) => omits !== undefined);
}

export function groupLabel({ id, title }: Pick<WishGroup, 'id' | 'title'>): string {
  return title ? `Group ${id}: ${title}` : `Group ${id}`;
}

/** `after 1, 2`; empty for a group that starts at once. */
export function groupOrder({ dependsOn }: Pick<WishGroup, 'dependsOn'>): string {
  return dependsOn.length > 0 ? `after ${dependsOn.join(', ')}` : '';
}
