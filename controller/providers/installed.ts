import type { ProviderView } from '../../protocol/providers';
import type { ReadSettings } from '../config/settings/reader';
import type { Settings } from '../config/settings/schema';
import type { Environment } from '../support/programs';
import type { Provider } from './provider';
import { findProgramOf, providersIn } from './providers';

/**
 * The settings for a launch with this environment. Unless they name a default provider, it is the
 * first that is installed.
 */
export function withInstalledDefault(
  { settings, keys }: ReadSettings & { keys: string[] },
  env: Environment,
): Settings {
  if (keys.includes('agents.defaults.provider')) return settings;
  // A program that the settings name is wanted, so its absence is reported and not worked around.
  const isAtHand = (provider: Provider): boolean =>
    settings.providers[provider.name]?.command !== undefined ||
    findProgramOf(provider, settings, env) !== null;
  const first = providersIn(settings).find((provider) => provider.converses && isAtHand(provider));
  if (!first) return settings;
  const defaults = { ...settings.agents.defaults, provider: first.name };
  return { ...settings, agents: { ...settings.agents, defaults } };
}

export function providerViews(settings: Settings, env: Environment): ProviderView[] {
  return providersIn(settings).map((provider) => ({
    name: provider.name,
    isInstalled: findProgramOf(provider, settings, env) !== null,
    installHint: provider.installHint,
    isDefault: provider.name === settings.agents.defaults.provider,
    isReviewer: provider.name === settings.wishes.reviewer.provider,
    converses: provider.converses,
    isGuarded: provider.converses && provider.bridge?.seesEveryCall !== false,
    hasSandbox: provider.sandboxNote !== undefined,
  }));
}
