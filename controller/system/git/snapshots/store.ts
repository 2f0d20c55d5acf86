// Snapshots live in a repository of genie's own, so the user's git can't list, push or prune them.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { GenieError } from '../../../../protocol/errors';
import { flush, replaceFile, replaceFileQuickly } from '../../../support/files';
import { KeyedQueue } from '../../../support/serial';
import { Git } from '../run';

/** The git state of the checkout, or of a repository inside it. Index and pack are names of parts. */
export interface RepositoryState {
  /** Empty for the checkout itself; else with a final slash. */
  folder: string;
  head: string | null;
  branch: string | null;
  /** Such as "a rebase", if one was under way. */
  operation: string | null;
  /** `shared` is the other half of a split index. */
  index: { part: string; modifiedMs: number; shared: Record<string, string> } | null;
  /** Its recent commits and staged contents, which its own git may prune. */
  pack: string | null;
  /** The text of its `.git`, where that is a file. */
  link: string | null;
}

/** Its paths are raw, as in `paths.ts`. */
export interface Snapshot {
  id: string;
  /** The folder that it was taken from, within the checkout. It differs once another `.git` is nearest to that folder. */
  prefix: string;
  /** Every file's own bytes, also those in nested repositories. */
  tree: string;
  /** The permissions of a plain file, and of each file that has others than git would give it. */
  usualMode: number;
  modes: [file: string, mode: number][];
  /** The checkout's own comes first. */
  repositories: RepositoryState[];
  /** What was there, and is not in `tree`. */
  leftOut: LeftOut[];
}

export type Head = Pick<RepositoryState, 'head' | 'branch'>;

/** Where the checkout's own HEAD was, or that of the repository in `folder`. */
export function headIn({ repositories }: Snapshot, folder = ''): Head {
  const { head = null, branch = null } = repositories.find((state) => state.folder === folder) ?? {};
  return { head, branch };
}

/** What a restore took out of a repository, for when the snapshot from before it is restored in turn. */
export interface Displaced {
  folder: string;
  pack: string | null;
  /** A branch other than the current one that was moved. Null stands for no such branch. */
  moved: { branch: string; from: string | null; to: string | null } | null;
}

const CONFIG = `[core]
repositoryformatversion = 0
filemode = true
symlinks = true
ignorecase = false
precomposeunicode = false
protectNTFS = false
autocrlf = false
compression = 1
quotepath = false
attributesFile = /dev/null
hooksPath = /dev/null
[index]
version = 4
skipHash = true
[gc]
auto = 0
`;
/** This file outranks every `.gitattributes`, so that no filter runs and no byte is converted. */
const ATTRIBUTES = '* -text -crlf -ident !eol !filter !working-tree-encoding !diff\n';

/** A snapshot this young may be on its way into a checkpoint, or in use for a preview. */
const FRESH_MS = 60_000;
/** The system has written older files to the disk by itself: Linux does after 30 seconds. */
const UNWRITTEN_MS = 300_000;

export class SnapshotStore {
  private readonly folders = new KeyedQueue();
  private readonly takenAt = new Map<string, number>();
  private sweep: Promise<unknown> = Promise.resolve();

  /** `closed` is a folder that no snapshot holds, even where it lies in a checkout: genie's home. */
  constructor(
    readonly folder: string,
    readonly closed: string = folder,
  ) {}

  /** Runs a task on one checkout, after the earlier ones on it and after any sweep. */
  inTurn<T>(top: string, task: () => Promise<T>): Promise<T> {
    const { sweep } = this;
    return this.folders.run(top, async () => {
      await sweep;
      this.create();
      return task();
    });
  }

  /** Runs a task while no other runs. */
  alone<T>(task: () => Promise<T>): Promise<T> {
    const result = Promise.all([this.sweep, this.folders.drained()]).then(task);
    this.sweep = result.catch(() => undefined);
    return result;
  }

  /** Git in the store. It reads none of the user's settings. */
  git(): Git {
    const env = { PATH: process.env.PATH, DEVELOPER_DIR: process.env.DEVELOPER_DIR };
    return new Git(this.folder, env, {
      GIT_DIR: this.folder,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
    });
  }

  fileOf(...names: string[]): string {
    return path.join(this.folder, ...names);
  }

  has(id: string): boolean {
    return existsSync(this.fileOf('snapshots', id));
  }

  read(id: string): Snapshot {
    if (this.has(id))
      return { ...(JSON.parse(readFileSync(this.fileOf('snapshots', id), 'utf8')) as Snapshot), id };
    throw new GenieError(
      'not_found',
      `The files of that checkpoint are no longer in ${this.folder}. Choose a later checkpoint.`,
    );
  }

  /** Equal contents get the same id. */
  write(contents: Omit<Snapshot, 'id'>): Snapshot {
    const text = JSON.stringify(contents);
    const id = nameOf(text);
    if (!this.has(id)) {
      this.setRef(`snapshots/${id}`, contents.tree);
      replaceFileQuickly(this.fileOf('snapshots', id), text);
    }
    this.takenAt.set(id, Date.now());
    return { ...contents, id };
  }

  /** The ids of the snapshots that were taken just now. */
  fresh(): string[] {
    for (const [id, at] of this.takenAt) if (Date.now() - at > FRESH_MS) this.takenAt.delete(id);
    return [...this.takenAt.keys()];
  }

  setRef(name: string, tree: string): void {
    replaceFileQuickly(this.fileOf('refs', name), `${tree}\n`);
  }

  displacedFrom(id: string): Displaced[] {
    const file = this.fileOf('displaced', id);
    return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Displaced[]) : [];
  }

  addDisplaced(id: string, displaced: Displaced): void {
    replaceFile(this.fileOf('displaced', id), JSON.stringify([...this.displacedFrom(id), displaced]));
  }

  /** Keeps bytes that are no file of the checkout, and gives their name. */
  async writePart(bytes: Buffer): Promise<string> {
    const name = nameOf(bytes);
    const file = this.fileOf('parts', name);
    if (!existsSync(file)) replaceFileQuickly(file, await promisify(gzip)(bytes, { level: 1 }));
    return name;
  }

  async readPart(name: string): Promise<Buffer> {
    return promisify(gunzip)(await readFile(this.fileOf('parts', name)));
  }

  /** Snapshots don't wait for the disk. Call this before one becomes the only copy of a file. */
  async makeDurable(): Promise<void> {
    const since = Date.now() - UNWRITTEN_MS;
    for (const part of ['objects', 'parts', 'refs', 'snapshots']) {
      if (!existsSync(this.fileOf(part))) continue;
      const names = await readdir(this.fileOf(part), { recursive: true });
      // A draft is another checkout's, and is about to be renamed.
      for (const name of ['', ...names.filter((each) => !each.includes('tmp'))]) {
        const file = this.fileOf(part, name);
        if ((await stat(file)).ctimeMs > since) await flush(file);
      }
    }
  }

  private create(): void {
    if (existsSync(this.fileOf('HEAD'))) return;
    for (const name of ['objects', 'refs']) mkdirSync(this.fileOf(name), { recursive: true, mode: 0o700 });
    replaceFile(this.fileOf('config'), CONFIG);
    replaceFile(this.fileOf('info', 'attributes'), ATTRIBUTES);
    replaceFile(this.fileOf('HEAD'), 'ref: refs/heads/none\n');
  }
}

function nameOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}
