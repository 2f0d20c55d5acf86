import type { AgentView } from '../../../protocol/agents';
import { answeredBy } from '../../../protocol/answerers';
import { oneLine, revealed } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import type { Approval } from '../../entities/approval';
import type { AgentRegistry } from '../../state/agents/registry';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { ApprovalDecisions } from '../approvals/decisions';
import type { PermissionDialogs } from '../approvals/permission-dialogs';

/** An answer that names no prompt, and comes this soon after one has closed, was meant for that. */
const JUST_CLOSED_MS = 30_000;
const KEPT_PER_AGENT = 20;
const WORDS_WIDTH = 120;
const OUTCOMES = { allow: 'allowed', deny: 'denied', unknown: 'answered' };

export interface PastPromptDependencies {
  registry: AgentRegistry;
  permissionDialogs: PermissionDialogs;
  decisions: ApprovalDecisions;
  bus: EventBus;
  clock: AwakeClock;
}

export interface GivenAnswer {
  by: string;
  /** As it was sent. */
  choice: string;
  /** As a person would say it. */
  words: string;
}

interface PastPrompt {
  id: string;
  /** A start-up dialog can close with nobody's answer. */
  awaitsAnswer: boolean;
  approval?: Approval | undefined;
  answer?: GivenAnswer;
  closedAt?: number | undefined;
}

/** Remembers how each agent's latest prompts ended, so that an answer which comes too late is told. */
export class PastPrompts {
  /** Oldest first. */
  private readonly prompts = new WeakMap<Agent, PastPrompt[]>();

  constructor(private readonly deps: PastPromptDependencies) {
    deps.bus.subscribe((event) => {
      const agent = event.type === 'agent' && deps.registry.get(event.agent.id);
      if (agent) this.see(agent, event.agent);
    });
  }

  noteAnswer(agent: Agent, promptId: string, answer: GivenAnswer): void {
    const prompt = this.find(agent, promptId);
    if (prompt) prompt.answer = answer;
  }

  /** The id of the prompt that this answer has just missed. Repeating one's own answer misses nothing. */
  justMissed(agent: Agent, by: string, choice: string): string | undefined {
    const last = this.prompts.get(agent)?.at(-1);
    if (last?.closedAt === undefined || this.deps.clock.now() - last.closedAt > JUST_CLOSED_MS)
      return undefined;
    const isRepeated = last.answer?.by === by && last.answer.choice === choice;
    return !isRepeated && (last.awaitsAnswer || last.answer) ? last.id : undefined;
  }

  /** A sentence on what became of a prompt that is no longer open. */
  async endOf(agent: Agent, promptId: string): Promise<string> {
    const subject = `That prompt of ${agent.name}`;
    // An answer that is on its way holds the lock until it has been noted.
    const prompt = await this.deps.registry.exclusive(agent, () =>
      Promise.resolve(this.find(agent, promptId)),
    );
    const { approval, answer } = prompt ?? {};
    if (approval) await this.deps.decisions.recorded(approval);
    if (approval?.decision)
      return `${subject} was already ${OUTCOMES[approval.decision]} ${answeredBy(approval.decidedBy)}.`;
    if (answer) {
      const words = revealed(oneLine(answer.words, WORDS_WIDTH));
      return `${subject} was already answered ${answeredBy(answer.by)}: "${words}".`;
    }
    if (agent.pane === null) return `${subject} has ended with its process.`;
    return prompt?.awaitsAnswer && prompt.closedAt !== undefined
      ? `${subject} was already answered or closed in its terminal.`
      : `${subject} is no longer open.`;
  }

  private find(agent: Agent, promptId: string): PastPrompt | undefined {
    return this.prompts.get(agent)?.findLast(({ id }) => id === promptId);
  }

  private see(agent: Agent, { prompt, reason }: AgentView): void {
    const { permissionDialogs, clock } = this.deps;
    const earlier = this.prompts.get(agent) ?? [];
    const last = earlier.at(-1);
    const { dialog } = agent.progress;
    if (last && last.id !== prompt?.id) last.closedAt ??= clock.now();
    if (!prompt || !dialog) return;
    const open: PastPrompt =
      last?.id === prompt.id ? last : { id: prompt.id, awaitsAnswer: reason !== 'dialog' };
    open.closedAt = undefined;
    open.approval ??= permissionDialogs.shownIn(agent, dialog);
    if (open !== last) this.prompts.set(agent, [...earlier, open].slice(-KEPT_PER_AGENT));
  }
}
