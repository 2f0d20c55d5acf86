import { ASK_ADMINISTRATOR, silenced, type Limit, type Surroundings } from '../limits';
import { valueAt } from '../settings-file';
import { HOOK_FEATURES, hooksOffIn, managedLayers } from './layers';
import type { CodexReport } from './report';

/** With these, the conversation runs in another process. */
const ELSEWHERE_FLAGS = ['--remote', '--cloud'];

export function silencingFlags({ extraArgs }: Surroundings): Limit[] {
  return ELSEWHERE_FLAGS.filter((flag) => extraArgs.some((arg) => arg.split('=')[0] === flag)).map((flag) =>
    silenced(`Codex is given ${flag}`, 'Spawn the agent without that flag.'),
  );
}

export function managedSource(key: string): string {
  const file = managedLayers().find(({ values }) => key in values);
  return `Codex's managed requirements${file ? ` (${file.source})` : ''}`;
}

/** Nothing if Codex says that it will run the hook of each key. */
export function whyHooksAreMissing({ hooks, requirements, errors }: CodexReport, keys: string[]): Limit[] {
  const running = hooks.filter(({ enabled, trustStatus }) => enabled && trustStatus === 'trusted');
  if (keys.every((key) => running.some((hook) => hook.key === key))) return [];

  const causes = [];
  if (requirements.allowManagedHooksOnly === true)
    causes.push(`"allow_managed_hooks_only" is set in ${managedSource('allow_managed_hooks_only')}`);
  const off = hooksOffIn(managedLayers());
  if (off ?? HOOK_FEATURES.some((name) => valueAt(requirements, 'featureRequirements', name) === false))
    causes.push(`"features.hooks" is false in Codex's managed settings${off ? ` (${off.source})` : ''}`);
  if (causes.length > 0) return causes.map((cause) => silenced(cause, ASK_ADMINISTRATOR));
  if (errors.length > 0)
    return [silenced(`Codex can't load its configuration (${errors.join('; ')})`, 'Correct that.')];
  return [
    silenced(
      "Codex does not list all of genie's hooks as enabled and trusted",
      "Check what a wrapper in providers.codex.command passes it, or install a version that 'genie doctor' calls tested.",
    ),
  ];
}
