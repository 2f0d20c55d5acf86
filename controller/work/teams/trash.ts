import { readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Restored, TrashEntry, TrashFreed } from '../../../protocol/methods/rescue';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Teams } from '../../state/teams/teams';
import { isFolder, isWithin } from '../../support/files';
import { makePrivateFolder, namesIn } from '../../support/folders';
import type { Log } from '../../support/log';
import { sameName, suggestion } from '../../support/names';
import { KeyedQueue } from '../../support/serial';
import { DAY_MS } from '../../support/times';
import { deleteRef } from '../../system/git/locks';
import { Git } from '../../system/git/run';
import { inertGit } from '../../system/git/inert';
import { entriesIn, entryAt, partsOf, type Entry } from '../../system/git/trash/entries';
import { removeFolder, statOf } from '../../system/git/trash/folders';
import { freePath, restore } from '../../system/git/trash/restore';
import { slim } from '../../system/git/trash/slim';
import { isRepository } from '../../system/git/worktrees';
import { earlierEntries } from './earlier-rescues';

const ROUND_MS = 3_600_000;
const KEPT_MS = 30 * DAY_MS;
/** Beyond this, the oldest entries without unsaved work go early. */
const MAX_SAVED_BYTES = 2 * 2 ** 30;
/** Starts the name of a folder that is being deleted, which no team's name does. */
const DROPPED = '+dropped-';

export interface TrashDeps {
  paths: GeniePaths;
  teams: Pick<Teams, 'repositories'>;
  log: Log;
}

/** Lists, restores and frees removed worktrees. */
export class Trash {
  /** By entry. */
  private readonly turns = new KeyedQueue();
  private readonly rounds = new KeyedQueue();
  private readonly closing = new AbortController();
  private round?: NodeJS.Timeout;

  constructor(private readonly deps: TrashDeps) {}

  start(): void {
    try {
      // A sandbox can only hide what exists.
      makePrivateFolder(this.deps.paths.trash, { mayBeLink: true });
    } catch (error) {
      this.deps.log.error('Could not make the trash', error);
    }
    void this.tidy();
    this.round = setInterval(() => void this.tidy(), ROUND_MS).unref();
  }

  close(): Promise<void> {
    clearInterval(this.round);
    this.closing.abort();
    return this.rounds.drained();
  }

  /** Slims the new entries, and drops the old ones that hold no unsaved work. Never rejects. */
  tidy(now = Date.now()): Promise<void> {
    const { paths, log } = this.deps;
    const { signal } = this.closing;
    const attempt = async (name: string, task: () => Promise<unknown>): Promise<void> => {
      if (signal.aborted) return;
      await task().catch((error: unknown) =>
        log.info(`Could not tidy ${name} in the trash: ${messageOf(error)}`),
      );
    };
    return this.rounds.run('', async () => {
      for (const name of namesIn(paths.trash).filter((one) => one.startsWith(DROPPED)))
        await attempt(name, () => removeFolder(path.join(paths.trash, name)));
      for (const { name } of this.entries().filter(({ state }) => state === 'slimming'))
        await attempt(name, () => this.withEntry(name, (entry) => slim(entry, signal)));
      let bytes = 0;
      for (const entry of this.entries().filter(isSaved)) {
        const isOver = bytes + (entry.bytes ?? 0) > MAX_SAVED_BYTES && bytes > 0;
        if (isOver || now - entry.removedAt >= KEPT_MS) await attempt(entry.name, () => this.drop(entry));
        else bytes += entry.bytes ?? 0;
      }
    });
  }

  list({ team, all = false }: { team?: string | undefined; all?: boolean | undefined }): TrashEntry[] {
    return [...this.entries().map(viewOf), ...earlierEntries(this.deps.paths)].filter(
      (entry) => (all || entry.unsaved !== null) && (team === undefined || sameName(entry.team, team)),
    );
  }

  async restore(name: string, to: string | undefined): Promise<Restored> {
    const { paths, teams } = this.deps;
    const found = this.find(name);
    const restored = await this.withEntry(found.name, (entry) =>
      teams.repositories.run(entry.workspace, () => {
        if (to === undefined) makePrivateFolder(paths.restored, { mayBeLink: true });
        const folder = canonical(to ?? freePath(path.join(paths.restored, entry.name)));
        if (isWithin(canonical(paths.trash), folder))
          throw new GenieError('invalid_folder', `${folder} is in the trash. Choose another folder.`);
        if (statOf(folder) && !(isFolder(folder) && readdirSync(folder).length === 0)) {
          throw new GenieError(
            'already_exists',
            `${oneLine(folder, 500)} exists, and a restore overwrites nothing. Choose a new folder.`,
          );
        }
        return restore(entry, folder);
      }),
    );
    if (!restored) throw new GenieError('not_found', `"${found.name}" has just been deleted from the trash.`);
    return restored;
  }

