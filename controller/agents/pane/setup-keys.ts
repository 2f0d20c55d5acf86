import type { Agent } from '../../entities/agent';
import { noteAcceptance } from '../../providers/accepted-trust';
import type { LockedAgent } from '../../state/agents/registry';
import type { AwakeClock } from '../../support/clock';
import type { Keys } from './keys';
import type { OpeningDependencies } from './opening';
import type { Look } from './screens';
import { PANE_TIMINGS } from './timings';

/** After this many, the start-up is left to a person. */
const MAX_KEYS = 20;

interface Setup {
  launch: number;
  /** The key that is due, with the dialog that it is for. */
  text: string;
  pressAt: number;
  keys: number;
}

/** Presses the keys that finish a provider's start-up, each once the screen has held still. */
export class SetupKeys {
  private readonly setups = new WeakMap<Agent, Setup>();

  constructor(
    private readonly deps: Pick<OpeningDependencies, 'paths' | 'files'> & { keys: Keys },
    private readonly clock: AwakeClock,
  ) {}

  areDue(agent: Agent, { seen }: Look): boolean {
    return seen.setupKey !== undefined && this.setupOf(agent).keys < MAX_KEYS;
  }

  async advance(agent: LockedAgent, { screen, seen }: Look): Promise<void> {
    if (seen.setupKey === undefined) return;
    const setup = this.setupOf(agent);
    const text = `${seen.setupKey} ${seen.dialog ? screen.text : ''}`;
    if (setup.text !== text) {
      this.setups.set(agent, { ...setup, text, pressAt: this.clock.now() + PANE_TIMINGS.dialogOpeningMs });
    } else if (this.clock.now() >= setup.pressAt) {
      const { keys, paths, files } = this.deps;
      // The only dialog that genie answers at start-up is the one about trust.
      if (seen.dialog) await noteAcceptance(paths, agent, files.environmentOf(agent));
      await keys.pressInMenu(agent, seen.setupKey);
      this.setups.set(agent, {
        ...setup,
        pressAt: this.clock.now() + PANE_TIMINGS.setupRetryMs,
        keys: setup.keys + 1,
      });
    }
  }

  private setupOf(agent: Agent): Setup {
    const known = this.setups.get(agent);
    return known?.launch === agent.launch ? known : { launch: agent.launch, text: '', pressAt: 0, keys: 0 };
  }
}
