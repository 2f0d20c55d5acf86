import { inheritedMode, noWiderThanManual } from '../../agents/approvals/modes';
import type { Settings } from '../../config/settings/schema';
import type { Agent, LaunchOptions } from '../../entities/agent';
import { isDelegated } from '../../providers/acp/launch';
import type { Provider } from '../../providers/provider';

export interface ForkChoices {
  provider: Provider;
  model: string | undefined;
  defaults: Settings['agents']['defaults'];
  /** The agent that asks for the fork. */
  parent: Agent | undefined;
  newWindow: boolean;
}

/** What a fork keeps of its source. It has no more rights than that, and none that a wish has granted. */
export function forkOptions(source: Agent, choices: ForkChoices): LaunchOptions {
  const { provider, defaults, parent, newWindow } = choices;
  const { autoResume, readOnly, sandbox, toolLimits, personas, layout, color, extraArgs } = source.options;
  const isSame = provider.name === source.provider;
  // Without a mode such a source runs in `manual`, and its fork would run as the user's own configuration says.
  const mode =
    inheritedMode(source, provider) ?? (provider.bridge && isDelegated(source) ? 'manual' : undefined);
  const usualModel = provider.name === defaults.provider ? defaults.model : undefined;
  const checkouts = [...(source.options.checkouts ?? []), ...(parent?.options.checkouts ?? [])];
  // A person may have narrowed the mode in the pane since those arguments were given.
  const chosen = { model: choices.model, permissionMode: source.progress.mode };
  const notOverruling = provider.argsWithout?.(chosen, extraArgs) ?? extraArgs;
  return {
    model: choices.model ?? (isSame ? source.options.model : usualModel),
    // One provider's arguments mean nothing to another, and they may have been limits.
    permissionMode: isSame || extraArgs.length === 0 ? mode : noWiderThanManual(mode),
    extraArgs: isSame ? (provider.argsForFork?.(notOverruling) ?? notOverruling) : [],
    autoResume,
    // A planner has read untrusted text, and its wish stays its own.
    readOnly: source.options.planning ? true : readOnly,
    sandbox,
    toolLimits,
    personas,
    layout,
    color,
    newWindow,
    checkouts: checkouts.length > 0 ? [...new Set(checkouts)] : undefined,
    ancestors: parent && [parent.id, ...(parent.options.ancestors ?? [])],
  };
}
