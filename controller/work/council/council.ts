import { randomUUID } from 'node:crypto';
import { COUNCIL_SOURCE, type CouncilReport, type Specialist } from '../../../protocol/council';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { Directory } from '../../state/agents/directory';
import type { Launcher } from '../../agents/launch/launcher';
import type { SpawnRequest } from '../../agents/launch/spawner';
import type { Agent } from '../../entities/agent';
import { withInstalledDefault } from '../../providers/installed';
import { providerOf } from '../../providers/providers';
import type { Call } from '../../system/rpc/handlers';
import type { SettingsReader } from '../../config/settings/reader';
import { renderReport, reportName, saveReport } from './report';
import { dismiss, CouncilMember, type CouncilMemberDependencies } from './council-member';
import { Sitting } from './sitting';
import { chooseSpecialists } from './specialists';

const CHAIR_ROLE = 'council';
const MAX_QUESTION_LENGTH = 50_000;
const UNFINISHED = 'None: the council had not finished when this was saved.';

export interface CouncilDependencies extends CouncilMemberDependencies {
  directory: Directory;
  launcher: Launcher;
  settings: SettingsReader;
}

type Question = ParsedParams<'council/ask'>;

/**
 * Runs councils. A council lasts only while its caller waits, so `start` removes the members
 * that a dead controller left.
 */
export class Council {
  private readonly leftBehind: Agent[];
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: CouncilDependencies) {
    this.leftBehind = deps.registry
      .all()
      .filter(({ source, options }) => source === COUNCIL_SOURCE && options.readOnly);
  }

  async start(): Promise<void> {
    await Promise.all(this.leftBehind.map((agent) => dismiss(this.deps, agent)));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.underWay);
  }

  ask(params: Question, call: Call): Promise<CouncilReport> {
    const held = this.hold(params, { ...call, signal: AbortSignal.any([call.signal, this.closing.signal]) });
    this.underWay.add(held);
    return held.finally(() => this.underWay.delete(held));
  }

  private async hold(params: Question, call: Call): Promise<CouncilReport> {
    const question = checkedQuestion(params.question);
    const names = chooseSpecialists(params.members);
    const workspace = await this.deps.directory.workspaceOf(call.caller);
    const common = await this.launchOf(params, workspace, call);
    const summoned: Partial<Record<Specialist, CouncilMember>> = {};
    const fileName = reportName(question, randomUUID(), new Date());

    const sitting = new Sitting({
      question,
      names,
      memberOf: (name) =>
        (summoned[name] ??= new CouncilMember(this.deps, { ...common, name: `council-${name}` }, call)),
      chair: new CouncilMember(this.deps, { ...common, name: CHAIR_ROLE, role: CHAIR_ROLE }, call),
      signal: call.signal,
      onProgress(progress) {
        // Answers are paid for, so they are saved as they come.
        if (sitting.heard.length > 0) save(sitting, workspace, fileName);
        call.notify({ type: 'council', workspace, progress });
      },
    });
    await sitting.hold();

    const report = sitting.heard.length > 0 ? save(sitting, workspace, fileName) : null;
    if (call.signal.aborted)
      throw new GenieError('controller_lost', 'The controller stopped, and the council with it.');
    if (report) return report;
    const { members } = sitting.deliberation;
    const reasons = new Set(members.map(({ failure }) => failure));
    throw new GenieError('agent_gone', `No member of the council answered. ${[...reasons].join(' ')}`, {
      members,
    });
  }

  /**
   * The spawn options that all members share. It throws here, once, for anything that would
   * stop them all from starting.
   */
  private async launchOf(
    params: Question,
    workspace: string,
    { caller }: Call,
  ): Promise<Omit<SpawnRequest, 'name'>> {
    const { directory, settings, launcher, spawner } = this.deps;
    const own = directory.agentOf(caller)?.provider;
    const env = await spawner.environmentFor(caller, params.env);
    const { defaults } = withInstalledDefault(settings.forWorkspace(workspace), env).agents;
    const provider =
      [params.provider, own, defaults.provider].find((name) => name && providerOf(name).converses) ??
      'claude';
    launcher.checkRoom(workspace);
    await launcher.check({ provider, workspace, cwd: caller.cwd }, env);
    return { provider, env: params.env };
  }
}

function checkedQuestion(given: string): string {
  const question = given.trim();
  if (question === '')
    throw new GenieError('usage', 'The question is empty. Write what the council should weigh.');
  if (question.length <= MAX_QUESTION_LENGTH) return question;
  throw new GenieError(
    'limit_exceeded',
    `The question has ${question.length} characters; the limit is ${MAX_QUESTION_LENGTH}. Put the details in a file of the project, and name it.`,
  );
}

/** A report that can't be saved is still returned. */
function save({ deliberation, failure }: Sitting, workspace: string, fileName: string): CouncilReport {
  const report = renderReport(deliberation, failure === null ? UNFINISHED : `None. ${failure}`);
  const warnings = failure === null ? [] : [`There is no synthesis. ${failure}`];
  try {
    return { ...deliberation, report, path: saveReport(workspace, fileName, report), warnings };
  } catch (error) {
    return {
      ...deliberation,
      report,
      path: null,
      warnings: [...warnings, `The report was not saved: ${messageOf(error)}.`],
    };
  }
}
