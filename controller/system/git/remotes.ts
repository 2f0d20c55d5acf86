// Which remote a base comes from, and which one a branch is pushed to.
import type { RemoteId } from '../../entities/team';
import { addressesOf, addressOf } from './address';
import { settingsOf } from './config';
import type { Git } from './run';

/** A URL as the settings have it, and as git uses it once `insteadOf` has applied. */
export interface RemoteUrl {
  written: string;
  used: string;
}

export interface Remote {
  /** Its branches are tracked under this name. */
  name: string;
  /** Git's name for it. A fork's parent that has no remote of its own is reached with the fork's settings. */
  via: string;
  url: RemoteUrl;
  pushUrl: RemoteUrl;
}

export function trackingRef({ name }: Pick<Remote, 'name'>, branch: string): string {
  return `refs/remotes/${name}/${branch}`;
}

export function idOf(remote: Remote): RemoteId {
  return { name: remote.name, repository: repositoryOf(remote) };
}

/** It leaves out the user and the host, since a URL may hold a password and may change from https to ssh. */
function repositoryOf({ url }: Remote): string {
  return addressOf(url.written)?.path.toLowerCase() ?? url.written;
}

/** A repository's remotes, and what its settings say about them. */
export class Remotes {
  readonly all: Remote[];
  /** What `gh repo set-default` has chosen. */
  private readonly chosen: Remote | undefined;

  private constructor(
    configured: Remote[],
    private readonly settings: Map<string, string[]>,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    [this.chosen] = configured.flatMap((remote) => {
      const choice = settings.get(`remote.${remote.name}.gh-resolved`)?.at(-1);
      if (choice === undefined) return [];
      const repository = choice.split('/').slice(-2).join('/');
      if (!/^[\w-]+\/[\w.-]+$/.test(repository)) return [remote];
      const known = configured.find((each) => repositoryOf(each) === repository.toLowerCase());
      return [known ?? parentOf(remote, repository, configured)];
    });
    this.all = [...new Set([...configured, ...(this.chosen ? [this.chosen] : [])])];
  }

  static async of(git: Git): Promise<Remotes> {
    const settings = new Map<string, string[]>();
    for (const { key, value } of (await settingsOf(git)).entries)
      settings.set(key, [...(settings.get(key) ?? []), value]);
    const listing = await git.run(['remote', '--verbose']);
    const rows = [...listing.matchAll(/^(\S+)\t(.+) \((fetch|push)\)/gm)];
    const configured = rows.flatMap(([, name = '', used = '', use]): Remote[] => {
      const written = settings.get(`remote.${name}.url`)?.[0];
      if (use !== 'fetch' || written === undefined) return [];
      const pushUrl = {
        written: settings.get(`remote.${name}.pushurl`)?.[0] ?? written,
        used: rows.find((row) => row[1] === name && row[3] === 'push')?.[2] ?? used,
      };
      return [{ name, via: name, url: { written, used }, pushUrl }];
    });
    return new Remotes(configured, settings, git.env);
  }

  /** It follows a rename, as by `gh repo fork`, which also gives the old name to the fork. */
  find(id: RemoteId | null): Remote | undefined {
    const same = this.all.filter((remote) => repositoryOf(remote) === id?.repository);
    return same.find(({ name }) => name === id?.name) ?? same[0] ?? this.named(id?.name);
  }

  /** `origin`, or else the first. */
  usual(): Remote | undefined {
    return this.named('origin') ?? this.all[0];
  }

  /** Splits a name such as `upstream/main`. */
  split(name: string): { remote?: Remote; branch: string } {
    const [remote] = this.all
      .filter((each) => name.startsWith(`${each.name}/`))
      .sort((one, other) => other.name.length - one.name.length);
    return remote ? { remote, branch: name.slice(remote.name.length + 1) } : { branch: name };
  }

