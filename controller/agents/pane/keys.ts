import type { Agent } from '../../entities/agent';
import { USUAL_KEYS, type KeyAction } from '../../providers/keystrokes';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { Tmux } from '../../tmux/tmux';
import { tagOf } from './tags';

/** The keys that work a menu unless its user has bound others. */
const MENU_ACTIONS: KeyAction[] = ['accept', 'cancel', 'next', 'previous'];

/** Presses whatever keys an agent's user has bound to an action. */
export class Keys {
  constructor(
    private readonly tmux: Tmux,
    private readonly files: LaunchFiles,
  ) {}

  press(agent: Agent, action: KeyAction): Promise<void> {
    const provider = providerOf(agent.provider);
    const bound = provider.keysFor?.(action, agent, this.files.environmentOf(agent));
    // Ctrl-C also interrupts, and can't be rebound.
    const lastResort = action === 'interrupt' ? 'C-c' : USUAL_KEYS[action];
    return this.tmux.press(tagOf(agent), ...(bound ?? [lastResort]));
  }

  /** Presses what does in a menu what `key` usually does. */
  pressInMenu(agent: Agent, key: string): Promise<void> {
    const action = MENU_ACTIONS.find((one) => USUAL_KEYS[one] === key);
    return action ? this.press(agent, action) : this.tmux.press(tagOf(agent), key);
  }
}
