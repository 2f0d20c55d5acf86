import type { GeniePaths } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import { RULES_GONE } from '../../domain/rules-gone';
import type { Agent } from '../../entities/agent';

/**
 * A provider runs the tool anyway if a hook's program is missing, and stops it only on exit code 2. This script is
 * part of the command, so it is still there when GENIE_HOME is not.
 */
const RUN_OR_REFUSE = `[ -x "$0" ] && [ -s "$0" ] && exec "$0" "$@"; [ "$3" = guard ] || [ "$3" = hold ] || exit 0; echo "${RULES_GONE}" >&2; exit 2`;

/** A provider adds the hook's mode, if it has one, as the last word. */
export function hookCommandOf(paths: GeniePaths, { id, launch }: Agent): string {
  return `/bin/sh -c ${shellQuote(RUN_OR_REFUSE)} ${shellQuote(paths.hookShim)} ${id} ${launch}`;
}
