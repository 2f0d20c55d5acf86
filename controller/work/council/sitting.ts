import type { Contribution, CouncilProgress, Deliberation, Specialist } from '../../../protocol/council';
import { messageOf } from '../../../protocol/errors';
import { firstRoundPrompt, secondRoundPrompt, synthesisPrompt } from './prompts';
import type { CouncilMember } from './council-member';

/** How many members are asked at once. It is low to spare the provider's rate limit and the machine. */
const AT_ONCE = 3;

export interface SittingPlan {
  question: string;
  names: Specialist[];
  /** Gives the same member each time for a name. */
  memberOf: (name: Specialist) => CouncilMember;
  chair: CouncilMember;
  signal: AbortSignal;
  onProgress: (progress: CouncilProgress) => void;
}

/** Takes one question through two rounds of answers and a synthesis. */
export class Sitting {
  readonly deliberation: Deliberation;
  /** Why there is no synthesis. */
  failure: string | null = null;

  constructor(private readonly plan: SittingPlan) {
    const members = plan.names.map((name) => ({ name, answer: null, secondAnswer: null, failure: null }));
    this.deliberation = { question: plan.question, members, synthesis: null };
  }

  get heard(): Contribution[] {
    return this.deliberation.members.filter(({ answer }) => answer !== null);
  }

  /** However it ends, every member's agent is gone afterwards. */
  async hold(): Promise<void> {
    const { question, names, memberOf, chair, signal } = this.plan;
    try {
      await this.round('First round', this.deliberation.members, 'answer', ({ name }) =>
        firstRoundPrompt(name, question),
      );
      const { heard } = this;
      if (heard.length > 1) {
        await this.round('Second round', heard, 'secondAnswer', (member) =>
          secondRoundPrompt(heard.filter((other) => other !== member)),
        );
      }
      if (heard.length === 0) this.failure = 'No member answered.';
      else await this.synthesise();
    } catch (error) {
      this.failure = signal.aborted ? 'The council was cancelled.' : `The chair failed. ${messageOf(error)}`;
    } finally {
      await Promise.all([...names.map(memberOf), chair].map((member) => member.dismiss()));
    }
  }

  private async round(
    title: string,
    members: Contribution[],
    field: 'answer' | 'secondAnswer',
    promptFor: (member: Contribution) => string,
  ): Promise<void> {
    const { memberOf, signal } = this.plan;
    this.announce(`${title}: asking ${members.map(({ name }) => name).join(', ')}`);
    const waiting = members.values();
    const work = async (): Promise<void> => {
      for (const member of waiting) {
        const councilMember = memberOf(member.name);
        try {
          member[field] = await councilMember.ask(promptFor(member));
          this.announce(`${member.name} answered${field === 'answer' ? '' : ' again'}`);
        } catch (error) {
          if (signal.aborted) return;
          member.failure = messageOf(error);
          this.announce(`${member.name} failed. ${member.failure}`);
        }
        if (member.failure !== null || field === 'secondAnswer') await councilMember.dismiss();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    signal.throwIfAborted();
  }

  private async synthesise(): Promise<void> {
    this.announce('Writing the synthesis');
    this.deliberation.synthesis = await this.plan.chair.ask(synthesisPrompt(this.deliberation));
  }

  private announce(text: string): void {
    const { members } = this.deliberation;
    const rounds = members.length > 1 ? 2 : 1;
    const turnsOf = ({ answer, secondAnswer, failure }: Contribution): number =>
      failure === null ? Number(answer !== null) + Number(secondAnswer !== null) : rounds;
    const finished = members.reduce((sum, member) => sum + turnsOf(member), 0);
    this.plan.onProgress({ text, finished, total: members.length * rounds + 1 });
  }
}
