import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { PROVIDER_NAMES } from '../../../protocol/agents';
import type { GeniePaths } from '../../../protocol/paths';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import { DEFAULT_SETTINGS, type Settings } from '../../config/settings/schema';
import { readJson, replaceFile } from '../../support/files';

const recordSchema = z.object({
  id: z.string(),
  provider: z.enum(PROVIDER_NAMES),
  workspace: z.string(),
  cwd: z.string(),
  role: z.string().nullable().default(null),
  options: z
    .object({
      personas: z.array(z.string()).optional(),
      grants: z.custom<object>().optional(),
      toolLimits: z.object({ rules: z.array(z.string()) }).optional(),
    })
    .default({}),
  deny: z.array(z.string()),
});

/** What it takes to judge an agent's calls without the controller. */
export type GuardRecord = z.output<typeof recordSchema>;

/** The permission settings that hold for an agent, with the rules of its profile. */
export class AgentRules {
  private readonly recorded = new Map<string, string[]>();

  constructor(
    private readonly paths: GeniePaths,
    private readonly settings: SettingsReader,
    private readonly roles: Roles,
  ) {}

  /** While one of their files is broken, nothing is allowed by rule and the last deny rules still hold. */
  of(agent: Omit<GuardRecord, 'deny'>): Settings['permissions'] {
    // The limits that it started with outlast their file, so that no edit can lift them.
    const limits = agent.options.toolLimits?.rules ?? [];
    let read, profile;
    try {
      read = this.settings.forWorkspace(agent.workspace);
      profile = this.roles.of(agent)?.profile;
    } catch {
      return { ...DEFAULT_SETTINGS.permissions, timeout: 0, deny: this.recordOf(agent.id)?.deny ?? limits };
    }
    const general = read.settings.permissions;
    const permissions = {
      ...general,
      allow: [...general.allow, ...(profile?.['permissions.allow'] ?? [])],
      deny: [...new Set([...general.deny, ...(profile?.['permissions.deny'] ?? []), ...limits])],
    };
    this.record(agent, permissions.deny);
    // Outside a wish, an agent's prompts wait for a person unless the user has asked for a time-out.
    return agent.options.grants || read.keys.includes('permissions.timeout')
      ? permissions
      : { ...permissions, timeout: 0 };
  }

  recordOf(agentId: string): GuardRecord | undefined {
    return recordSchema.safeParse(readJson(this.fileOf(agentId))).data;
  }

  private record(agent: Omit<GuardRecord, 'deny'>, deny: string[]): void {
    const { id } = agent;
    if (isDeepStrictEqual(this.recorded.get(id), deny)) return;
    try {
      replaceFile(this.fileOf(id), JSON.stringify(recordSchema.parse({ ...agent, deny })));
      this.recorded.set(id, deny);
    } catch {
      // A full disk must not keep the rules from being applied.
    }
  }

  private fileOf(agentId: string): string {
    return path.join(this.paths.agents, path.basename(agentId), 'guard.json');
  }
}
