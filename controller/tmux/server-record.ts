import path from 'node:path';
import { z } from 'zod';
import type { GeniePaths } from '../../protocol/paths';
import { processIdentity } from '../system/processes/table';
import { readJson, replaceFile } from '../support/files';

const recordSchema = z.object({ pid: z.int().min(2), identity: z.string(), program: z.string() });

/** The last server that a controller spoke to. It tells a server that is gone from one that is out of reach. */
export type ServerRecord = z.infer<typeof recordSchema>;

export function readRecord(paths: GeniePaths): ServerRecord | undefined {
  return recordSchema.safeParse(readJson(recordFile(paths))).data;
}

export async function writeRecord(paths: GeniePaths, pid: number, program: string): Promise<void> {
  const identity = await processIdentity(pid);
  if (identity !== null) replaceFile(recordFile(paths), JSON.stringify({ pid, identity, program }));
}

/** The record, if that very process still runs. */
export async function runningServer(paths: GeniePaths): Promise<ServerRecord | undefined> {
  const record = readRecord(paths);
  return record && (await processIdentity(record.pid)) === record.identity ? record : undefined;
}

function recordFile(paths: GeniePaths): string {
  return path.join(paths.controller, 'tmux.json');
}
