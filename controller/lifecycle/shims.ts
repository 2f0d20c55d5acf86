import path from 'node:path';
import { HOOK_PATIENCE_MS, HOOK_ROUTE, READY_ROUTE } from '../../protocol/hooks';
import type { GeniePaths } from '../../protocol/paths';
import { shellQuote } from '../../protocol/text';
import { replaceFile } from '../support/files';

/** Panes and hooks keep these paths for life, while updates move the runtime and the bundles behind them. */
export function writeShims(paths: GeniePaths, distDir: string): void {
  replaceFile(path.join(paths.bin, 'genie'), genieShim(paths, distDir), 0o700);
  replaceFile(paths.hookShim, hookShim(paths, distDir), 0o700);
}

function genieShim(paths: GeniePaths, distDir: string): string {
  return `#!/bin/sh
node=${shellQuote(process.execPath)}
cli=${shellQuote(path.join(distDir, 'cli.js'))}
home=${shellQuote(paths.home)}
if [ ! -x "$node" ] || [ ! -f "$cli" ]; then
  echo "genie: this installation has moved. Open your editor, or run 'genie controller restart' from the new one." >&2
  exit 1
fi
GENIE_HOME=\${GENIE_HOME:-$home} ELECTRON_RUN_AS_NODE=1 exec "$node" "$cli" "$@"
`;
}

function hookShim(paths: GeniePaths, distDir: string): string {
  const seconds = HOOK_PATIENCE_MS / 1000;
  return `#!/bin/sh
# hook <agent id> <launch> [wait], with the provider's JSON on stdin. Always exits 0.
exec 2>/dev/null
child=
trap 'kill $child; exit 0' TERM INT HUP
agent=$1 launch=$2 mode=$3
payload=$(command -p cat)
url=http://genie${HOOK_ROUTE}/$agent/$launch/$$

set -- -sf --noproxy '*' --unix-socket ${shellQuote(paths.hookSocket)}
if [ "$mode" = wait ]; then
  # Only the first request has a time limit: a controller that answers it may take long over the second.
  set -- --fail-early "$@" -m ${seconds} http://genie${READY_ROUTE} --next "$@"
else
  set -- "$@" -m ${seconds}
fi
# In the background, because a shell runs no trap while it waits for a foreground command.
printf %s "$payload" | curl -q "$@" --data-binary @- "$url" &
child=$!
wait $child && exit 0
status=$?

printf %s "$payload" | NODE_OPTIONS= GENIE_HOME=${shellQuote(paths.home)} ELECTRON_RUN_AS_NODE=1 \\
  ${shellQuote(process.execPath)} ${shellQuote(path.join(distDir, 'hook.js'))} "$agent" "$launch" $$ $status "$mode" &
child=$!
wait $child
exit 0
`;
}
