// A worktree's own clone of one submodule. It borrows no object, so nothing that happens to its sources can break it.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { readIfFile } from '../../../support/files';
import { namesIn } from '../../../support/folders';
import { FETCH_DEADLINE_MS } from '../base';
import { commitOf } from '../changes';
import { leavesPointers } from '../lfs';
import { GitError, type Git } from '../run';
import { configIn, type Submodule } from './declared';

/** Marks genie's checkouts in the reflog. */
const ACTION = 'genie';
const BRANCHES = 'refs/remotes/origin/*';
const FETCH = ['fetch', '--quiet', '--update-shallow', '--no-auto-gc', '--no-write-fetch-head'];
/** For a path that the user's own settings or checkouts have given. */
const ALLOW_FILE = ['-c', 'protocol.file.allow=always'];

export interface Address {
  url: string;
  /** Who chose it: the user's git settings, a commit that no agent made, or perhaps an agent. */
  from: 'settings' | 'given' | 'agent';
}

/** The same runner for commands in a submodule, whatever the user's defaults are for a new repository. */
export function forSubmodules(git: Git): Git {
  const settings = [
    'core.hooksPath=/dev/null',
    'core.fsmonitor=',
    'core.logAllRefUpdates=true',
    'clone.defaultRemoteName=origin',
    'protocol.version=2',
  ];
  return git.with({
    GIT_CONFIG_PARAMETERS: settings.map((setting) => `'${setting}'`).join(' '),
    // As `git submodule` does. It refuses the protocols that run programs or read local folders.
    GIT_PROTOCOL_FROM_USER: '0',
    GIT_DEFAULT_REF_FORMAT: 'files',
    GIT_REFLOG_ACTION: ACTION,
  });
}

export class Clone {
  constructor(
    /** Runs in the checkout that has the submodule. */
    private readonly git: Git,
    readonly gitDir: string,
    readonly top: string,
    /** The git folders of the user's own clones. */
    private readonly sources: string[],
  ) {}

  get isCheckedOut(): boolean {
    return existsSync(path.join(this.top, '.git')) && existsSync(path.join(this.gitDir, 'index'));
  }

  /** Whether genie was the last to move HEAD. */
  get isAsGiven(): boolean {
    return readIfFile(path.join(this.gitDir, 'logs/HEAD')).endsWith(`\t${ACTION}\n`);
  }

  /** Null unless it is checked out. A detached HEAD is read without git, which might need a sandbox. */
  async head(): Promise<string | null> {
    if (!this.isCheckedOut) return null;
    const text = readIfFile(path.join(this.gitDir, 'HEAD')).trim();
    return /^[0-9a-f]{40,64}$/.test(text) ? text : commitOf(this.inside(), 'HEAD');
  }

  /** Makes the git folder, unless it is there. A sandbox can write it, so it shares no file with the user's clone. */
  async create(url: string, commit: string): Promise<void> {
    if (existsSync(path.join(this.gitDir, 'refs'))) return;
    const [source] = this.sources;
    if (source === undefined) {
      const format = `--object-format=${commit.length === 40 ? 'sha1' : 'sha256'}`;
      await this.git.run(['init', '--quiet', '--bare', '--template=', format, '--', this.gitDir]);
    } else {
      const flags = ['--quiet', '--bare', '--dissociate', '--no-hardlinks', '--template='];
      await this.git.run([...ALLOW_FILE, 'clone', ...flags, '--', source, this.gitDir]);
      const config = await configIn(this.git, ['--file', path.join(source, 'config')]);
      if (config.has('remote.origin.promisor')) await this.run(['config', 'remote.origin.promisor', 'true']);
    }
    await this.run(['config', '--', 'remote.origin.url', url]);
    await this.run(['config', 'remote.origin.fetch', `+refs/heads/*:${BRANCHES}`]);
    if (source === undefined) return;
    // This drops the user's own branches, which a fresh clone would not have.
    const refspecs = [`+${BRANCHES}:${BRANCHES}`, '+refs/genie/none/*:refs/heads/*'];
    await this.run([...ALLOW_FILE, ...FETCH, '--prune', '--update-head-ok', '--', source, ...refspecs]);
    // If HEAD were at the commit already, the first checkout would leave no mark in the reflog.
    await this.run(['symbolic-ref', 'HEAD', 'refs/heads/unborn']);
  }

