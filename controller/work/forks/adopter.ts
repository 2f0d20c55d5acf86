import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { PermissionMode } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import type { OutsideConversation } from '../../../protocol/methods/forks';
import type { Rights } from '../../agents/approvals/rights';
import { continuing } from '../../agents/launch/new-agent';
import { checkNotOpenElsewhere } from '../../agents/launch/open-elsewhere';
import type { Spawner } from '../../agents/launch/spawner';
import type { Agent } from '../../entities/agent';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import { KeyedQueue } from '../../support/serial';
import { checkoutTop, isBare } from '../../system/git/checkouts';
import type { Call } from '../../system/rpc/handlers';
import { conversationsIn, folderToAdoptIn, logOfSession, storedLogs } from './outside';

const DEFAULT_NAME = 'adopted';
/** These were chosen for a session that a person watched. */
const UNGUARDED_MODES: (PermissionMode | undefined)[] = ['auto', 'bypassPermissions'];
const SESSION_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;

export interface AdopterDependencies {
  registry: AgentRegistry;
  directory: Directory;
  logs: AgentLogs;
  rights: Rights;
  spawner: Spawner;
}

/** Makes agents of conversations that began outside genie. They go on in their own transcripts and folders. */
export class Adopter {
  private readonly sessions = new KeyedQueue();

  constructor(private readonly deps: AdopterDependencies) {}

  async list(params: ParsedParams<'adoptions/list'>, call: Call): Promise<OutsideConversation[]> {
    const { directory, spawner } = this.deps;
    const workspace = await directory.workspaceOf(call.caller);
    await this.askIfAgent(
      call,
      undefined,
      `List your own conversations in ${workspace}, with their first prompts`,
    );
    const env = await spawner.environmentFor(call.caller, params.env);
    const owners = await this.owners();
    const logs = storedLogs(env).filter(({ session }) => !owners.has(session));
    const found = await conversationsIn(workspace, logs, env);
    if (found.length > 0 || isBare(workspace) || checkoutTop(workspace) !== null) return found;
    throw new GenieError(
      'not_a_repository',
      `${workspace} is not in a git repository, and has no conversation to adopt. Try again in the repository where yours began.`,
    );
  }

  async adopt(params: ParsedParams<'adoptions/create'>, call: Call): Promise<SpawnResult> {
    const { registry, directory, spawner } = this.deps;
    const id = params.requestId ?? randomUUID();
    const env = await spawner.environmentFor(call.caller, params.env);
    const log = logOfSession(storedLogs(env), params.session);
    const { session, file: transcript, provider } = log;
    return this.sessions.run(session, async () => {
      const earlier = await registry.lookUp(id);
      if (earlier) return { agent: viewOf(earlier), message: null, warnings: [] };
      refuseIfOwned(session, (await this.owners()).get(session));
      const workspace = await directory.workspaceOf(call.caller);
      const cwd = await folderToAdoptIn(workspace, log);
      if (params.name !== undefined) spawner.checkNameIsFree(params.name, workspace);
      await this.askIfAgent(call, id, `Take over your ${provider.label} conversation ${session}, in ${cwd}`);
      await checkNotOpenElsewhere(provider, { session, cwd }, env, call.signal);

      const name = params.name ?? DEFAULT_NAME;
      const draft = await spawner.draft(
        id,
        { name, provider: provider.name, cwd, env, isAdopted: true },
        call,
      );
      const { agent, warnings } = draft;
      const hadMode = await log.stored.modeOf(transcript);
      const isUnguarded = UNGUARDED_MODES.includes(hadMode);
      // A mode is always named, since a resume would otherwise bring back the conversation's own.
      const mode = (agent.options.permissionMode ??= (isUnguarded ? undefined : hadMode) ?? 'manual');
      if (isUnguarded && mode !== hadMode)
        warnings.push(`The conversation ran in the permission mode ${hadMode}. It goes on in ${mode}.`);
      continuing(agent, { session, transcript });
      await spawner.checkRights(draft, undefined, call);
      return { agent: viewOf(await spawner.start(draft)), message: null, warnings };
    });
  }

  /** The user's own conversations are closed to agents. */
  private async askIfAgent(
    { caller, signal }: Call,
    requestId: string | undefined,
    action: string,
  ): Promise<void> {
    const agent = this.deps.directory.agentOf(caller);
    if (agent) await this.deps.rights.consent({ agent, requestId, signal }, action);
  }

  /** By session, the agent that has it or had it last. */
  private async owners(): Promise<Map<string, Agent>> {
    const { registry, logs } = this.deps;
    const owners = new Map<string, Agent>();
    for (const agent of [...(await registry.killed()), ...registry.all()]) {
      const earlier = logs.logsOf(agent.id).map((file) => SESSION_ID.exec(path.basename(file))?.[0]);
      for (const session of [...earlier, agent.session]) if (session) owners.set(session, agent);
    }
    return owners;
  }
}

/** Killing an adopted agent gives the conversation back to its user. */
function refuseIfOwned(session: string, owner: Agent | undefined): void {
  if (!owner || (owner.status === 'killed' && owner.options.isAdopted)) return;
  const remedy =
    owner.status === 'killed'
      ? `It was killed, which is final. 'genie read ${owner.name}' shows what it did.`
      : `Go on with it there: 'genie attach ${owner.name}'.`;
  throw new GenieError(
    'already_exists',
    `The conversation ${session} already belongs to the agent "${owner.name}". ${remedy}`,
    { agent: owner.id },
  );
}
