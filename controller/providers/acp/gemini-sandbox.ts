// Gemini CLI runs each command with the first `bash` on its PATH.
import path from 'node:path';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { LaunchRequest } from '../provider';
import type { Setup } from './agents';
import { gitRestored } from './gemini-git';
import { shellOf } from './sandbox-shell';
import { GATE_PROOF } from './wire';

const PRELOAD = 'preload.cjs';

/**
 * A script, such as one of the user's MCP servers, is no command of the model's. And each command comes with a first
 * line that names a file in /tmp, which it could not write.
 */
const FITTING = `case $1 in [!-]*) exec bash "$@" ;; esac
first=\${2%%'
'*}
case $first in *' _bgpids_file='*) set -- "$1" "\${first%% _bgpids_file=*} _bgpids_file=/dev/null\${2#"$first"}" ;; esac`;

/**
 * This runs in its own process, since a launcher in between may put another `bash` first. It also keeps it from
 * loading a .env that a command can write, whose variables would steer it outside. No flag does that for one launch.
 */
function preloadText(policy: SandboxPolicy, proof: string): string {
  return `const fs = require('node:fs');
if (/\\/gemini(-cli\\/.*|(\\.js)?)$/.test(process.argv[1] ?? '')) {
  process.env.PATH = ${JSON.stringify(`${path.dirname(shellOf(policy))}:`)} + process.env.PATH;
  const ignored = ${JSON.stringify(policy.write.map((folder) => path.join(folder, '.env')))};
  const { existsSync } = fs;
  fs.existsSync = (file) => !ignored.includes(file) && existsSync(file);
  require('node:module').syncBuiltinESMExports();
  fs.writeFileSync(${JSON.stringify(proof)}, '');
}
`;
}

export function inSandbox(setup: Setup, { env, folder }: LaunchRequest, policy: SandboxPolicy): Setup {
  const preload = `--require ${JSON.stringify(path.join(folder, PRELOAD))}`;
  return {
    ...setup,
    // In a container of its own, it would find another `bash`.
    env: { ...setup.env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} ${preload}`, GEMINI_SANDBOX: 'false' },
    files: { ...setup.files, [PRELOAD]: preloadText(policy, path.join(folder, GATE_PROOF)) },
    proof: 'at-start',
    shellFitting: `${FITTING}\n${gitRestored(env)}`,
  };
}
