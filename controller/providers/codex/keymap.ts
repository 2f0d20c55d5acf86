import type { Agent } from '../../entities/agent';
import type { Environment } from '../../support/programs';
import { keystrokesOf, USUAL_KEYS, type KeyAction } from '../keystrokes';
import { valueAt } from '../settings-file';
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
  const layers = inOrder(readLayers({ cwd, workspace, env, extraArgs: options.extraArgs }, false)).reverse();
  const value = SETTINGS[action]
    .flatMap((setting) => layers.map(({ values }) => valueAt(values, 'tui', 'keymap', ...setting.split('.'))))
    .find((one) => one !== undefined);
  if (value === undefined) return [USUAL_KEYS[action]];
  const bindings = [value].flat().filter((binding) => typeof binding === 'string');
  return bindings.map(keystrokesOf).find((keys) => keys !== null) ?? null;
}
