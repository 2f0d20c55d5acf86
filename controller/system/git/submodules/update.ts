// Puts each submodule of a worktree at the commit that the index names. `git submodule update` can't do it: it writes
// the user's settings, clones from the URL alone, and trusts what an agent may have written.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { GenieError, messageOf } from '../../../../protocol/errors';
import { canonical } from '../../../../protocol/paths';
import { oneLine } from '../../../../protocol/text';
import { isFolder, isWithin } from '../../../support/files';
import { namesIn } from '../../../support/folders';
import { Remotes } from '../remotes';
import { startsOf } from '../history';
import { ownersCheckouts, type OwnersCheckout } from '../owners';
import type { GitConfig } from '../config';
import { CONFINED, Git, GitError } from '../run';
import { ownGitFolderOf } from '../workspace';
import { Clone, forSubmodules, type Address } from './clone';
import { configIn, hasSubmodules, isUnwanted, resolveUrl, submodulesOf, type Submodule } from './declared';
import type { Lack } from './record';

/** The refs that no agent in a sandbox can move, as arguments of `rev-list`. */
const NOT_OF_TEAMS = ['--exclude=team/*', '--branches', '--exclude=*/team/*', '--remotes', '--tags'];

export interface UpdateOptions {
  /** Nobody has been in the worktree yet. */
  isNew: boolean;
  force: boolean;
  /** What an earlier update could not get. Its URL is not asked again. */
  known: Lack[];
  /** The pointers before a merge. A submodule that is at its pointer then follows, whoever moved it there. */
  before: Submodule[];
}

/** A checkout that has submodules: the worktree, or a submodule of it. */
interface Parent {
  git: Git;
  gitDir: string;
  /** The user's own checkouts of the same repository. */
  owners: OwnersCheckout[];
  config: GitConfig;
  url: string;
  /** Its submodules in the commits that the team was given. */
  given: Submodule[];
  /** Whether URLs in `given` were read where no agent could have forged them. */
  isGivenSure: boolean;
  before: Submodule[];
}

/** Returns those that it could not put at their commit. */
export async function updateSubmodules(git: Git, options: UpdateOptions): Promise<Lack[]> {
  const submodules = hasSubmodules(git) ? await submodulesOf(git) : [];
  if (submodules.length === 0) return [];
  const [gitDir, owners, starts] = await Promise.all([
    ownGitFolderOf(git),
    ownersCheckouts(git),
    startsOf(git, 'HEAD', NOT_OF_TEAMS),
  ]);
  const main = new Git(owners[0].top, git.env);
  const [config, remote, given] = await Promise.all([
    configIn(main, []),
    Remotes.of(main).then((remotes) => remotes.usual()?.via),
    Promise.all(starts.map((start) => submodulesOf(git, start))).then((lists) => lists.flat()),
  ]);
  const isUntouched = options.isNew && submodules.every((one) => isAmong(one, given));
  const runner = forSubmodules(isUntouched ? git.unguarded() : git.with({ [CONFINED]: '1' }));
  const update = new Update(canonical(git.cwd), options, runner.guard && forSubmodules(main));
  const url = resolveUrl(config.get(`remote.${remote ?? ''}.url`) ?? './', main.cwd);
  const { before } = options;
  await update.all(
    { git: runner, gitDir, owners, config, url, given, isGivenSure: true, before },
    submodules,
  );
  return update.lacks;
}

/**
 * Empties the submodules that the change in `range` removes, or turns into files. Git would leave them behind, or
 * stop at them. Without `force`, one that holds anything but its commit stays.
 */
export async function clearDeparting(
  git: Git,
  submodules: Submodule[],
  range: string,
  { force }: { force: boolean },
): Promise<void> {
  if (submodules.length === 0) return;
  const flags = ['--name-only', '-z', '--no-renames', '--diff-filter=DT', '--ignore-submodules=none'];
  const gone = await git
    .with({ GIT_LITERAL_PATHSPECS: '1' })
    .list(['diff', ...flags, range, '--', ...submodules.map(({ folder }) => folder)]);
  for (const { folder, commit } of submodules.filter((one) => gone.includes(one.folder))) {
    const top = path.join(canonical(git.cwd), folder);
    if (canonical(top) !== top || !existsSync(path.join(top, '.git'))) continue;
    if (!force && !(await holdsOnly(git.at(top), commit))) continue;
    for (const name of namesIn(top)) await rm(path.join(top, name), { recursive: true, force: true });
  }
}

async function holdsOnly(git: Git, commit: string): Promise<boolean> {
  // A `.git` that is a folder is the repository itself.
  if (isFolder(path.join(git.cwd, '.git')) || (await git.run(['rev-parse', 'HEAD'])) !== commit) return false;
  return (await git.run(['status', '--porcelain', '--ignored', '--ignore-submodules=none'])) === '';
}

function isAmong({ name, folder, url, commit }: Submodule, others: Submodule[]): boolean {
  return others.some(
    (other) => other.name === name && other.folder === folder && other.url === url && other.commit === commit,
  );
}

class Update {
  readonly lacks: Lack[] = [];

  constructor(
    private readonly root: string,
    private readonly options: UpdateOptions,
    /** Git with the user's rights, if the submodules' own runs in a sandbox. */
    private readonly outside: Git | undefined,
  ) {}

  async all(parent: Parent, submodules: Submodule[]): Promise<void> {
    for (const submodule of submodules.filter((one) => !isUnwanted(one, parent.config))) {
      const top = path.join(canonical(parent.git.cwd), submodule.folder);
      try {
        await this.one(parent, submodule, top, submodules);
      } catch (error) {
        if (!(error instanceof GenieError)) throw error;
        this.lacks.push({
          folder: path.relative(this.root, top),
          commit: submodule.commit,
          reason: reasonOf(error),
          isVital: existsSync(path.join(top, '.git')) || !isAmong(submodule, parent.given),
        });
      }
    }
  }

