import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { TOOLS } from '../../../protocol/methods/tools';
import type { Agent } from '../../entities/agent';
import type { LaunchPlan, LaunchRequest } from '../provider';
import type { AcpAgent, Setup } from './agents';
import { shellOf, writeShell } from './sandbox-shell';
import type { BridgeSpec } from './wire';

const SPEC = 'bridge.json';

/** The pane runs a bridge, which runs the agent. */
export function planLaunch(acp: AcpAgent, request: LaunchRequest): LaunchPlan {
  const { agent, folder, bridge, resumes, sandbox: policy } = request;
  const { options } = agent;
  refuseUnguarded(acp, request);
  const setup: Setup = acp.setUp?.(request) ?? { args: [], files: {} };
  if (policy) writeShell(request, policy, Object.keys(setup.env ?? {}), setup.shellFitting);
  const model = options.model ?? (resumes ? agent.model : null);
  const session = resumes ? agent.session : null;
  const spec: BridgeSpec = {
    ...acp.dialect,
    ...(setup.proof && { proof: setup.proof }),
    label: acp.label,
    signIn: acp.signIn,
    argv: [
      request.surroundings.program,
      ...(bridge.command ?? acp.command).slice(1),
      ...setup.args,
      ...(acp.modelFlag && model ? [acp.modelFlag, model] : []),
      ...options.extraArgs,
    ],
    env: setup.env,
    leftovers: setup.leftovers,
    sandbox: policy &&
      acp.sandbox && { policy, shell: shellOf(policy), outputs: acp.sandbox.outputs(request.env) },
    cwd: agent.cwd,
    folder,
    attachments: request.attachments,
    socket: bridge.socket,
    hookCommand: request.hookCommand,
    genie: request.genie,
    genieTools: Object.keys(TOOLS),
    skills: request.skills.map(({ name, text }) => ({ name, text })),
    budgetFile: bridge.budgetFile,
    transcript: (session && agent.transcript) ?? bridge.newTranscript,
    session,
    identity: setup.hasIdentity ? null : request.identity,
    model,
    setsModel: !acp.modelFlag,
    // The user's configuration may allow everything, which is more than a wish, another agent or a sandbox may hand on.
    mode: options.permissionMode ?? (isDelegated(agent) || policy ? 'manual' : (setup.ownMode ?? 'own')),
    isReadOnly: options.readOnly ?? false,
    asksAboutReads: setup.asksAboutReads ?? false,
  };
  return {
    program: bridge.shim,
    args: ['bridge', path.join(folder, SPEC)],
    files: { ...setup.files, [SPEC]: JSON.stringify(spec) },
    session,
  };
}

/** Whether it has its rights from a wish or from another agent. */
export function isDelegated({ parentId, options }: Agent): boolean {
  return parentId !== null || options.grants !== undefined;
}

function refuseUnguarded({ label, dialect, clashingFlags }: AcpAgent, request: LaunchRequest): void {
  const { extraArgs, readOnly, permissionMode = 'bypassPermissions' } = request.agent.options;
  const clash = [...(request.bridge.command ?? []), ...extraArgs].find((word) => clashingFlags?.test(word));
  if (clash) {
    throw new GenieError(
      'usage',
      `${clash} would let ${label} run calls that genie has not seen. Leave it out, and choose a permission mode (--permission-mode).`,
    );
  }
  if (request.promptMode === 'system') {
    throw new GenieError(
      'unsupported',
      `Genie can't replace the system prompt of ${label}. Take "promptMode" out of the role's profile, or use another provider.`,
    );
  }
  if (dialect.guard !== 'none') return;
  const limit = [
    request.denyRules.length > 0 && `the rule ${request.denyRules[0] ?? ''}`,
    readOnly && 'reading only',
    isDelegated(request.agent) && 'the rights of a wish or of another agent',
    permissionMode !== 'bypassPermissions' && `the permission mode ${permissionMode}`,
  ].find(Boolean);
  if (!limit) return;
  throw new GenieError(
    'unsupported',
    `Genie can't make ${label} ask before each call, so it can't keep it to ${limit}. Use another provider here.`,
  );
}
