import { EventEmitter } from 'node:events';
import type { DataSource } from 'typeorm';
import { coalesce } from '../../../protocol/coalesce';
import { GenieError } from '../../../protocol/errors';
import type { Presence } from '../../../protocol/hosts';
import { oneLine } from '../../../protocol/text';
import { sameName, suggestion } from '../../support/names';

/** SQL on a row of `hosts`. A silence this long is judged by the database's clock alone. */
export const IS_RECENT = "(hosts.backend IS NOT NULL AND hosts.seen_at > now() - interval '15 seconds')";
/**
 * SQL on a row of `hosts`. A killed controller's connection closes at once, so it shows as
 * offline before its heartbeat is missed.
 */
export const IS_ONLINE = `(${IS_RECENT} AND hosts.backend IN (SELECT pid FROM pg_stat_activity))`;

export interface Member {
  name: string;
  instance: string;
  version: string;
  acceptsRemote: boolean;
  seenAt: Date;
  isOnline: boolean;
}

/** The fleet's hosts, as last read. Emits `change` when one comes, goes or changes its mind about requests. */
export class Roster extends EventEmitter<{ change: [] }> {
  private members: Member[] = [];

  constructor(
    private readonly db: DataSource,
    readonly self: string,
  ) {
    super();
    this.setMaxListeners(0);
  }

  readonly refresh = coalesce(async () => {
    this.take(
      await this.db.query<Member[]>(
        `SELECT name, instance, version, accepts_remote AS "acceptsRemote", seen_at AS "seenAt",
                ${IS_ONLINE} AS "isOnline"
         FROM hosts ORDER BY name`,
      ),
    );
  });

  /** Without the database, no host is heard from. */
  loseSight(): void {
    this.take(this.members.map((member) => ({ ...member, isOnline: false })));
  }

  others(): Member[] {
    return this.members.filter(({ name }) => name !== this.self);
  }

  find(name: string): Member | undefined {
    return this.members.find((member) => member.name === name);
  }

  presenceOf(name: string): Presence {
    return this.find(name)?.isOnline ? 'online' : 'offline';
  }

  /** As it is now, by its name in any letter case. */
  async get(name: string): Promise<Member> {
    await this.refresh();
    const member = this.find(name) ?? this.members.find((each) => sameName(each.name, name));
    if (member) return member;
    const hint = suggestion(
      name,
      this.members.map((each) => each.name),
    );
    throw new GenieError(
      'not_found',
      `There is no host "${oneLine(name, 80)}".${hint} 'genie hosts' lists them.`,
    );
  }

  private take(members: Member[]): void {
    const gist = (list: Member[]): string => JSON.stringify(list.map((each) => ({ ...each, seenAt: null })));
    const hasChanged = gist(members) !== gist(this.members);
    this.members = members;
    if (hasChanged) this.emit('change');
  }
}

export function refusalBy(host: string): GenieError {
  return new GenieError(
    'host_refused',
    `The host "${host}" takes no requests from other hosts. To allow them, set "host": {"acceptRemote": true} in its own $GENIE_HOME/settings.json.`,
    { host },
  );
}
