import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { canonical } from '../../../protocol/paths';
import { isWithin, readJson, replaceFile } from '../../support/files';
import { namesIn } from '../../support/folders';
import { KINDS, type Content } from './content';
import type { Git } from './run';
import { ownGitFolderOf } from './workspace';

/** An agent can write the record, so nothing in it may lead out of the worktree. */
const inside = z.string().refine((file) => !file.split('/').includes('..'));
const digests = z.record(inside, z.string()).default(() => ({}));
const paths = z.array(inside).default(() => []);
const version = z.object({ kind: z.enum(KINDS), id: z.hex() }).nullable();
const edit = z.object({ file: inside, without: version, with: version });

const schema = z.object({
  /** What `.worktreeinclude` brought, with a digest of each file as it was then. */
  copied: digests,
  /** The files in `copied` that came as the user's git hooks instead. */
  hooks: paths,
  /** The files that the set-up made, and a new worktree's ignored files, each with its digest at that time. */
  generated: digests,
  /** Folders that belong wholly to the set-up, each with the time of the set-up's last change in it. */
  folders: z.record(z.string(), z.number()).default(() => ({})),
  /**
   * The set-up's edits to files that it did not create. `isAside` marks one that is undone
   * for now and must be redone.
   */
  edits: z.array(edit.extend({ isAside: z.boolean() })).default(() => []),
  /** Earlier edits of the set-up that are no longer on disk, but may be in a commit. */
  pastEdits: z.array(edit).default(() => []),
  /**
   * Copied or generated paths that a merge has since added to the repository. They count
   * as its files while tracked.
   */
  adopted: paths,
  /** Files that changed while both the set-up and an agent were running, so that either may have changed them. */
  unsure: paths,
  /** A digest of the set-up command that last ran. Empty if some of its output has been lost since. */
  command: z.string().optional(),
  /** The worktree's state before a run of the set-up whose changes have not been recorded yet. */
  run: z
    .object({
      command: z.string(),
      isShared: z.boolean(),
      head: z.hex(),
      untracked: paths,
      uncommitted: z.record(inside, version),
      /** The copied and generated files that nobody had changed. */
      untouched: paths,
    })
    .optional(),
});

/** Refers to a file's content that is stored beside the record. */
export type Version = z.output<typeof version>;
export type Edit = z.output<typeof edit>;
export type LocalState = z.output<typeof schema>;

/**
 * The record of what genie put into a worktree. It is kept in the worktree's git folder, where git
 * neither shows nor commits it.
 */
export class LocalRecord {
  private constructor(
    private readonly file: string,
    private readonly store: string,
    readonly state: LocalState,
  ) {}

  static async read(git: Git): Promise<LocalRecord> {
    const folder = await ownGitFolderOf(git);
    const file = path.join(folder, 'genie-files.json');
    const state = schema.safeParse(readJson(file)).data ?? schema.parse({});
    // A folder on the way to an edited file may have become a link.
    const top = canonical(git.cwd);
    state.edits = state.edits.filter((one) =>
      isWithin(top, canonical(path.dirname(path.join(top, one.file)))),
    );
    return new LocalRecord(file, path.join(folder, 'genie-versions'), state);
  }

  get isEmpty(): boolean {
    const { copied, generated, folders, edits, pastEdits } = this.state;
    return [copied, generated, folders, edits, pastEdits].every((part) => Object.keys(part).length === 0);
  }

  /** Whether the path was copied or made by the set-up. */
  has(file: string): boolean {
    const { copied, generated } = this.state;
    return Object.hasOwn(copied, file) || Object.hasOwn(generated, file) || this.folderOf(file) !== undefined;
  }

  /** The set-up's folder that the path is, or lies in. */
  folderOf(file: string): string | undefined {
    return foldersOn(file).find((folder) => Object.hasOwn(this.state.folders, folder));
  }

  isAsLeft(file: string, digest: string | null): boolean {
    return digest === this.state.copied[file] || digest === this.state.generated[file];
  }

  keep(content: Content): Version {
    if (!content) return null;
    const id = createHash('sha256').update(content.bytes).digest('hex');
    const file = path.join(this.store, id);
    if (!existsSync(file)) {
      mkdirSync(this.store, { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.tmp`, content.bytes, { mode: 0o600, flush: true });
      renameSync(`${file}.tmp`, file);
    }
    return { kind: content.kind, id };
  }

  contentOf(kept: Version): Content {
    return kept && { kind: kept.kind, bytes: readFileSync(path.join(this.store, kept.id)) };
  }

  save(): void {
    replaceFile(this.file, JSON.stringify(this.state));
  }

  /** Deletes the contents that no edit needs. */
  prune(): void {
    const { edits, pastEdits } = this.state;
    const needed = new Set([...edits, ...pastEdits].flatMap((one) => [one.without?.id, one.with?.id]));
    for (const id of namesIn(this.store)) if (!needed.has(id)) rmSync(path.join(this.store, id));
  }
}

/**
 * `a/b` gives `a/` and `a/b/`. The path itself is included because git may name a nested
 * repository without its slash.
 */
export function foldersOn(file: string): string[] {
  const names = file.split('/').filter(Boolean);
  return names.map((_, at) => `${names.slice(0, at + 1).join('/')}/`);
}
