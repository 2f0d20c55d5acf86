import type { GeniePaths } from '../../../protocol/paths';
import type { Environment } from '../../support/programs';
import type { GitAccess } from '../../system/sandbox/git-access';
import type { SandboxPlaces } from './places';

export interface SandboxRequest {
  /** Whose it is: an agent's id, or another text that stays the same for one user of a sandbox. */
  owner: string;
  workspace: string;
  /** The user's linked worktrees in which deny rules hide files too. */
  checkouts?: string[] | undefined;
  cwd: string;
  env: Environment;
  /** Whether commits may move the branch that is checked out. */
  movesBranch: boolean;
  /** It may write nothing but its temporary folder. */
  isReadOnly?: boolean | undefined;
  /** The owner is an agent's id. Its commands get a channel to the controller, on which they are that agent. */
  isAgent?: boolean;
  /** By default those of the settings. A rule against edits binds only an agent, since a build may write such files. */
  deny?: string[];
  /** The settings that its program takes from the checkout unasked, and the agents whose commands came before it. */
  readsSettings?: { names: string[]; after: string[] } | undefined;
}

/** A request, with what has been looked up for it. */
export interface SandboxPlan extends SandboxRequest {
  paths: GeniePaths;
  places: SandboxPlaces;
  home: string;
  mainCheckout: string;
  /** Null outside a repository. */
  git: GitAccess | null;
}
