import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { Tmux } from '../../tmux/tmux';
import type { Look, Screens } from './screens';
import { tagOf } from './tags';
import { PANE_TIMINGS } from './timings';

/** Ends the subagents in the background with the provider's own keys, which spare a draft. False if it ended none. */
export async function endSubagents(
  { screens, tmux, files }: { screens: Screens; tmux: Tmux; files: LaunchFiles },
  agent: Agent,
): Promise<boolean> {
  const keys = providerOf(agent.provider).keysToEndSubagents?.(agent, files.environmentOf(agent));
  if (!keys) return false;
  const mayPress = ({ seen }: Look): boolean =>
    seen.listsSubagents === true && seen.state === 'busy' && seen.inputBox !== 'hidden';
  const asks = (look: Look): boolean => mayPress(look) && look.seen.asksToEndSubagents === true;
  if (!mayPress(await screens.look(agent))) return false;
  await tmux.press(tagOf(agent), ...keys);
  // The list also has those that have ended, and then it does not ask.
  if (!(await screens.lookUntil(agent, asks, PANE_TIMINGS.keyEffectMs))) return false;
  await tmux.press(tagOf(agent), ...keys);
  return true;
}
