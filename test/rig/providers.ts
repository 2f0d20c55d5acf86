import type { ModelRequest } from './model';

/** The first is the one that `npm test` runs. */
export const ALL_PROVIDERS = ['opencode', 'gemini', 'copilot', 'claude', 'codex'] as const;

/** All that the model is told in a request, wherever its provider puts it. */
export function heard({ system, reminders, userTexts, toolResults }: ModelRequest): string {
  return [system, ...reminders, ...userTexts, ...toolResults.map(({ text }) => text)].join('\n');
}
