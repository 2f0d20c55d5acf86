import path from 'node:path';
import { PERMISSION_MODES, type PermissionMode } from '../../../protocol/agents';
import { hasForeignStart, type Choices } from '../../entities/agent';
import { fileIncludes } from '../../support/files';
import { argsForResume, type FlagKinds } from '../extra-args';
import { takeFlags } from '../flags';
import { UNPROVEN_HOOKS } from '../limits';
import type { LaunchPlan, LaunchRequest } from '../provider';
import { setUpHooks, trustFlags } from './hook-setup';
import { ownHooks } from './hooks';
import { sandboxConfig } from './sandbox';
import { toml } from './toml';
import { readUserConfig } from './user-config';

const ASK_BEFORE_WRITING = ['--sandbox', 'read-only', '--ask-for-approval', 'on-request'];

const MODE_FLAGS: Partial<Record<PermissionMode, string[]>> = {
  // Plan mode itself has no flag: genie presses Shift+Tab once Codex is up.
  plan: ASK_BEFORE_WRITING,
  manual: ASK_BEFORE_WRITING,
  default: ASK_BEFORE_WRITING,
  dontAsk: ['--sandbox', 'read-only', '--ask-for-approval', 'never'],
  acceptEdits: ['--sandbox', 'workspace-write', '--ask-for-approval', 'on-request'],
  bypassPermissions: ['--dangerously-bypass-approvals-and-sandbox'],
};

export const MODES = PERMISSION_MODES.filter((mode) => mode in MODE_FLAGS);

const FLAG_KINDS: FlagKinds = {
  switches: [
    '--all',
    '--approve-for-me',
    '--dangerously-bypass-approvals-and-sandbox',
    '--dangerously-bypass-hook-trust',
    '--last',
    '--no-alt-screen',
    '--oss',
    '--search',
    '--strict-config',
    '--worktree',
    '--yolo',
  ],
  lists: ['--image', '-i'],
  once: ['--all', '--last', '--image', '-i'],
};

const DAY_SECONDS = 86_400;

const MODE_SWITCHES = [
  '--dangerously-bypass-approvals-and-sandbox',
  '--yolo',
  '--full-auto',
  '--approve-for-me',
];

export function argsWithout({ model, permissionMode }: Choices, extraArgs: string[]): string[] {
  const rest = model ? takeFlags(extraArgs, ['--model', '-m']).rest : extraArgs;
  if (!permissionMode) return rest;
  return takeFlags(rest, ['--sandbox', '-s', '--ask-for-approval', '-a']).rest.filter(
    (arg) => !MODE_SWITCHES.includes(arg),
  );
}

export function argsForFork(extraArgs: string[]): string[] {
  return argsForResume(extraArgs, { ...FLAG_KINDS, once: [...FLAG_KINDS.once, '--worktree', '--cd', '-C'] });
}

export async function planLaunch(request: LaunchRequest): Promise<LaunchPlan> {
  const { agent, env, identity, promptMode, folder, hookCommand, genie, trusted, writableFolders } = request;
  const { model, permissionMode } = agent.options;
  // The identity goes by file or by hook, because `developer_instructions` would show it in `ps`.
  const isUntold = await lacksIdentity(request);
  const contextFile = promptMode === 'system' && !isUntold ? null : path.join(folder, 'identity.json');
  const own = ownHooks(hookCommand, contextFile, isUntold);
  const { extraArgs, ...hooks } = await setUpHooks(request.surroundings, own, trusted);
  const session = request.resumes ? agent.session : null;
  // A `-c` value replaces the user's own, so genie's must repeat theirs.
  const user = readUserConfig(env);
  const config = [
    `tui.terminal_title=${toml(['activity', 'run-state', 'thread-id'])}`,
    // Its sandbox keeps commands from the controller's socket, but not an MCP server.
    `mcp_servers.genie=${toml({
      command: genie,
      args: ['mcp'],
      enabled: !agent.options.readOnly,
      // Else the first prompt may reach the model before these tools do.
      required: !agent.options.readOnly,
      env_vars: [
        'GENIE_HOME',
        'GENIE_SESSION',
        'GENIE_AGENT_NAME',
        'GENIE_DATABASE_URL',
        'GENIE_WATCHED_CHANNEL',
        'GENIE_PLANNER',
      ],
      // In code mode, which real models use, a deferred tool is not shown to the model.
      omit_tools_from: ['deferred'],
      default_tools_approval_mode: 'approve',
      startup_timeout_sec: 60,
      tool_timeout_sec: DAY_SECONDS,
    })}`,
    // In a pane of genie's size, drawing its logo makes the start a third longer.
    'tui.effects.welcome=false',
    // The default choice in Codex's update dialog would install a new version under every running agent.
    'check_for_update_on_startup=false',
    // Else a resume asks which folder to use, once GENIE_HOME has moved and the worktree with it.
    'tui.resume_cwd="current"',
    // A login shell would drop the pane's PATH, and `genie` with it.
    'allow_login_shell=false',
  ];
  // No hook sees a search, which could carry off what a planner has read.
  if (agent.options.planning) config.push('web_search="disabled"');
  if (promptMode === 'system')
    config.push(`model_instructions_file=${toml(path.join(folder, 'identity.md'))}`);
  if (request.sandbox) config.push(...sandboxConfig(request.sandbox));
  else if (writableFolders.length > 0) {
    // Not --add-dir: with a read-only sandbox, that flag keeps Codex from starting.
    config.push(
      `sandbox_workspace_write.writable_roots=${toml([...user.writableRoots, ...writableFolders])}`,
    );
  }

  // The shared daemon would give every agent the first one's environment.
  const args = ['--no-daemon', ...config.flatMap((setting) => ['-c', setting])];
  args.push(...hooks.flags, ...trustFlags(request.surroundings, trusted));
  const files = {
    'identity.md': identity,
    'identity.json': JSON.stringify({
      hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: identity },
    }),
    [UNPROVEN_HOOKS]: JSON.stringify(hooks),
  };
  // Also on resume: the session keeps its sandbox, but one begun with /new would not.
  if (request.sandbox) args.push('--ask-for-approval', permissionMode === 'dontAsk' ? 'never' : 'on-request');
  // Where its own sandbox can't start, it could neither read nor patch. The hook alone then confines a planner.
  else if (agent.options.planning?.hasSandbox === false) args.push(...(MODE_FLAGS.bypassPermissions ?? []));
  else if (permissionMode) args.push(...(MODE_FLAGS[permissionMode] ?? []));
  // A resume takes the model of the last turn, which a person may have chosen in the pane.
  const modelName = session ? agent.progress.chosen?.model : model;
  if (modelName) args.push('--model', modelName);
  if (session)
    return {
      args: ['resume', session, ...args, ...argsForResume(extraArgs, FLAG_KINDS)],
      files,
      session,
    };
  return { args: [...args, ...extraArgs], files, session };
}

/** Whether a conversation that it resumes has yet to be told who it is now. */
async function lacksIdentity({ agent, resumes, identity, promptMode }: LaunchRequest): Promise<boolean> {
  if (!resumes) return false;
  // Rewound to before its first turn, it is resumed without ever having been told.
  const mayBeBlank = agent.options.rewinds !== undefined && promptMode !== 'system';
  if (!hasForeignStart(agent.options))
    return mayBeBlank && !(await fileIncludes(agent.transcript ?? '', '"task_started"'));
  const asLogged = Buffer.from(JSON.stringify(identity.trim()).slice(1, -1)).toString('latin1');
  return !(await fileIncludes(agent.transcript ?? '', asLogged));
}
