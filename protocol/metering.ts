// How a hook knows, without a controller, that its agent is under a budget and must wait for one.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isFields } from './fields';
import type { RawHookCall } from './hooks';
import type { GeniePaths } from './paths';

/** Stands for every hook call whose payload has these values. */
export type HookPattern = Record<string, string | boolean>;

/** It exists while the agent is under a budget, and lists the hooks that lead to a request to the model. */
export function meteredHooksFile(paths: GeniePaths, agentId: string): string {
  return path.join(paths.agents, path.basename(agentId), 'metered-hooks.json');
}

export function mustBeMetered(
  paths: GeniePaths,
  { agentId, body }: Pick<RawHookCall, 'agentId' | 'body'>,
): boolean {
  try {
    const patterns = JSON.parse(readFileSync(meteredHooksFile(paths, agentId), 'utf8')) as HookPattern[];
    const payload: unknown = JSON.parse(body);
    return (
      isFields(payload) &&
      patterns.some((pattern) => Object.entries(pattern).every(([key, value]) => payload[key] === value))
    );
  } catch {
    return false;
  }
}