  /**
   * Deletes the named entries, or else those of the workspace and of repositories that are gone. Such a repository may
   * only be moved or unplugged, so its unsaved work must be named.
   */
  async free(
    which: { names: string[] } | { workspace: string },
    { unsaved, dryRun }: { unsaved: boolean; dryRun: boolean },
  ): Promise<TrashFreed> {
    // Sizes are known, and late writes noticed, only after slimming.
    await this.tidy();
    const chosen =
      'names' in which
        ? [
            ...new Map(
              which.names.map((name) => this.find(name)).map((entry) => [entry.name, entry]),
            ).values(),
          ]
        : this.entries().filter(
            (entry) => entry.workspace === which.workspace || (isSaved(entry) && !isFolder(entry.workspace)),
          );
    const goes = (entry: Entry): boolean => unsaved || isSaved(entry);
    const [freed, kept] = [chosen.filter(goes), chosen.filter((entry) => !goes(entry))];
    if (!dryRun) for (const entry of freed) await this.drop(entry);
    const sum = (entries: Entry[]): number => entries.reduce((total, { bytes }) => total + (bytes ?? 0), 0);
    return { freed: freed.map(viewOf), freedBytes: sum(freed), kept: kept.map(viewOf), keptBytes: sum(kept) };
  }

  /** An entry that is still being filled belongs to the removal that fills it. */
  private entries(): Entry[] {
    return entriesIn(this.deps.paths.trash).filter(({ state }) => state !== 'moving');
  }

  private find(name: string): Entry {
    const entries = this.entries();
    const ofTeam = entries.filter(({ team }) => sameName(team, name));
    const [first, ...others] =
      [
        entries.filter((entry) => sameName(entry.name, name)),
        ofTeam.filter(({ unsaved }) => unsaved !== null),
        ofTeam.filter(({ label }) => label === ''),
        ofTeam,
      ].find((some) => some.length > 0) ?? [];
    if (first && others.length === 0) return first;
    if (first) {
      const names = [first, ...others].map((entry) => entry.name).join(', ');
      throw new GenieError(
        'ambiguous',
        `The trash has several worktrees of the team "${first.team}": ${names}. Name one of them.`,
      );
    }
    const earlier = earlierEntries(this.deps.paths).find((entry) => [entry.name, entry.team].includes(name));
    if (earlier) {
      throw new GenieError(
        'unsupported',
        `An earlier release saved "${earlier.name}", and genie leaves it as it is. ${path.join(earlier.folder, 'README.txt')} has the commands that get it back.`,
      );
    }
    const hint = suggestion(
      name,
      entries.map((entry) => entry.name),
    );
    throw new GenieError(
      'not_found',
      `The trash has no "${oneLine(name, 80)}".${hint} 'genie rescue ls --all' lists what it has.`,
    );
  }

  private withEntry<T>(name: string, task: (entry: Entry) => Promise<T>): Promise<T | undefined> {
    return this.turns.run(name, () => {
      const entry = entryAt(path.join(this.deps.paths.trash, name));
      return entry && task(entry);
    });
  }

  private drop({ name, removedAt }: Entry): Promise<unknown> {
    const { paths, teams } = this.deps;
    return this.withEntry(name, async (entry) => {
      if (entry.removedAt !== removedAt) return;
      const { folder, anchor, workspace } = entry;
      // Without its record, what a kill leaves of it is no entry.
      const dropped = freePath(path.join(paths.trash, DROPPED + name));
      renameSync(folder, dropped);
      rmSync(partsOf(dropped).record);
      await removeFolder(dropped);
      if (anchor === null || !(await isRepository(new Git(workspace)))) return;
      await teams.repositories.run(workspace, async () => {
        if (!entriesIn(paths.trash).some((other) => other.anchor?.ref === anchor.ref))
          await deleteRef(inertGit(workspace), anchor.ref);
      });
    });
  }
}

function isSaved({ state, unsaved }: Entry): boolean {
  return state === 'kept' && unsaved === null;
}

function viewOf({ name, team, label, workspace, removedAt, unsaved, bytes, folder }: Entry): TrashEntry {
  const expiresAt = unsaved === null ? new Date(removedAt + KEPT_MS).toISOString() : null;
  return {
    name,
    team,
    label,
    workspace,
    removedAt: new Date(removedAt).toISOString(),
    unsaved,
    expiresAt,
    bytes,
    folder,
    isEarlier: false,
  };
}

/** What a person is told about a removed worktree. Null if it held no unsaved work. */
export function noticeOf(entries: Entry[]): string | null {
  const notices = entries.flatMap(({ name, worktree, unsaved }) =>
    unsaved === null
      ? []
      : [`Saved from ${worktree}: ${unsaved}\nTo get it all back, run: genie rescue restore ${name}`],
  );
  return notices.length > 0 ? notices.join('\n') : null;
}
