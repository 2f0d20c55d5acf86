import type { Agent } from '../../entities/agent';
import type { Environment } from '../../support/programs';
import { unboundKeys } from '../key-limits';
import { keystrokesOf, USUAL_KEYS, type KeyAction } from '../keystrokes';
import type { Limit } from '../limits';
import { valueAt, type Layer } from '../settings-file';
import { inOrder, readLayers } from './layers';

/** The settings under `tui.keymap` that bind each action. The first that is set counts. */
const SETTINGS: Record<KeyAction, string[]> = {
  submit: ['composer.submit', 'global.submit'],
  interrupt: ['chat.interrupt_turn'],
  accept: ['list.accept'],
  cancel: ['list.cancel'],
  next: ['list.move_down'],
  previous: ['list.move_up'],
};

export function keysFor(action: KeyAction, agent: Agent, env: Environment): string[] | null {
  const { cwd, workspace, options } = agent;
  return keysIn(inOrder(readLayers({ cwd, workspace, env, extraArgs: options.extraArgs }, false)), action);
}

export function keyLimits(layers: Layer[]): Limit[] {
  return unboundKeys(
    (action) => keysIn(layers, action),
    (action) => bindingOf(layers, action)?.where ?? action,
  );
}

function bindingOf(layers: Layer[], action: KeyAction): { value: unknown; where: string } | undefined {
  return SETTINGS[action]
    .flatMap((setting) =>
      layers.toReversed().map(({ source, values }) => ({
        value: valueAt(values, 'tui', 'keymap', ...setting.split('.')),
        where: `"tui.keymap.${setting}" in ${source}`,
      })),
    )
    .find(({ value }) => value !== undefined);
}

function keysIn(layers: Layer[], action: KeyAction): string[] | null {
  const value = bindingOf(layers, action)?.value;
  if (value === undefined) return [USUAL_KEYS[action]];
  const bindings = [value].flat().filter((binding) => typeof binding === 'string');
  return bindings.map(keystrokesOf).find((keys) => keys !== null) ?? null;
}
