import { existsSync } from 'node:fs';
import { In, Not, type DataSource } from 'typeorm';
import { messageOf } from '../../../protocol/errors';
import type { Loaded } from '../../../protocol/methods/data';
import type { GeniePaths } from '../../../protocol/paths';
import { LaunchFiles } from '../../state/agents/launch-files';
import { OPEN_STATES } from '../../state/messages/mailbox';
import { afterExit } from '../../agents/activity/progress-changes';
import { Agent } from '../../entities/agent';
import { Message } from '../../entities/message';
import { Team } from '../../entities/team';
import { isInTranscript } from '../../agents/messages/transcript-search';
import { readAgentRecord, whereaboutsOf } from './agent-records';

const ELSEWHERE = 'It was imported from another GENIE_HOME, which has its process.';

interface LocalDatabase {
  db: DataSource;
  paths: GeniePaths;
  host: string;
}

/**
 * The copies of agents' rows in this home. Each gets the present host name, whatever the
 * host was called when it was written.
 */
function recordsAt({ paths, host }: LocalDatabase): Agent[] {
  const records = new LaunchFiles(paths).ids().flatMap((id) => readAgentRecord(paths, id) ?? []);
  return records.map((record) => Object.assign(record, { host }));
}

/**
 * Updates the rows whose launch is older than the one recorded in the agent's folder. Such a row comes from an
 * older copy of the database, and would have the agent's running process ended as a stray. Runs at every start.
 */
export async function followRelaunches(local: LocalDatabase): Promise<void> {
  const records = recordsAt(local);
  if (records.length === 0) return;
  const where = { id: In(records.map(({ id }) => id)), status: Not('killed' as const) };
  for (const row of await local.db.manager.find(Agent, { where, select: { id: true, launch: true } })) {
    const record = records.find(({ id }) => id === row.id);
    if (record && record.launch > row.launch) await follow(local, record);
  }
}

/**
 * Updates the rows of this host's agents that have no folder here. A folder is removed when its agent
 * is killed, but killing is final, so a row is marked killed only if this very home wrote it (`isOwn`).
 */
export async function settleAbsent(
  { db, paths, host }: Omit<LocalDatabase, 'db'> & { db: Pick<DataSource, 'manager'> },
  isOwn: boolean,
): Promise<void> {
  const files = new LaunchFiles(paths);
  for (const row of await db.manager.findBy(Agent, { host, status: Not('killed' as const) })) {
    if (existsSync(files.folderOf(row)) || row.isImported) continue;
    const ended = { progress: afterExit(row.progress), pane: null, pid: null };
    const changes = isOwn
      ? { status: 'killed' as const }
      : { status: 'stopped' as const, statusDetail: ELSEWHERE, isImported: true };
    await db.manager.update(Agent, row.id, { ...ended, ...changes });
  }
}

/** Rows from a file are as old as the file, while this machine's agents have gone on. */
export async function catchUp(
  local: LocalDatabase,
  isOwn: boolean,
): Promise<Pick<Loaded, 'adopted' | 'warnings'>> {
  const { db } = local;
  const records = recordsAt(local);
  const adopted: string[] = [];
  const warnings: string[] = [];

  await settleAbsent(local, isOwn);
  for (const record of records) {
    const row = await db.manager.findOneBy(Agent, { id: record.id });
    if (row && isBehind(row, record)) await follow(local, record);
    if (row) continue;
    try {
      warnings.push(...(await adopt(local, record)));
      adopted.push(record.name);
    } catch (error) {
      warnings.push(`"${record.name}" is left running, but could not be taken back in: ${messageOf(error)}`);
    }
  }
  for (const agent of records) await noteDelivered(local, agent);
  return { adopted, warnings };
}

function isBehind(row: Agent, record: Agent): boolean {
  return (
    row.status !== 'killed' && row.launch <= record.launch && whereaboutsOf(row) !== whereaboutsOf(record)
  );
}

async function follow({ db }: LocalDatabase, record: Agent): Promise<void> {
  const { id, launch, status, statusDetail, progress, since, crashes, pane, pid, session, transcript } =
    record;
  const latest = { launch, status, statusDetail, progress, since, crashes, pane, pid, session, transcript };
  await db.manager.update(Agent, id, { ...latest, isImported: false });
}

/** Adds the row of an agent that the database lacks. Returns a warning if its team is missing too. */
async function adopt({ db, host }: LocalDatabase, record: Agent): Promise<string[]> {
  const { name, team, cwd } = record;
  const keepsTeam =
    team === null ||
    (await db.manager.existsBy(Team, { host, name: team, phase: Not('disbanded' as const) }));
  if (!keepsTeam) record.team = null;
  await db.manager.insert(Agent, record);
  return keepsTeam
    ? []
    : [
        `The team "${team}" is newer than the file. "${name}" goes on without it, and its work stays in ${cwd}.`,
      ];
}

/** Mail that was on its way then may have arrived since, and must not arrive twice. */
async function noteDelivered({ db }: LocalDatabase, agent: Agent): Promise<void> {
  for (const message of await db.manager.findBy(Message, {
    recipientId: agent.id,
    state: In(OPEN_STATES),
  })) {
    if (await isInTranscript(agent, message).catch(() => false))
      await db.manager.update(Message, message.id, {
        state: 'delivered',
        detail: null,
        deliveredAt: new Date(),
      });
  }
}
