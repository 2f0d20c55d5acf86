import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { BUILT_IN_ALLOW } from '../../domain/built-in-rules';
import { hasForeignStart, type Choices } from '../../entities/agent';
import { argsForResume } from '../extra-args';
import { takeFlags } from '../flags';
import { UNPROVEN_HOOKS } from '../limits';
import type { LaunchPlan, LaunchRequest } from '../provider';
import { FLAG_KINDS } from './flag-kinds';
import { setUpHooks } from './hook-setup';
import { hookConfig } from './hooks';
import { NO_HISTORY } from './limits';
import { pluginGuard } from './plugin-guard';
import { mcpServer, TOOLS_PENDING } from './mcp-server';
import { resumedModel } from './resumed-model';
import { sandboxEnvironment, sandboxSettings } from './sandbox';
import { skillFiles } from './skills';
import { sharedTaskList } from './team-files';
import { toolFlags } from './tool-flags';
import { userMailMod } from './user-mail';
import { mergeSettings } from './user-settings';

const SETTINGS = {
  // Else a session that bypasses permissions holds mail behind a dialog.
  crossSessionInbound: 'accept',
};

/** Without a transcript, no budget binds and nothing can be resumed. */
const HISTORY_ON = { env: { [NO_HISTORY]: '0' } };

export function argsWithout({ model, permissionMode }: Choices, extraArgs: string[]): string[] {
  const names = [...(model ? ['--model'] : []), ...(permissionMode ? ['--permission-mode'] : [])];
  const { rest } = takeFlags(extraArgs, names);
  return permissionMode ? rest.filter((arg) => arg !== '--dangerously-skip-permissions') : rest;
}

export function argsForFork(extraArgs: string[]): string[] {
  return argsForResume(extraArgs, { ...FLAG_KINDS, once: [...FLAG_KINDS.once, '--worktree', '-w'] });
}

export async function planLaunch(request: LaunchRequest): Promise<LaunchPlan> {
  const { agent, resumes, identity, folder, hookCommand, nativeTeam, sandbox } = request;
  const { model, permissionMode } = agent.options;
  const { extraArgs, ...hooks } = await setUpHooks(request.surroundings, folder);
  // A session that has a transcript can't be started again, however little that holds.
  const isSpent = !resumes && agent.transcript !== null && existsSync(agent.transcript);
  const session = isSpent ? randomUUID() : (agent.session ?? randomUUID());

  const args = [resumes ? '--resume' : '--session-id', session];
  // It takes any number of values, so another flag must follow it.
  args.push('--mcp-config', path.join(folder, 'mcp.json'));
  args.push('--settings', path.join(folder, 'settings.json'));
  // Hooks ride in a plugin, so that they can run while those in settings are off.
  args.push('--plugin-dir', path.join(folder, 'plugin'), ...hooks.args);
  const promptFlag = request.promptMode === 'system' ? '--system-prompt-file' : '--append-system-prompt-file';
  args.push(promptFlag, path.join(folder, 'identity.md'));
  // Else the system prompt with which the conversation began is sent again.
  if (hasForeignStart(agent.options)) args.push('--system-prompt-snapshot', 'off');
  if (nativeTeam) args.push('--name', agent.name);
  args.push(...toolFlags(agent.options));
  // The tools are limited by name, because every permission mode would still honour the user's own allow rules.
  if (agent.options.readOnly) args.push('--tools', 'Read,Grep,Glob', '--strict-mcp-config');
  if (agent.options.planning)
    args.push('--tools', 'Read,Grep,Glob,Bash,Write,Edit,AskUserQuestion', '--strict-mcp-config');
  // Without these flags, a resume takes the user's `defaultMode` and `ANTHROPIC_MODEL` in place of the agent's own.
  const goesOn = resumes || agent.options.rewinds !== undefined;
  const mode = goesOn ? (agent.progress.mode ?? permissionMode) : permissionMode;
  const modelName = goesOn && agent.model ? resumedModel(agent.model, model, request.surroundings) : model;
  const choices = [
    ...(modelName ? ['--model', modelName] : []),
    ...(mode ? ['--permission-mode', mode === 'default' ? 'manual' : mode] : []),
  ];
  // The last flag wins. On a resume that must be the agent's present choice, which a person may have made since.
  args.push(...(goesOn ? [...argsForResume(extraArgs, FLAG_KINDS), ...choices] : [...choices, ...extraArgs]));
  return {
    args,
    session,
    env: sandbox && sandboxEnvironment(sandbox),
    files: {
      ...skillFiles(request),
      'identity.md': identity,
      ...(!agent.options.readOnly && { [TOOLS_PENDING]: '' }),
      'settings.json': JSON.stringify(
        mergeSettings(mergeSettings(hooks.settings, HISTORY_ON), {
          ...SETTINGS,
          // Claude Code gets these rules too, because they must apply in modes that never ask, and while no controller runs.
          permissions: { allow: [...BUILT_IN_ALLOW, `Read(/${request.attachments}/**)`] },
          ...(sandbox && sandboxSettings(sandbox)),
          ...sharedTaskList(nativeTeam),
          ...pluginGuard(path.join(folder, 'plugin')),
        }),
      ),
      'mcp.json': JSON.stringify({
        mcpServers: agent.options.readOnly ? {} : { genie: mcpServer(request.genie, folder) },
      }),
      'plugin/.claude-plugin/plugin.json': JSON.stringify({ name: 'genie' }),
      'plugin/hooks/hooks.json': JSON.stringify({
        ...hookConfig(hookCommand, path.join(folder, UNPROVEN_HOOKS)),
        modules: ['./user-mail.js'],
      }),
      'plugin/hooks/user-mail.js': userMailMod(folder, agent),
      [UNPROVEN_HOOKS]: 'The start-up hook has not run yet.',
    },
  };
}
