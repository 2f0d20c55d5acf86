import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { configureAcpAgents, type AcpOptions } from './acp-config';

const MADE_UP_KEY = 'made-up-key-for-the-scripted-model';

/** From Codex's own catalog, so it runs in code mode as users' models do. */
export const CODEX_MODEL = 'gpt-6.3-astra';

/** Flags for a model that Codex does not know. Only such a model gets Codex's question that blocks the turn. */
export function askingModel(provider: string): string[] {
  return provider === 'codex' ? ['--model', 'scripted-model'] : [];
}

export interface ProviderOptions extends AcpOptions {
  /** Leaves on Claude Code's offer to make auto mode the default, which opens unasked after the first turn. */
  autoModeOffer?: boolean;
  /** Signs Claude Code in as a subscriber. Only then does it show a usage limit with its reset time. */
  claudeSubscription?: boolean;
  /** Merged into Claude Code's user settings. */
  claudeSettings?: object;
  /** TOML that goes before the first table of Codex's configuration. */
  codexConfig?: string;
}

/** The providers' files in a throw-away home, pointing at the scripted model. */
export function configureProviders(home: string, modelUrl: string, options: ProviderOptions) {
  const claudeHome = path.join(home, '.claude');
  const codexHome = path.join(home, '.codex');
  const claudeState = path.join(claudeHome, '.claude.json');
  const codexConfig = path.join(codexHome, 'config.toml');
  mkdirSync(claudeHome, { recursive: true });
  mkdirSync(codexHome, { recursive: true });

  writeFileSync(
    claudeState,
    JSON.stringify({ hasCompletedOnboarding: true, hasSeenAutoDefaultNudge: !options.autoModeOffer }),
  );
  writeFileSync(
    path.join(claudeHome, 'settings.json'),
    JSON.stringify({ permissions: { defaultMode: 'default' }, ...options.claudeSettings }),
  );
  writeFileSync(
    codexConfig,
    `model = "${CODEX_MODEL}"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
${options.codexConfig ?? ''}

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "SCRIPTED_MODEL_KEY"
request_max_retries = 1
stream_max_retries = 0
`,
  );

  return {
    env: {
      CLAUDE_CONFIG_DIR: claudeHome,
      ANTHROPIC_BASE_URL: modelUrl,
      [options.claudeSubscription ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_AUTH_TOKEN']: MADE_UP_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '1',
      CODEX_HOME: codexHome,
      SCRIPTED_MODEL_KEY: MADE_UP_KEY,
      ...configureAcpAgents(home, modelUrl, MADE_UP_KEY, options),
      // The scripted model opens no tunnels, so the providers' calls to their makers end here.
      HTTPS_PROXY: modelUrl,
      NO_PROXY: '127.0.0.1,localhost',
    },
    /** Marks a folder as trusted, as accepting each provider's dialog would. */
    trust(folder: string): void {
      const state = JSON.parse(readFileSync(claudeState, 'utf8'));
      state.projects = { ...state.projects, [folder]: { hasTrustDialogAccepted: true } };
      writeFileSync(claudeState, JSON.stringify(state));
      appendFileSync(codexConfig, `\n[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`);
    },
  };
}
