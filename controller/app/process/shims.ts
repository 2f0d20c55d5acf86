import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import { VERSION } from '../../../protocol/version';
import { replaceFile } from '../../support/files';
import { HOOK_SCRIPT } from './hook-script';
import { PERL_VARIABLES } from './perl';
import { SEND_SCRIPT } from './send-script';

/** Where sh is bash, it takes on the options in an exported SHELLOPTS. */
const SH = '#!/bin/sh\nset +eu';

/** Panes and hooks keep these paths for life, while updates move the runtime and the bundles behind them. */
export function writeShims(paths: GeniePaths, distDir: string): void {
  replaceFile(genieIn(paths), genieShim(paths, distDir), 0o700);
  replaceFile(`${paths.hookShim}.pl`, HOOK_SCRIPT);
  replaceFile(paths.hookShim, hookShim(paths, distDir), 0o700);
  replaceFile(`${paths.sendShim}.pl`, SEND_SCRIPT);
  replaceFile(paths.sendShim, sendShim(paths, distDir), 0o700);
}

function genieIn({ bin }: GeniePaths): string {
  return path.join(bin, 'genie');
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
[ "$1" = send ] && [ "$GENIE_HOME" = "$home" ] && exec ${shellQuote(paths.sendShim)} "$node" "$cli" "$@"
exec "$node" "$cli" "$@"
`;
}

/**
 * Steps aside wherever `dialOrStart` has more to do than to connect: to replace this controller, to warn or to refuse.
 * So it does in a copy of this home, and for a cli.js whose second line does not end in this version.
 */
function sendShim(paths: GeniePaths, distDir: string): string {
  const [info, sockets] = [shellQuote(paths.info), shellQuote(paths.sockets)];
  const script = [`${paths.sendShim}.pl`, paths.rpcSocket, genieIn(paths)].map(shellQuote).join(' ');
  return `${SH}
# send <node> <cli.js> send [argument...]
header= info=
{ read -r header; read -r header; } 2>/dev/null <"$2"
read -r info 2>/dev/null <${info}
case $header$info in
  *'"warning":'*) ;;
  *'# ${VERSION}{'*'"version":"${VERSION}"'*)
    [ "\${0%/*}" -ef ${shellQuote(paths.controller)} ] && [ -z "$GENIE_DATABASE_URL" ] &&
      [ -O ${sockets} ] && [ ! -L ${sockets} ] &&
      [ -x ${shellQuote(process.execPath)} ] && [ -f ${shellQuote(path.join(distDir, 'controller.js'))} ] &&
      command -v perl >/dev/null && cd -P . 2>/dev/null &&
      ${PERL_VARIABLES} exec perl ${script} "$PWD" "$@"
esac
exec "$@"
`;
}

function hookShim(paths: GeniePaths, distDir: string): string {
  return `${SH}
# hook <agent id> <launch> [wait|guard], with the provider's JSON on stdin. Always exits 0.
exec 2>/dev/null
export NODE_OPTIONS= ${PERL_VARIABLES} ELECTRON_RUN_AS_NODE=1 GENIE_HOME=${shellQuote(paths.home)}
${findInstallation(paths, distDir)}
fallback=$dist/hook.js
[ "$3" = guard ] && fallback=$dist/guard.js
command -v perl >/dev/null &&
  exec perl ${shellQuote(`${paths.hookShim}.pl`)} ${shellQuote(paths.hookSocket)} "$1" "$2" "$3" "$node" "$fallback"

# In the background, because a shell runs no trap while it waits for a foreground command.
exec 3<&0
"$node" "$fallback" "$1" "$2" $$ untried "$3" <&3 &
trap 'kill $!' TERM INT HUP
wait
exit 0
`;
}