  /** Whether it has the commit, if need be from one of the user's clones. */
  async takeLocally(commit: string): Promise<boolean> {
    if (await this.has(commit)) return true;
    for (const source of this.sources) {
      if (await succeeds(this.takeFrom(source, commit))) return true;
    }
    return false;
  }

  /**
   * Fetches the commit, or throws git's reason. `outside` is given if this clone's git runs in a sandbox, which lacks
   * the user's logins. It then fetches first, into a folder that no sandbox can write, unless an agent chose the URL.
   */
  async download(address: Address, submodule: Submodule, outside?: Git): Promise<void> {
    if (!outside || address.from === 'agent') return fetchInto(this.git, this.gitDir, address, submodule);
    const folder = await mkdtemp(path.join(tmpdir(), 'genie-submodule-'));
    try {
      await new Clone(outside, folder, folder, []).create(address.url, submodule.commit);
      mkdirSync(path.join(folder, 'objects/info'), { recursive: true });
      const known = this.sources.map((source) => `${path.join(source, 'objects')}\n`);
      writeFileSync(path.join(folder, 'objects/info/alternates'), known.join(''));
      await fetchInto(outside, folder, address, submodule);
      await this.takeFrom(folder, submodule.commit);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Without `force`, git refuses to overwrite an uncommitted change. */
  async checkOut(commit: string, { force }: { force: boolean }): Promise<void> {
    const isNew = !this.isCheckedOut;
    if (!existsSync(path.join(this.top, '.git'))) {
      await this.run(['config', 'core.bare', 'false']);
      await this.git.run(['init', '--quiet', `--separate-git-dir=${this.gitDir}`, '--', this.top]);
    }
    // The commit may be on no branch. Under this name, nobody takes it for unpushed work of the worktree's.
    await this.run(['update-ref', `refs/remotes/genie/${commit}`, commit]);
    // Git LFS looks for its files beside these folders before it downloads them.
    const others = this.sources.map((source) => JSON.stringify(path.join(source, 'objects')));
    const git = this.inside().with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: others.join(path.delimiter) });
    await git.run([
      'checkout',
      '--quiet',
      '--detach',
      force || isNew ? '--force' : '--no-overwrite-ignore',
      commit,
    ]);
    const hasLargeFiles = this.sources.some((source) => namesIn(path.join(source, 'lfs/objects')).length > 0);
    if (hasLargeFiles && leavesPointers(await configIn(git, []), git.env)) await git.run(['lfs', 'checkout']);
  }

  inside(): Git {
    return this.git.at(this.top);
  }

  private has(commit: string): Promise<boolean> {
    return hasCommit(this.git, this.gitDir, commit);
  }

  private async takeFrom(source: string, commit: string): Promise<void> {
    await this.run([...ALLOW_FILE, ...FETCH, '--', source, `+${BRANCHES}:${BRANCHES}`, commit]);
  }

  private run(args: string[]): Promise<string> {
    return this.git.run([`--git-dir=${this.gitDir}`, ...args]);
  }
}

async function fetchInto(
  git: Git,
  gitDir: string,
  { url, from }: Address,
  { commit, isShallow }: Submodule,
): Promise<void> {
  const options = [`--git-dir=${gitDir}`, ...(from === 'settings' ? ALLOW_FILE : [])];
  // A download may take long, but a server that does not answer must not.
  await git.run([...options, 'ls-remote', '--', url, 'HEAD'], FETCH_DEADLINE_MS);
  if (!isShallow) await git.run([...options, ...FETCH, '--', url, `+refs/heads/*:${BRANCHES}`]);
  if (await hasCommit(git, gitDir, commit)) return;
  await git.run([...options, ...FETCH, ...(isShallow ? ['--depth=1'] : []), '--', url, commit]);
}

function hasCommit(git: Git, gitDir: string, commit: string): Promise<boolean> {
  // With this flag, a partial clone does not ask its remote.
  const args = ['rev-list', '--no-walk', '--missing=allow-any', `${commit}^{commit}`, '--'];
  return succeeds(git.run([`--git-dir=${gitDir}`, ...args]));
}

function succeeds(command: Promise<unknown>): Promise<boolean> {
  return command.then(
    () => true,
    (error: unknown) => {
      if (error instanceof GitError) return false;
      throw error;
    },
  );
}