  private async one(parent: Parent, submodule: Submodule, top: string, siblings: Submodule[]): Promise<void> {
    const { force } = this.options;
    const { name, folder, commit } = submodule;
    const owners = await ownersOf(parent, submodule);
    const sources = owners.map(({ gitDir }) => gitDir);
    const clone = new Clone(parent.git, await gitFolderFor(parent, submodule, top, siblings), top, sources);
    const head = await clone.head();
    const isAtOldPointer = parent.before.some((old) => old.folder === folder && old.commit === head);
    // Somebody has moved it, which is work.
    if (head !== null && head !== commit && !force && !isAtOldPointer && !clone.isAsGiven) return;
    if (head === commit && !hasSubmodules(clone.inside())) return;

    const addresses = addressesOf(parent, submodule);
    const url = addresses[0]?.url ?? sources[0] ?? name;
    let before: Submodule[] = [];
    if (head !== commit) {
      if (!force && namesIn(top).length > 0 && !existsSync(path.join(top, '.git')))
        throw new GenieError('invalid_state', 'its folder holds other files');
      await clone.create(url, commit);
      if (!(await clone.takeLocally(commit))) await this.download(clone, submodule, addresses);
      if (head !== null && hasSubmodules(clone.inside())) {
        before = await submodulesOf(clone.inside());
        await clearDeparting(clone.inside(), before, `${head}..${commit}`, { force });
      }
      await clone.checkOut(commit, { force });
    }

    const git = clone.inside();
    if (!hasSubmodules(git)) return;
    const nested = await submodulesOf(git);
    const settings = sources[0] === undefined ? ['--global'] : ['--file', path.join(sources[0], 'config')];
    const config = await configIn(this.outside ?? git, settings);
    const given = isAmong(submodule, parent.given) ? nested : [];
    const { gitDir } = clone;
    await this.all({ git, gitDir, owners, config, url, given, isGivenSure: !this.outside, before }, nested);
  }

  private async download(clone: Clone, submodule: Submodule, addresses: Address[]): Promise<void> {
    const folder = path.relative(this.root, clone.top);
    const known = this.options.known.find((one) => one.folder === folder && one.commit === submodule.commit);
    let reason = known?.reason ?? 'no checkout of yours has that commit, and .gitmodules gives no URL';
    for (const address of known ? [] : addresses) {
      try {
        await clone.download(address, submodule, this.outside);
        return;
      } catch (error) {
        const how = this.outside && address.from === 'agent' ? ' in the sandbox' : '';
        // A URL can hold a login.
        const shown = oneLine(address.url.replace(/(?<=:\/\/)[^/]*@/, ''), 200);
        reason = `no checkout of yours has that commit, and fetching it from ${shown}${how} failed (${reasonOf(error)})`;
      }
    }
    throw new GenieError('not_found', reason);
  }
}

/** The user's own clones of the submodule. A deinitialised one is still there. */
async function ownersOf(parent: Parent, { name, folder }: Submodule): Promise<OwnersCheckout[]> {
  const found: OwnersCheckout[] = [];
  for (const owner of parent.owners) {
    const top = path.join(owner.top, folder);
    // An agent chooses the folder, which may be that of any repository in the user's checkout.
    const isDeclared = parent.given.some((one) => one.folder === folder);
    const inPlace = isDeclared && existsSync(path.join(top, '.git'));
    const linked = inPlace ? await ownGitFolderOf(new Git(top, parent.git.env)).catch(() => []) : [];
    for (const gitDir of new Set([path.join(owner.gitDir, 'modules', name)].concat(linked))) {
      if (isFolder(path.join(gitDir, 'objects'))) found.push({ top, gitDir });
    }
  }
  return found;
}

/** Throws if git would end up working on anything but the worktree's own files. */
async function gitFolderFor(
  parent: Parent,
  { name }: Submodule,
  top: string,
  siblings: Submodule[],
): Promise<string> {
  const modules = path.join(canonical(parent.gitDir), 'modules');
  if (siblings.some((other) => name.startsWith(`${other.name}/`)))
    throw new GenieError('invalid_state', "its name lies within another submodule's");
  if (canonical(top) !== top) throw new GenieError('invalid_state', 'its folder is a symbolic link');
  const isLinked = existsSync(path.join(top, '.git'));
  const gitDir = canonical(isLinked ? await ownGitFolderOf(parent.git.at(top)) : path.join(modules, name));
  if (isWithin(modules, gitDir) || isWithin(top, gitDir)) return gitDir;
  throw new GenieError('invalid_state', 'its .git leads out of the worktree');
}

function addressesOf(parent: Parent, { name, url }: Submodule): Address[] {
  const configured = parent.config.get(`submodule.${name}.url`);
  const addresses: Address[] = configured ? [{ url: configured, from: 'settings' }] : [];
  const isGiven = parent.isGivenSure && parent.given.some((one) => one.url === url);
  const declared = url && resolveUrl(url, parent.url);
  // The user's setting replaces a URL that the team was given, but not one that is new.
  if (declared && declared !== configured && !(configured && isGiven))
    addresses.push({ url: declared, from: isGiven ? 'given' : 'agent' });
  return addresses;
}

function reasonOf(error: unknown): string {
  const stderr = error instanceof GitError && error.failure !== 'timed_out' ? error.run.stderr : '';
  return oneLine(stderr || messageOf(error), 500);
}
