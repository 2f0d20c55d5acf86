import type { Log } from '../support/log';
import type { Connection } from './connection';
import { COLLECT_EXITS } from './exits';
import { APPEARANCE, isTagged, listPanes, type TaggedRow } from './listing';
import type { Command } from './quoting';
import type { TmuxEvent } from './types';

/**
 * tmux compares this once a second and speaks only when it differs. Streaming the panes' output would be
 * quicker, but then a controller that stopped reading would block every agent.
 */
export const SUBSCRIBE: Command = [
  'refresh-client',
  '-B',
  `panes::#{S:#{W:#{window_active_clients}#{P:#{pane_id}/#{pane_dead}/${APPEARANCE} }}}`,
];

const SECOND_MS = 1000;
const CLOCK_SLACK_MS = 20;

/** Turns one connection's notifications into events, by comparing one listing of the panes with the last. */
export class Watcher {
  private rows = new Map<string, TaggedRow>();
  private lives: string | null = null;
  private viewers = '';
  private looking = false;
  private outdated = false;
  private readonly echoes = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly connection: Connection,
    private readonly emit: (event: TmuxEvent) => void,
    private readonly log: Log,
  ) {}

  /** False for a connection that never got as far as a listing. */
  get hasSeenPanes(): boolean {
    return this.lives !== null;
  }

  /** The pane's id on this connection, or undefined when there is no such pane. */
  async idOf(tag: string): Promise<string | undefined> {
    return (this.rows.get(tag) ?? (await listPanes(this.connection)).find((row) => row.tag === tag))?.id;
  }

  /** For a tag that is opened again before a look has noticed that its last pane closed. */
  forget(tag: string): void {
    this.rows.delete(tag);
  }

  /** Calls that arrive during a look share one further look. */
  look(): void {
    this.outdated = true;
    if (!this.looking) void this.catchUp();
  }

  stop(): void {
    for (const timer of this.echoes.values()) clearTimeout(timer);
  }

  private async catchUp(): Promise<void> {
    this.looking = true;
    try {
      while (this.outdated) {
        this.outdated = false;
        const askedAt = Date.now();
        const rows = (await listPanes(this.connection)).filter(isTagged);
        if (this.compare(rows, askedAt)) await this.connection.run(COLLECT_EXITS);
      }
    } catch (error) {
      if (this.connection.isOpen) this.log.error('Could not list the panes', error);
    } finally {
      this.looking = false;
    }
  }

  /** Returns whether a pane came, died or went. */
  private compare(rows: TaggedRow[], askedAt: number): boolean {
    const before = this.rows;
    this.rows = new Map(rows.map((row) => [row.tag, row]));
    const lives = summary(rows, (row) => [row.dead, row.exitCode, row.signal]);
    const viewers = summary(rows, (row) => [row.viewers]);
    const livesChanged = lives !== this.lives;
    const changed = livesChanged || viewers !== this.viewers;
    this.lives = lives;
    this.viewers = viewers;
    if (changed) this.emit({ type: 'panes' });
    for (const row of rows) {
      if (row.appearance !== before.get(row.tag)?.appearance) this.announceOutput(row, askedAt);
    }
    return livesChanged;
  }

  /**
   * tmux stamps activity in whole seconds, so more output in the same second shows no change.
   * The event is therefore repeated when that second ends.
   */
  private announceOutput({ tag, activeAt }: TaggedRow, askedAt: number): void {
    this.emit({ type: 'output', tag });
    clearTimeout(this.echoes.get(tag));
    this.echoes.delete(tag);
    const restOfSecond = (activeAt + 1) * SECOND_MS - askedAt;
    if (restOfSecond <= 0) return;
    const echo = (): void => {
      this.echoes.delete(tag);
      if (this.rows.has(tag)) this.emit({ type: 'output', tag });
    };
    this.echoes.set(tag, setTimeout(echo, Math.min(restOfSecond, SECOND_MS) + CLOCK_SLACK_MS));
  }
}

function summary(rows: TaggedRow[], facts: (row: TaggedRow) => unknown[]): string {
  return rows
    .map((row) => JSON.stringify([row.tag, ...facts(row)]))
    .sort()
    .join();
}
