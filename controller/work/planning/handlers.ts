import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../../protocol/limits';
import type { ParsedParams } from '../../../protocol/methods';
import type { PlanStarted } from '../../../protocol/methods/plans';
import { canonical } from '../../../protocol/paths';
import { PLANNER_PROVIDERS, PLANNER_SOURCE } from '../../../protocol/plans';
import { oneLine, shellQuote } from '../../../protocol/text';
import type { Rights } from '../../agents/approvals/rights';
import type { Spawner } from '../../agents/launch/spawner';
import type { SettingsReader } from '../../config/settings/reader';
import type { Planning } from '../../domain/planning';
import { withInstalledDefault } from '../../providers/installed';
import { providerOf, spellVerbsFor } from '../../providers/providers';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { planView, viewOf } from '../../state/agents/view';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import { isFolder } from '../../support/files';
import { sameName } from '../../support/names';
import { KeyedQueue } from '../../support/serial';
import { Git } from '../../system/git/run';
import type { Call, Handlers, HandlersOf } from '../../system/rpc/handlers';
import { placeForWish } from '../wishes/file-handlers';
import { readIdeaFile, sourceOf } from './idea';
import { fetchIssue } from './issue';
import { NEW_ROUND } from './moves';
import { isPlanner, type Planner, type Planners } from './planners';
import { statusOfPlan } from './status';
import { ideaText, instructionsFor } from './wording';

const SUFFIX = '-planner';

export interface PlanHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  spawner: Spawner;
  settings: SettingsReader;
  sandboxes: Sandboxes;
  planners: Planners;
  bus: EventBus;
  clock: AwakeClock;
}

