import { randomUUID } from 'node:crypto';
import type { DataSource } from 'typeorm';
import { controllerLost } from '../../../protocol/client';
import { GenieError } from '../../../protocol/errors';
import type { RemoteCall } from '../../entities/remote-call';
import { outageIn } from '../../system/store/outage';
import type { HostName } from './host-name';
import type { FleetLink } from './link';
import type { Member, Roster } from './roster';
import { addJob, type Notice, type RemoteRequest, type Reply } from './wire';

const START_WITHIN_SECONDS = 15;

export interface RequestsDependencies {
  db: DataSource;
  hostName: HostName;
  link: FleetLink;
  roster: Roster;
}

type Asked = Pick<RemoteRequest, 'method' | 'params' | 'caller' | 'deny'>;
type Outcome = Pick<RemoteCall, 'state' | 'reply'>;

/** Asks other hosts. A request runs once at most, and one that is reported as not done never runs. */
export class Requests {
  constructor(private readonly deps: RequestsDependencies) {}

  async ask(host: string, asked: Asked, signal: AbortSignal): Promise<unknown> {
    const { db, hostName, link, roster } = this.deps;
    const member = await roster.get(host);
    if (!member.isOnline) {
      throw offline(
        host,
        `is offline: it was last heard from at ${member.seenAt.toISOString()}. Nothing was done, and its agents may well be running. Start its controller, with 'genie controller start' there.`,
      );
    }
    const id = randomUUID();
    const over = new AbortController();
    const settled = this.settled(id, member, AbortSignal.any([signal, over.signal]));
    try {
      await db.transaction(async (manager) => {
        await manager.query(
          `INSERT INTO remote_calls (id, host, state, start_by)
           VALUES ($1, $2, 'sent', now() + interval '${START_WITHIN_SECONDS} seconds')`,
          [id, host],
        );
        const { name: from, instance } = hostName;
        await addJob(manager, host, { type: 'request', id, from, instance, ...asked });
      });
      await settled;
    } finally {
      over.abort();
    }
    // Taking the row away also withdraws a request that has not started.
    const [[outcome]] = await db
      .query<[Outcome[], number]>('DELETE FROM remote_calls WHERE id = $1 RETURNING state, reply', [id])
      .catch((error: unknown) => {
        const outage = outageIn(error);
        const caveat = `The request had left for ${host}, and may have been carried out.`;
        throw outage ? new GenieError(outage.code, `${outage.message} ${caveat}`, { host }) : error;
      });
    if (outcome?.reply) return resultOf(host, JSON.parse(outcome.reply) as Reply);
    link.tell({ type: 'withdrawn', id });
    if (signal.aborted) throw controllerLost();
    throw outcome?.state === 'sent'
      ? offline(host, "did not take up the request. Nothing was done. See 'genie hosts', then try again.")
      : cutOff(host);
  }

  /** Resolves once there is a reply, or no more reason to wait for one. */
  private settled(id: string, { name, instance }: Member, signal: AbortSignal): Promise<void> {
    const { db, link, roster } = this.deps;
    return new Promise((resolve) => {
      const end = (): void => {
        link.off('notice', onNotice).off('beat', onBeat);
        roster.off('change', onChange);
        resolve();
      };
      const onNotice = (_from: string, notice: Notice): void => {
        if (notice.type === 'answered' && notice.id === id) end();
      };
      const onChange = (): void => {
        const member = roster.find(name);
        if (!member?.isOnline || member.instance !== instance) end();
      };
      const onBeat = (): void => {
        db.query<unknown[]>(
          "SELECT 1 FROM remote_calls WHERE id = $1 AND (state = 'answered' OR (state = 'sent' AND start_by < now()))",
          [id],
        ).then((rows) => rows.length > 0 && end(), end);
      };
      link.on('notice', onNotice).on('beat', onBeat);
      roster.on('change', onChange);
      signal.addEventListener('abort', end, { once: true });
      if (signal.aborted) end();
    });
  }
}

function resultOf(host: string, reply: Reply): unknown {
  if (!('error' in reply)) return reply.result;
  const { code, message, details } = reply.error;
  // `controller_lost` is not passed on, because the client would take it to mean that its own controller has gone.
  if (code === 'controller_lost') throw cutOff(host);
  const isAboutHost = code === 'host_refused';
  throw new GenieError(code, isAboutHost ? message : `On ${host}: ${message}`, { ...details, host });
}

function cutOff(host: string): GenieError {
  return offline(
    host,
    'was cut off in the middle of the request. Its agents keep running. Once it is back, check whether the command took effect before you repeat it.',
  );
}

function offline(host: string, rest: string): GenieError {
  return new GenieError('host_offline', `The host "${host}" ${rest}`, { host });
}
