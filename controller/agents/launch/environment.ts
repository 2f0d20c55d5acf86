import path from 'node:path';
import type { Caller } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import { REPOSITORY_VARIABLES } from '../../system/git/run';
import { loginShellPath } from '../../system/processes/login-path';
import { providers } from '../../providers/providers';
import type { Environment } from '../../support/programs';

const NOT_INHERITED = [
  /^GENIE_(SESSION|AGENT_NAME|TEAM|PLANNER|PORT_BASE|(WATCHED_)?CHANNEL)$/,
  /^(TMUX|TMUX_PANE|STY|TERM|TERM_PROGRAM\w*|TERM_SESSION_ID|COLUMNS|LINES)$/,
  /^(VSCODE_\w+|ELECTRON_\w+|CURSOR_TRACE_ID)$/,
  // Set inside a git hook, these would point the agent's git at the wrong checkout.
  REPOSITORY_VARIABLES,
  /^(PWD|OLDPWD|SHLVL|_)$/,
  // Without dim text, an input box's placeholder can't be told from a draft.
  /^NO_COLOR$/,
];

/** A shell can't export other names. */
const EXPORTABLE = /^[A-Za-z_]\w*$/;

/** The spawner's environment without what ties it to its own agent, terminal or editor. */
function inheritable(env: Environment): Environment {
  const isMarker = (name: string): boolean =>
    NOT_INHERITED.some((pattern) => pattern.test(name)) ||
    Object.values(providers).some((provider) => provider.isSessionMarker?.(name)) ||
    // The editor's credential helper stops working without its VSCODE_ variables.
    (name === 'GIT_ASKPASS' && 'VSCODE_GIT_ASKPASS_MAIN' in env);
  return Object.fromEntries(Object.entries(env).filter(([name]) => EXPORTABLE.test(name) && !isMarker(name)));
}

/** An editor started from the desktop lacks what the user's shell profile puts on PATH. */
export async function environmentOf(caller: Caller, env: Environment): Promise<Environment> {
  const loginPath = caller.kind === 'editor' ? await loginShellPath(env) : null;
  return inheritable(loginPath ? { ...env, PATH: joinPaths(env.PATH, loginPath) } : env);
}

export function paneEnvironment(agent: Agent, inherited: Environment, paths: GeniePaths): Environment {
  const hasLocale = ['LC_ALL', 'LC_CTYPE', 'LANG'].some((name) => inherited[name]);
  return {
    ...inherited,
    ...(hasLocale ? {} : { LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' }),
    PATH: joinPaths(paths.bin, inherited.PATH),
    GENIE_HOME: paths.home,
    GENIE_SESSION: agent.id,
    GENIE_AGENT_NAME: agent.name,
    GENIE_TEAM: agent.team ?? '',
  };
}

function joinPaths(...lists: (string | undefined)[]): string {
  const folders = lists.flatMap((list) => list?.split(path.delimiter) ?? []).filter(Boolean);
  return [...new Set(folders)].join(path.delimiter);
}