export function planHandlers(
  deps: PlanHandlerDependencies,
  writeOutline: Handlers['wishes/new'],
): HandlersOf<'plans'> & Pick<Handlers, 'wishes/new'> {
  const { registry, directory, rights, spawner, settings, planners, bus, clock } = deps;
  const starts = new KeyedQueue();

  async function plannersOf(workspace: string, slug: string): Promise<Planner[]> {
    const all = await planners.unfinished();
    return all.filter(
      (agent) => agent.workspace === workspace && sameName(agent.options.planning.slug, slug),
    );
  }

  /** A planner holds its slug before it has written anything. Returns those that can be replaced. */
  async function checkUnclaimed(workspace: string, slug: string): Promise<Planner[]> {
    const earlier = await plannersOf(workspace, slug);
    const holder = earlier.find((agent) => ['drafting', 'waiting'].includes(statusOfPlan(agent).state));
    if (!holder) return earlier;
    throw new GenieError(
      'already_exists',
      `${holder.name} is writing the wish "${slug}" already. Choose another slug, or end it with 'genie stop ${shellQuote(holder.name)}'.`,
    );
  }

  async function start(id: string, params: ParsedParams<'plans/start'>, call: Call): Promise<string[]> {
    const { caller, signal } = call;
    const { slug, model } = params;
    const workspace = await directory.workspaceOf(caller);
    const checkouts = await directory.checkoutsOf(caller);
    const [checkout] = checkouts;
    const env = await spawner.environmentFor(caller, params.env);
    await new Git(checkout, env).run(['rev-parse', '--git-dir']);
    const file = writableFile(placeForWish(checkouts, slug));
    await checkUnclaimed(workspace, slug);

    const source = sourceOf(params.from, caller.cwd, env.HOME ?? homedir());
    const agent = directory.agentOf(caller);
    if (agent && source.kind === 'file')
      throw new GenieError(
        'forbidden',
        'An agent may not start a planner on a file. Give the idea in words.',
      );
    if (agent) {
      const action = `Start a planner that reads ${checkout} and writes ${file}, from:\n${params.from}`;
      await rights.consent({ agent, requestId: id, signal }, action);
    }
    const issue = source.kind === 'issue' ? await fetchIssue(source, checkout, env, signal) : null;
    const words = source.kind === 'file' ? readIdeaFile(source.file) : params.from.trim();

    const read = settings.forWorkspace(workspace);
    const wanted = params.provider ?? withInstalledDefault(read, env).agents.defaults.provider;
    // Its user has not chosen to show the repository to another maker's model.
    if (providerOf(wanted).bridge) {
      throw new GenieError(
        'unsupported',
        `A planner can't run on ${providerOf(wanted).label}, your default provider. Use Claude Code (--provider claude) or Codex (--provider codex).`,
      );
    }
    const provider = PLANNER_PROVIDERS.find((name) => name === wanted) ?? PLANNER_PROVIDERS[0];
    const body = `${spellVerbsFor(provider, instructionsFor(slug, file))}\n\n${ideaText(issue ?? words)}`;
    const planning: Planning = {
      ...NEW_ROUND,
      slug,
      file,
      issue: issue?.url ?? null,
      checkout,
      hasSandbox: await deps.sandboxes.checkUnlessKnown(env).then(
        () => true,
        () => false,
      ),
      checked: null,
      told: [],
      trial: null,
      outbox: { id, to: 'planner', body },
      notice: null,
      isOver: false,
    };
    await starts.run(workspace, async () => {
      // An approval or GitHub may have taken long.
      placeForWish(checkouts, slug);
      const replaced = await checkUnclaimed(workspace, slug);
      const name = `${slug.slice(0, MAX_NAME_LENGTH - SUFFIX.length)}${SUFFIX}`;
      // It belongs to the person whoever asked for it, so it joins no agent's team or sandbox.
      await spawner.spawn(
        {
          requestId: id,
          name,
          provider,
          model,
          env,
          planning,
          source: PLANNER_SOURCE,
          permissionMode: 'manual',
        },
        { ...call, caller: { kind: caller.kind, cwd: checkout } },
      );
      for (const planner of replaced) await planners.dismiss(planner);
    });
    return [...read.warnings, ...(issue?.isOpen === false ? [`${issue.url} is closed already.`] : [])];
  }

  return {
    'plans/start'(params, call): Promise<PlanStarted> {
      const id = params.requestId ?? randomUUID();
      return starts.run(id, async () => {
        const warnings = (await registry.lookUp(id)) ? [] : await start(id, params, call);
        const agent = await registry.lookUp(id);
        if (!isPlanner(agent)) throw new GenieError('internal', 'The planner left no record.');
        planners.reviewSoon(agent);
        return { ...planView(agent.options.planning), agent: viewOf(agent), warnings };
      });
    },

    async 'plans/wait'({ slug, timeoutMs }, { caller, signal }) {
      const [agent] = await plannersOf(await directory.workspaceOf(caller), slug);
      if (!agent) {
        throw new GenieError(
          'not_found',
          `No planner works on a wish "${oneLine(slug, 80)}" here. 'genie wish ls' lists the wishes.`,
        );
      }
      const timeUp = new AbortController();
      const cancel = timeoutMs === undefined ? undefined : clock.after(timeoutMs, () => timeUp.abort());
      const hasSettled = (): boolean => statusOfPlan(agent).state !== 'drafting';
      // Mail that was just sent makes it a draft again, under this lock.
      await registry.exclusive(agent, () => undefined);
      if (!hasSettled()) await bus.first(hasSettled, AbortSignal.any([signal, timeUp.signal]));
      cancel?.();
      signal.throwIfAborted();
      return statusOfPlan(agent);
    },

    async 'wishes/new'(params, call) {
      await checkUnclaimed(await directory.workspaceOf(call.caller), params.slug);
      return writeOutline(params, call);
    },
  };
}

/** The real path of a new wish. Throws if a link stands in its place, or if it could not be written. */
function writableFile(file: string): string {
  let folder = path.dirname(file);
  while (!existsSync(folder)) folder = path.dirname(folder);
  try {
    if (!isFolder(folder)) throw new Error(`${folder} is no folder`);
    accessSync(folder, constants.W_OK);
    if (lstatSync(path.dirname(file), { throwIfNoEntry: false })?.isSymbolicLink())
      throw new Error(`${path.dirname(file)} is a link`);
    if (lstatSync(file, { throwIfNoEntry: false })) throw new Error(`${file} is a link or a folder`);
  } catch (error) {
    throw new GenieError(
      'invalid_folder',
      `Cannot write the wish: ${messageOf(error)}. Mend that, or choose another slug.`,
    );
  }
  return canonical(file);
}
