import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Fields } from '../../../protocol/fields';
import { ASK_ADMINISTRATOR, type Limit, type Surroundings } from '../limits';
import { listAt, unreadable, valueAt, type Layer } from '../settings-file';
import {
  hooksThatWouldWake,
  isOn,
  managedSource,
  silencingModes,
  silencingPolicies,
  silencingVariables,
} from './hook-limits';
import { keyLimits } from './keybindings';
import { askPolicy, MANAGED_FOLDER } from './policy';
import { hooksOffIn, settingsFiles, takeSettingsFlag } from './user-settings';

const NO_TOOLS = "agents lack genie's MCP tools, and have only the genie command";
export const NO_HISTORY = 'CLAUDE_CODE_SKIP_PROMPT_HISTORY';
/** A rule for every command, for genie's commands or for its tools. */
const COVERS_GENIE = /^(Bash(\(\*\))?$|Bash\(genie\b|mcp__(\*|genie(__|$)))/;

interface Check {
  /** The path to a setting. */
  keys: [string, ...string[]];
  isLimiting: (value: unknown) => boolean;
  /** Completes "… is set, so". */
  so: string;
  /** For a setting that the user can change. Without one, it counts only in managed settings. */
  remedy?: string;
}

const namesGenie = (servers: unknown): boolean =>
  listAt(servers).some((server) => valueAt(server, 'serverName') === 'genie');
const coversGenie = (rules: unknown): boolean =>
  listAt(rules).some((rule) => COVERS_GENIE.test(String(rule)));

const CHECKS: Check[] = [
  {
    keys: ['permissions', 'deny'],
    isLimiting: coversGenie,
    so: "agents may be refused genie's commands or tools, such as `done`",
    remedy: 'Remove the rule that covers Bash, "genie" or mcp__genie.',
  },
  {
    keys: ['permissions', 'ask'],
    isLimiting: coversGenie,
    so: "agents may wait for an approval of genie's commands or tools, such as `done`",
    remedy: 'Remove the rule that covers Bash, "genie" or mcp__genie.',
  },
  {
    keys: ['permissions', 'disableBypassPermissionsMode'],
    isLimiting: (value) => value === 'disable',
    so: '--permission-mode bypassPermissions has no effect',
    remedy: 'Remove it, or use another mode.',
  },
  { keys: ['deniedMcpServers'], isLimiting: namesGenie, so: NO_TOOLS, remedy: 'Take "genie" off that list.' },
  {
    keys: ['allowedMcpServers'],
    isLimiting: (servers) => Array.isArray(servers) && !namesGenie(servers),
    so: NO_TOOLS,
    remedy: 'Add {"serverName": "genie"} to that list.',
  },
  {
    keys: ['sandbox'],
    isLimiting: (sandbox) =>
      valueAt(sandbox, 'enabled') === true &&
      valueAt(sandbox, 'network', 'allowAllUnixSockets') !== true &&
      !listAt(sandbox, 'excludedCommands').some((command) => /^genie\b/.test(String(command))),
    so: "an agent's genie commands can't reach the controller, and it has only genie's MCP tools",
    remedy: 'Add "genie *" to sandbox.excludedCommands in that file.',
  },
  {
    keys: ['env', NO_HISTORY],
    isLimiting: isOn,
    so: 'there is no transcript to read, to meter or to resume',
  },
  {
    keys: ['allowManagedPermissionRulesOnly'],
    isLimiting: (value) => value === true,
    so: "in a mode that never asks, agents are refused genie's own commands",
  },
  {
    keys: ['crossSessionInbound'],
    isLimiting: (value) => value !== undefined && value !== 'accept',
    so: 'mail to a busy agent is held or refused',
  },
];

export async function findLimits(surroundings: Surroundings): Promise<Limit[]> {
  const policy = await askPolicy(surroundings);
  const files = settingsFiles(surroundings);
  const { flag } = takeSettingsFlag(surroundings);
  const managed = { source: managedSource(surroundings, 'env'), values: policy };
  const blockers = [
    ...silencingPolicies(surroundings, policy),
    ...silencingModes(surroundings),
    ...silencingVariables([...files, flag, managed]),
  ];
  return [
    ...blockers,
    ...(blockers.length === 0 ? await hooksOff(surroundings, files, flag, policy) : []),
    ...unreadable(files, 'agents stop at a dialog as they start'),
    ...CHECKS.flatMap((check) => checked(check, surroundings, files, policy)),
    ...keyLimits(surroundings),
    ...historyOff(surroundings, files),
    ...managedServers(),
  ];
}

async function hooksOff(
  surroundings: Surroundings,
  files: Layer[],
  flag: Layer,
  policy: Fields,
): Promise<Limit[]> {
  const off = hooksOffIn(files, flag);
  if (!off) return [];
  const waking = await hooksThatWouldWake(surroundings, { files, off, policy });
  const detail = `"disableAllHooks" is set in ${off.source}. Agents run genie's hooks, and yours stay off.`;
  return waking.length > 0 ? waking : [{ effect: 'handled', detail, remedy: null }];
}

function checked(check: Check, surroundings: Surroundings, files: Layer[], policy: Fields): Limit[] {
  const { keys, isLimiting, so, remedy } = check;
  const sources = [
    ...(remedy === undefined ? [] : files.map((file) => ({ ...file, remedy }))),
    { source: managedSource(surroundings, keys[0]), values: policy, remedy: ASK_ADMINISTRATOR },
  ];
  return sources
    .filter(({ values }) => isLimiting(valueAt(values, ...keys)))
    .map((one) => ({
      effect: 'hinders',
      detail: `"${keys.join('.')}" is set in ${one.source}, so ${so}.`,
      remedy: one.remedy,
    }));
}

function historyOff({ env }: Surroundings, files: Layer[]): Limit[] {
  return [{ source: 'the environment', values: { env } }, ...files]
    .filter(({ values }) => isOn(valueAt(values, 'env', NO_HISTORY)))
    .map(({ source }) => ({
      effect: 'handled',
      detail: `${NO_HISTORY} is set in ${source}. Agents save their history all the same, since budgets and resumes need it.`,
      remedy: null,
    }));
}

function managedServers(): Limit[] {
  const file = path.join(MANAGED_FOLDER, 'managed-mcp.json');
  if (!existsSync(file)) return [];
  const detail = `${file} allows no other MCP servers, so Claude Code does not start with genie's.`;
  return [{ effect: 'blocks', detail, remedy: ASK_ADMINISTRATOR }];
}
