import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { GeniePaths } from '../../../protocol/paths';
import { readJson, replaceFile } from '../../support/files';
import { namesIn } from '../../support/folders';

const rules = z.array(z.string()).default([]);

const guardSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  provider: z.string(),
  workspace: z.string(),
  cwd: z.string(),
  role: z.string().nullable().default(null),
  team: z.string().nullish(),
  parentId: z.string().nullish(),
  options: z
    .object({
      personas: z.array(z.string()).optional(),
      checkouts: z.array(z.string()).optional(),
      forkOf: z.object({ checkouts: z.array(z.string()) }).optional(),
      sandbox: z.boolean().optional(),
      planning: z.object({ file: z.string() }).optional(),
      grants: z.custom<{ isScratch?: boolean }>().optional(),
      toolLimits: z.object({ rules: z.array(z.string()) }).optional(),
    })
    .default({}),
  deny: z.array(z.string()),
  /** The deny rules that it has had, by where they came from. */
  had: z.object({ user: rules, repository: rules, profile: rules }).prefault({}),
});

const teamSchema = z.object({
  id: z.string().optional(),
  workspace: z.string(),
  /** The user's linked worktrees whose rules it has. */
  checkouts: z.array(z.string()).default([]),
  repository: rules,
  /** A profile's rules pass only to members with the same role and personas, which `cast` names. */
  profiles: z.array(z.object({ cast: z.string(), rules })).default([]),
});

/** What it takes to judge an agent's calls without the controller. */
export type GuardRecord = z.output<typeof guardSchema>;
/** The deny rules that a team's later members start with. */
export type TeamRecord = z.output<typeof teamSchema>;

/** Files of one kind. They are no rows, because deny rules must hold without a controller or a database. */
class RecordFiles<Schema extends z.ZodType> {
  private readonly known = new Map<string, { record: z.output<Schema>; savedAs?: string }>();

  constructor(
    private readonly schema: Schema,
    private readonly fileOf: (key: string) => string,
    readonly keys: () => string[],
  ) {}

  get(key: string): z.output<Schema> | undefined {
    return this.known.get(key)?.record ?? this.schema.safeParse(readJson(this.fileOf(key))).data;
  }

  /** Throws if the file can't be written. The record holds in this process all the same. */
  set(key: string, value: z.input<Schema>): void {
    const record = this.schema.parse(value);
    const [file, text, savedAs] = [this.fileOf(key), JSON.stringify(record), this.known.get(key)?.savedAs];
    // A deleted file is written again, unless its folder went too, as a killed agent's does.
    if (savedAs === text && (existsSync(file) || !existsSync(path.dirname(file)))) return;
    this.known.set(key, { record });
    replaceFile(file, text);
    this.known.set(key, { record, savedAs: text });
  }

  remove(key: string): void {
    this.known.delete(key);
    rmSync(this.fileOf(key), { force: true });
  }
}

export type GuardRecords = RecordFiles<typeof guardSchema>;
export type TeamRecords = RecordFiles<typeof teamSchema>;

/** By the agent's id. */
export function guardRecords({ agents }: GeniePaths): GuardRecords {
  const fileOf = (id: string): string => path.join(agents, path.basename(id), 'guard.json');
  return new RecordFiles(guardSchema, fileOf, () => namesIn(agents));
}

/** By the team's name. */
export function teamRecords({ controller }: GeniePaths): TeamRecords {
  const folder = path.join(controller, 'kept-rules');
  const fileOf = (name: string): string => path.join(folder, `${path.basename(name)}.json`);
  const names = (): string[] => namesIn(folder).flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []);
  return new RecordFiles(teamSchema, fileOf, names);
}
