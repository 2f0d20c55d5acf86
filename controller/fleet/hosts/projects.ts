import { existsSync } from 'node:fs';
import path from 'node:path';
import type { DataSource } from 'typeorm';
import { Checkout } from '../../entities/checkout';
import { Git } from '../../system/git/run';

/** How long git's word on a workspace is taken as current. */
const FRESH_MS = 60_000;

/** One host's checkout. */
export type Site = Pick<Checkout, 'host' | 'workspace'>;

/** The same for every way of writing a repository's address, and without any credentials. */
export function originKey(url: string): string {
  const withScheme = /^[a-z][\w+.-]*:\/\/(?:[^/]*@)?([^/]*?)(?::\d+)?(\/[^?#]*)/i.exec(url);
  const [, server = '', folder = url] = withScheme ?? /^(?:[^/]*@)?([^/:]+):(.*)/.exec(url) ?? [];
  const plain = path.posix.join('/', folder).replace(/(\/?\.git)?\/*$/, '');
  return server ? `${server}${plain}`.toLowerCase() : plain;
}

/** Tells which of the other hosts' workspaces are checkouts of the same repository as one of this host's. */
export class Projects {
  private readonly announced = new Map<string, { at: number; done: Promise<void> }>();

  constructor(
    private readonly db: DataSource,
    private readonly host: string,
    private readonly onChange: () => void,
  ) {}

  async sitesOf(workspace: string): Promise<Site[]> {
    await this.announce(workspace);
    return this.sitesLike({ host: this.host, workspace });
  }

  /**
   * The other hosts' checkouts of the same project: those with the same origin or root commit. A forgotten
   * host's checkouts are not listed; they are kept only to tell which project its mail belongs to.
   */
  sitesLike({ host, workspace }: Site): Promise<Site[]> {
    return this.db.query<Site[]>(
      `SELECT other.host, other.workspace FROM checkouts AS own
       JOIN checkouts AS other ON other.origin = own.origin OR other.root_commit = own.root_commit
       WHERE own.host = $1 AND own.workspace = $2 AND other.host <> $1
         AND other.host IN (SELECT name FROM hosts)
       ORDER BY other.host, (other.origin = own.origin) IS NOT TRUE, other.workspace`,
      [host, workspace],
    );
  }

  /** Lets the other hosts know of a workspace. */
  announce(workspace: string): Promise<void> {
    const known = this.announced.get(workspace);
    if (known && Date.now() - known.at < FRESH_MS) return known.done;
    const done = this.describe(workspace).catch((error: unknown) => {
      this.announced.delete(workspace);
      throw error;
    });
    this.announced.set(workspace, { at: Date.now(), done });
    return done;
  }

  /** Announces these afresh, and takes back others whose folders are gone. */
  async announceAll(inUse: string[]): Promise<void> {
    this.announced.clear();
    for (const { workspace } of await this.db.manager.findBy(Checkout, { host: this.host })) {
      if (!inUse.includes(workspace) && !existsSync(workspace))
        await this.db.manager.delete(Checkout, { host: this.host, workspace });
    }
    for (const workspace of new Set(inUse)) await this.announce(workspace);
  }

  private async describe(workspace: string): Promise<void> {
    const { manager } = this.db;
    const site = { host: this.host, workspace };
    const before = await manager.findOneBy(Checkout, site);
    const ask = (...args: string[]): Promise<string | null> => new Git(workspace).run(args).catch(() => null);
    const url = await ask('config', '--local', 'remote.origin.url');
    const origin = url ? originKey(url.startsWith('.') ? path.resolve(workspace, url) : url) : null;
    // The walk to the root is long in a large repository, so a known one is only checked.
    const isKnown = before?.rootCommit && (await ask('cat-file', '-e', before.rootCommit)) !== null;
    const rootCommit = isKnown
      ? before.rootCommit
      : await ask('rev-list', '--first-parent', '--max-parents=0', 'HEAD', '--');
    if (origin === null && rootCommit === null) return;
    if (before?.origin === origin && before.rootCommit === rootCommit) return;
    await manager.upsert(Checkout, { ...site, origin, rootCommit }, ['host', 'workspace']);
    this.onChange();
  }
}
