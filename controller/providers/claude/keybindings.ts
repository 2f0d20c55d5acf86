import path from 'node:path';
import { z } from 'zod';
import type { Agent } from '../../entities/agent';
import { readJson } from '../../support/files';
import type { Environment } from '../../support/programs';
import { unboundKeys } from '../key-limits';
import { keystrokesOf, type KeyAction } from '../keystrokes';
import type { Limit, Surroundings } from '../limits';
import { configFolder } from './status-file';

const blockSchema = z.object({ context: z.string(), bindings: z.record(z.string(), z.string().nullable()) });
/** Claude Code ignores the whole file if one block has another shape. */
const fileSchema = z.object({ bindings: z.array(blockSchema) });

/** Those of Claude Code's own bindings that genie can use, by context. */
const DEFAULTS: Record<'Chat' | 'Select', Record<string, string>> = {
  Chat: {
    enter: 'chat:submit',
    escape: 'chat:cancel',
    'ctrl+x enter': 'chat:queueSubmit',
    'ctrl+x ctrl+k': 'chat:killAgents',
  },
  Select: {
    enter: 'select:accept',
    escape: 'select:cancel',
    down: 'select:next',
    'ctrl+n': 'select:next',
    up: 'select:previous',
    'ctrl+p': 'select:previous',
  },
};

/** Where an action is bound, and under which names, the best first. */
type Binding = [keyof typeof DEFAULTS, ...string[]];

const ACTIONS: Record<KeyAction, Binding> = {
  submit: ['Chat', 'chat:submit', 'chat:queueSubmit'],
  interrupt: ['Chat', 'chat:cancel'],
  accept: ['Select', 'select:accept'],
  cancel: ['Select', 'select:cancel'],
  next: ['Select', 'select:next'],
  previous: ['Select', 'select:previous'],
};

function fileOf(agent: Pick<Agent, 'cwd'>, env: Environment): string {
  return path.join(configFolder(agent, env), 'keybindings.json');
}

export function keyLimits({ cwd, env }: Surroundings): Limit[] {
  return unboundKeys(
    (action) => keysFor(action, { cwd }, env),
    (action) => `"${ACTIONS[action][1] ?? action}" in ${fileOf({ cwd }, env)}`,
  );
}

export function keysFor(action: KeyAction, agent: Pick<Agent, 'cwd'>, env: Environment): string[] | null {
  return keysBoundTo(ACTIONS[action], agent, env);
}

export function keysToEndSubagents(agent: Agent, env: Environment): string[] | null {
  return keysBoundTo(['Chat', 'chat:killAgents'], agent, env);
}

/** Reads the file each time, since Claude Code applies a change at once. */
function keysBoundTo(
  [context, ...names]: Binding,
  agent: Pick<Agent, 'cwd'>,
  env: Environment,
): string[] | null {
  const file = fileSchema.safeParse(readJson(fileOf(agent, env)));
  const own = (file.data?.bindings ?? []).filter((block) => block.context === context);
  // A later binding of a key replaces an earlier one.
  const bound = new Map<string, { keys: string[]; name: string | null }>();
  for (const bindings of [DEFAULTS[context], ...own.map((block) => block.bindings)]) {
    for (const [binding, name] of Object.entries(bindings)) {
      const keys = keystrokesOf(binding);
      if (keys) bound.set(keys.join(' '), { keys, name });
    }
  }
  const usable = names.flatMap((wanted) => [...bound.values()].filter(({ name }) => name === wanted));
  return usable[0]?.keys ?? null;
}
