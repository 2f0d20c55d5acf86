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
