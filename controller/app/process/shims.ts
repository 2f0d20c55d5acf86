import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import { RULES_GONE_REPLY } from '../../domain/rules-gone';
import { replaceFile } from '../../support/files';
import { runnerIn, runnerScript } from '../../system/sandbox/command';
import { signersOf } from '../../system/sandbox/signing-config';
import { HOOK_SCRIPT } from './hook-script';

/** Where sh is bash, it takes on the options in an exported SHELLOPTS. */
const SH = '#!/bin/sh\nset +eu';

/** Keeps the user's Perl settings, and warnings about their locale, out of the hook. */
const PERL_VARIABLES = 'PERL5OPT= PERL_UNICODE=0 PERL_BADLANG=0 PERL_SKIP_LOCALE_INIT=1';

/** A guard that is missing or crashes stops the call. What it has printed by then counts as its answer. */
const GUARD_OR_REFUSE = `reply=$("$0" "$@") || [ -n "$reply" ] || reply=${shellQuote(JSON.stringify(RULES_GONE_REPLY))}; printf %s "$reply"`;

/** Panes and hooks keep these paths for life, while updates move the runtime and the bundles behind them. */
export function writeShims(paths: GeniePaths, distDir: string): void {
  replaceFile(path.join(paths.bin, 'genie'), genieShim(paths, distDir), 0o700);
  replaceFile(`${paths.hookShim}.pl`, HOOK_SCRIPT);
  replaceFile(paths.hookShim, hookShim(paths, distDir), 0o700);
  replaceFile(paths.bridgeShim, bridgeShim(paths, distDir), 0o700);
}

/** A sandbox can't read the spare, so it runs copies of its own, which also outlast the installation. */
export function writeSandboxPrograms(paths: GeniePaths, distDir: string): void {
  const copies = path.join(paths.sandboxes, 'programs');
  for (const name of ['cli-main.js', 'cli.js', 'sign.js'])
    replaceFile(path.join(copies, name), readFileSync(path.join(distDir, name), 'utf8'));
  replaceFile(path.join(paths.sandboxBin, 'genie'), genieShim(paths, copies), 0o700);
  replaceFile(runnerIn(paths.sandboxes), runnerScript(), 0o700);
  const { ssh, gpg } = signersOf(paths);
  replaceFile(ssh, signerShim(paths, copies, '-Y sign', 'ssh-keygen'), 0o700);
  replaceFile(gpg, signerShim(paths, copies, '-bsau', 'gpg'), 0o700);
}

/** Git runs one program both to sign and to verify. Verifying needs no secret, so the usual program does it. */
function signerShim(paths: GeniePaths, distDir: string, signingFlags: string, verifier: string): string {
  return `${SH}
case " $* " in *' ${signingFlags} '*) ;; *) exec ${verifier} "$@" ;; esac
${findInstallation(paths, distDir)}
ELECTRON_RUN_AS_NODE=1 exec "$node" "$dist/sign.js" "$@"
`;
}

/** Sets `node` and `dist`, to stand-ins where an update has deleted them. */
function findInstallation(paths: GeniePaths, distDir: string): string {
  return `node=${shellQuote(process.execPath)}
[ -x "$node" ] || node=$(command -v node)
dist=${shellQuote(distDir)}
[ -f "$dist/cli.js" ] || dist=${shellQuote(paths.spare)}`;
}

function genieShim(paths: GeniePaths, distDir: string): string {
  return `${SH}
${findInstallation(paths, distDir)}
cli=$dist/cli.js
home=${shellQuote(paths.home)}
if [ ! -x "$node" ] || [ ! -f "$cli" ]; then
  echo "genie: this installation has moved. Open your editor, or run 'genie controller restart' from the new one." >&2
  exit 1
fi
export GENIE_HOME="\${GENIE_HOME:-$home}" ELECTRON_RUN_AS_NODE=1
exec "$node" "$cli" "$@"
`;
}

/** A bridge does little and lives long, so V8 is set to save memory. */
function bridgeShim(paths: GeniePaths, distDir: string): string {
  return `${SH}
# bridge <bundle> <argument>
${findInstallation(paths, distDir)}
ELECTRON_RUN_AS_NODE=1 exec "$node" --max-semi-space-size=1 --no-opt --no-sparkplug "$dist/$1.js" "$2"
`;
}

function hookShim(paths: GeniePaths, distDir: string): string {
  return `${SH}
# hook <agent id> <launch> [wait|guard|hold], with the provider's JSON on stdin. Always exits 0.
exec 2>/dev/null
export NODE_OPTIONS= ${PERL_VARIABLES} ELECTRON_RUN_AS_NODE=1 GENIE_HOME=${shellQuote(paths.home)}
${findInstallation(paths, distDir)}
agent=$1 launch=$2 mode=$3 script=${shellQuote(`${paths.hookShim}.pl`)}
set -- "$node" "$dist/hook.js"
[ "$mode" = guard ] || [ "$mode" = hold ] && set -- /bin/sh -c ${shellQuote(GUARD_OR_REFUSE)} "$node" "$dist/guard.js"
[ -s "$script" ] && command -v perl >/dev/null &&
  exec perl "$script" ${shellQuote(paths.hookSocket)} "$agent" "$launch" "$mode" "$@"

# In the background, because a shell runs no trap while it waits for a foreground command.
exec 3<&0
"$@" "$agent" "$launch" $$ untried "$mode" <&3 &
trap 'kill $!' TERM INT HUP
wait
exit 0
`;
}
