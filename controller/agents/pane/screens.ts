import type { SettingsReader } from '../../config/settings/reader';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { ScreenReading } from '../../providers/screen-reading';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AwakeClock } from '../../support/clock';
import { pollUntil } from '../../support/poll';
import type { Tmux } from '../../tmux/tmux';
import type { Screen } from '../../tmux/types';
import { tagOf } from './tags';

export interface Look {
  screen: Screen;
  seen: ScreenReading;
}

/** Reads agents' panes. Changes nothing. */
export class Screens {
  constructor(
    private readonly deps: { tmux: Tmux; files: LaunchFiles; settings: SettingsReader; clock: AwakeClock },
  ) {}

  async look(agent: Agent): Promise<Look> {
    const { tmux, files, settings } = this.deps;
    const screen = await tmux.screen(tagOf(agent));
    const trusted = !agent.progress.booted && settings.trust(agent.workspace).state === 'trusted';
    const env = files.environmentOf(agent);
    return { screen, seen: providerOf(agent.provider).observe({ agent, env, screen, trusted }) };
  }

  /** Looks until the pane shows what is wanted; null once the time is up. */
  lookUntil(agent: Agent, isReached: (look: Look) => boolean, deadlineMs: number): Promise<Look | null> {
    return pollUntil(this.deps.clock, () => this.look(agent), isReached, deadlineMs);
  }
}