  /** Where to look for a base, in order: where pull requests go, where the branch pulls from, and the fork. */
  async sourcesOf(branch: string | undefined): Promise<Remote[]> {
    const target = await this.target();
    if (!target) return [];
    const others = [this.followedBy(branch), await this.forkOf(target), this.usual()];
    return [...new Set([target, ...others.filter((remote) => remote !== undefined)])];
  }

  /** Where `branch` is pushed, if it started from the branch `base` of `source`. */
  async destinationOf(branch: string, base: string, source: Remote): Promise<Remote> {
    // A branch that follows its base does not say by that where it is pushed.
    const followsItself = this.setting(`branch.${branch}.merge`) === `refs/heads/${branch}`;
    return (
      this.named(this.setting(`branch.${branch}.pushremote`)) ??
      this.named(this.setting(`branch.${base}.pushremote`)) ??
      this.pushDefault() ??
      (followsItself ? this.followedBy(branch) : undefined) ??
      (await this.forkOf(source)) ??
      source
    );
  }

  /** Where pull requests go. Like gh, it prefers `upstream` to `origin`. */
  private async target(): Promise<Remote | undefined> {
    if (this.chosen) return this.chosen;
    const origin = this.named('origin');
    const isShared = (remote: Remote | undefined): remote is Remote =>
      remote !== undefined && remote.name !== 'fork' && remote !== this.pushDefault();
    const followed = ['main', 'master'].map((branch) => this.followedBy(branch)).filter(isShared);
    for (const remote of [this.named('upstream'), ...followed])
      if (remote && (!origin || (await this.sharesHost(remote, origin)))) return remote;
    return origin ?? this.all.find(isShared) ?? this.all[0];
  }

  /** The user's own fork, going by the names that gh and custom give it. */
  private async forkOf(source: Remote): Promise<Remote | undefined> {
    const origin = this.named('origin');
    const isParent = source.name === 'upstream' || source.name !== source.via;
    const others = this.all.filter((remote) => remote !== source);
    const guesses = [
      this.pushDefault(),
      this.named('fork'),
      isParent || (await this.target()) !== origin ? origin : undefined,
      ...(isParent
        ? [this.followedBy('main'), this.followedBy('master'), others.length === 1 ? others[0] : undefined]
        : []),
    ];
    for (const remote of guesses) {
      if (remote === source && !isParent) return undefined;
      if (remote && remote !== source && (await this.sharesHost(remote, source))) return remote;
    }
    return undefined;
  }

  /** No pull request goes from one server to another, so a remote elsewhere is neither fork nor parent. */
  private async sharesHost(one: Remote, other: Remote): Promise<boolean> {
    if (one === other) return true;
    const [ours = [], theirs = []] = await Promise.all(
      [one, other].map(({ url }) => addressesOf([url.used, url.written], this.env)),
    );
    return (
      ours.length + theirs.length === 0 || ours.some(({ host }) => theirs.some((each) => each.host === host))
    );
  }

  private followedBy(branch: string | undefined): Remote | undefined {
    return branch === undefined ? undefined : this.named(this.setting(`branch.${branch}.remote`));
  }

  private pushDefault(): Remote | undefined {
    return this.named(this.setting('remote.pushdefault'));
  }

  private named(name: string | undefined): Remote | undefined {
    return this.all.find((remote) => remote.name === name);
  }

  private setting(key: string): string | undefined {
    return this.settings.get(key)?.at(-1);
  }
}

/** The repository of that name on the fork's server. It goes by its owner's name, if no remote has that. */
function parentOf(fork: Remote, repository: string, others: Remote[]): Remote {
  const moved = (url: string): string => url.replace(/[^/:]+\/[^/]+?(\.git)?\/*$/, `${repository}$1`);
  const url = { written: moved(fork.url.written), used: moved(fork.url.used) };
  const owner = repository.slice(0, repository.indexOf('/'));
  const name = others.some((remote) => remote.name === owner) ? repository.replace('/', '-') : owner;
  return { name, via: fork.name, url, pushUrl: url };
}
