import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export interface AcpOptions {
  /** Merged into Gemini CLI's user settings. */
  geminiSettings?: object;
  /** Merged into OpenCode's user configuration. */
  opencodeConfig?: object;
}

/** Points Gemini CLI, OpenCode and Copilot CLI at the scripted model, and returns their variables. */
export function configureAcpAgents(home: string, modelUrl: string, key: string, options: AcpOptions) {
  const write = (name: string, content: object) => {
    const file = path.join(home, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(content));
  };
  write('.gemini/settings.json', {
    // With no model named, Gemini CLI asks another model to pick one before each turn.
    model: { name: 'gemini-2.5-flash' },
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false },
    ...options.geminiSettings,
  });
  const seesImages = { modalities: { input: ['text', 'image'], output: ['text'] } };
  write('.config/opencode/opencode.json', {
    model: 'scripted/first',
    provider: {
      scripted: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${modelUrl}/opencode/v1`, apiKey: key },
        models: { first: seesImages, second: seesImages },
      },
    },
    ...options.opencodeConfig,
  });
  // Before it loads a plugin, OpenCode would ask a registry for this package, and retry for over a minute.
  write('.config/opencode/node_modules/.package-lock.json', {});
  write('.config/opencode/package-lock.json', {
    packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
  });
  return {
    GEMINI_API_KEY: key,
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/copilot/v1`,
    COPILOT_PROVIDER_API_KEY: key,
    COPILOT_MODEL: 'scripted-model',
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
  };
}
