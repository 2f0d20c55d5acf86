import { shellQuote } from '../../../protocol/text';
import { RULES_GONE } from '../../domain/rules-gone';

/**
 * Claude Code skips the hooks of a plugin whose folder is gone, and runs the tool. It keeps a hook from `--settings`
 * even when that file is gone too, so this one stops the call then.
 */
export function pluginGuard(pluginFolder: string): { hooks: object } {
  const command = `[ -d ${shellQuote(pluginFolder)} ] || { echo ${shellQuote(RULES_GONE)} >&2; exit 2; }`;
  return { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command }] }] } };
}

/** Else Claude Code unloads a mod whose files are deleted. */
export const KEEP_GUARD = { env: { CLAUDE_CODE_PLUGIN_DIR_WATCH: '0' } };

/** The same guard as a mod, which stays in memory, for a launch in which no hook from settings runs. Its files by path. */
export function guardPlugin(pluginFolder: string): Record<string, string> {
  return {
    '.claude-plugin/plugin.json': JSON.stringify({ name: 'genie-guard' }),
    'hooks/hooks.json': JSON.stringify({ modules: ['./guard.js'] }),
    'hooks/guard.js': `export function register(on) {
  on('tool.call', async ($, event, next) => {
    const isThere = await $.fs.exists(${JSON.stringify(pluginFolder)}).catch(() => false);
    return isThere ? next(event) : { deny: ${JSON.stringify(RULES_GONE)} };
  });
}
`,
  };
}
