import { AGENT_PROVIDERS, KNOWN_PROVIDERS, type ProviderName } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { LaunchOptions } from '../entities/agent';
import type { SubagentFolders } from '../config/roles/subagents';
import type { Settings } from '../config/settings/schema';
import { findProgram, type Environment } from '../support/programs';
import { acpProvider } from './acp';
import { ACP_AGENTS, customAgent } from './acp/agents';
import { claude } from './claude';
import { codex } from './codex';
import type { Provider } from './provider';
import { shell } from './shell';

/** Those that need no settings. */
export const providers = {
  claude,
  codex,
  gemini: acpProvider('gemini', ACP_AGENTS.gemini),
  opencode: acpProvider('opencode', ACP_AGENTS.opencode),
  copilot: acpProvider('copilot', ACP_AGENTS.copilot),
  shell,
};

const byName = new Map<ProviderName, Provider>(Object.entries(providers));

/** Any other name is an agent from the user's settings. Its rows stay readable after its setting has gone. */
export function providerOf(name: ProviderName): Provider {
  return byName.get(name) ?? acpProvider(name, customAgent(name));
}

/** Those that can be started with these settings. */
export function providersIn(settings: Settings): Provider[] {
  const own = Object.entries(settings.providers).flatMap(([name, set]) => (set?.acp ? [name] : []));
  return [...new Set([...KNOWN_PROVIDERS, ...own, shell.name])].map(providerOf);
}

/** The names in a repository that hold git's or a provider's settings. */
export const SETTINGS_NAMES = [
  '.git',
  ...new Set(Object.values(providers).flatMap(({ files }) => files?.settings ?? [])),
];

export function subagentFolders(env: Partial<Environment>): SubagentFolders[] {
  return AGENT_PROVIDERS.flatMap((provider) => {
    const folders = providerOf(provider).files?.subagents;
    return folders ? [{ provider, inRepository: folders.inRepository, ofUser: folders.ofUser(env) }] : [];
  });
}

/** Words each `genie …` in backticks as that provider's model must use it. */
export function spellVerbsFor(name: ProviderName, text: string): string {
  return providerOf(name).spellVerbs?.(text) ?? text;
}

/** The provider's program, found on the PATH that its pane will have. */
export function programOf(provider: Provider, settings: Settings, env: Environment): string {
  const acp = settings.providers[provider.name]?.acp;
  if (!acp && !byName.has(provider.name)) {
    const names = providersIn(settings).map(({ name }) => name);
    throw new GenieError(
      'usage',
      `There is no provider "${provider.name}". Use one of: ${names.join(', ')}. For another agent, set providers.${provider.name}.acp in your genie settings.`,
    );
  }
  const program = findProgramOf(provider, settings, env);
  if (program) return program;
  const command = commandOf(provider, settings, env);
  throw new GenieError(
    'provider_missing',
    `${provider.label} was not found: there is no program "${command}"${command.includes('/') ? '' : ' on PATH'}. ` +
      `${provider.installHint}, or set providers.${provider.name}.${acp ? 'acp' : 'command'} in your genie settings.`,
  );
}

/** Throws for an agent that would run its commands outside the sandbox of its team or its parent. */
export function checkCanJoinSandbox({ label, converses, sandboxNote }: Provider): void {
  if (!converses || sandboxNote !== undefined) return;
  throw new GenieError(
    'unsupported',
    `Genie has no sandbox for ${label}, so it can't work in a sandboxed team or for a sandboxed agent. Use another provider, or create the team without a sandbox (--no-sandbox): commands then go by rules and approvals.`,
  );
}

export function findProgramOf(provider: Provider, settings: Settings, env: Environment): string | null {
  return findProgram(commandOf(provider, settings, env), env.PATH);
}

function commandOf(provider: Provider, settings: Settings, env: Environment): string {
  const { acp, command } = settings.providers[provider.name] ?? {};
  return acp?.[0] ?? command ?? provider.defaultCommand(env);
}

/** Throws for options that the provider lacks. */
export function checkOptions(
  { label, converses, modes, limitsTools, sandboxNote, sandboxFlags }: Provider,
  { model, permissionMode, toolLimits, sandbox, extraArgs = [] }: Partial<LaunchOptions>,
): void {
  if (sandbox && sandboxNote === undefined)
    throw new GenieError('unsupported', `${label} has no sandbox. Leave out the sandbox (--sandbox).`);
  const clash = sandbox && extraArgs.find((word) => sandboxFlags?.test(word));
  if (clash) {
    throw new GenieError(
      'usage',
      `${clash} in --extra-args would replace the sandbox that this agent runs in. Leave it out, and open what is needed with the sandbox settings.`,
    );
  }
  if (converses && toolLimits && !limitsTools) {
    throw new GenieError(
      'unsupported',
      `This role limits its tools with ${toolLimits.rules.join(' and ')}, which ${label} can't enforce. Use ${claude.label} (--provider ${claude.name}), or remove "tools" and "disallowedTools" from the role's file.`,
    );
  }
  if (!converses && (model ?? permissionMode)) {
    throw new GenieError(
      'unsupported',
      `${label} has no model and no permission mode. Leave those flags out.`,
    );
  }
  if (permissionMode && !modes.includes(permissionMode)) {
    throw new GenieError(
      'unsupported',
      `${label} has no permission mode "${permissionMode}". Choose one of ${modes.join(', ')}.`,
    );
  }
}
