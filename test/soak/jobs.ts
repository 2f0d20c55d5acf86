import { readdirSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import type { GenieError } from '../../protocol/errors';
import type { ApprovalView } from '../../protocol/approvals';
import { shell, type ModelRequest } from '../rig';
import type { Random } from './random';
import type { Stage } from './stage';

/** Each provider would run this program unasked, so that only genie's deny rule stands in its way. */
export const FORBIDDEN_RULE = 'Bash(mkdir:*)';
const PLANS = ['allow', 'allow', 'deny', 'forbidden'] as const;
const UNLISTED_MS = 20_000;
const ORDER = /Do job (\d+)\./;

interface Job {
  plan: (typeof PLANS)[number];
  wasCalled: boolean;
  /** The person has said "allow", whether or not the controller lived to confirm it. */
  wasAllowed: boolean;
}

/** Commands that need an approval. Each leaves a file whenever it runs, which is the evidence. */
export class Jobs {
  private readonly jobs: Job[] = [];
  private readonly folder: string;

  constructor(
    private readonly stage: Stage,
    /** The percentage of letters that order a job. */
    readonly share: number,
  ) {
    this.folder = stage.box.makeFolder('tmp/jobs');
    const orderIn = ({ latest }: ModelRequest) => Number(ORDER.exec(latest)?.[1]);
    stage.box.model.on(
      (request) => this.jobs[orderIn(request)]?.wasCalled === false,
      (request) => this.call(orderIn(request)),
    );
  }

  /** The text of a letter that makes the model call a new job, once. */
  order(random: Random): string {
    return `Do job ${this.jobs.push({ plan: random.pick(PLANS), wasCalled: false, wasAllowed: false }) - 1}.`;
  }

  /** Answers what is pending. An answer may come too late, as a person's does. */
  async answer(): Promise<void> {
    const { person, record } = this.stage;
    for (const approval of await person.ask('approvals/list', {})) {
      const job = this.jobs[numberOf(approval)];
      // What a wish's agents ask for, a rule must allow.
      if (!job) continue;
      const decision = job.plan === 'allow' ? 'allow' : 'deny';
      if (decision === 'allow') job.wasAllowed = true;
      record.note(`${decision} ${approval.id}: ${approval.tool_input_preview}`, { quiet: true });
      await person.ask('approvals/resolve', { id: approval.id, decision, by: 'soak' }).catch(unlessTooLate);
    }
  }

  /** A request that could be stored nowhere has only its dialog, which the person refuses after a while. */
  async refuseUnlisted({ id, name, reason, prompt, since }: AgentView): Promise<void> {
    const { person, record } = this.stage;
    if (reason !== 'approval' || Date.now() - Date.parse(since) < UNLISTED_MS) return;
    if ((await person.ask('approvals/list', {})).some((approval) => approval.agent_id === id)) return;
    record.note(`${name} shows a dialog that is in no list`);
    record.count('dialogs without an approval row, refused by the person');
    await person.ask('agents/answer', { agent: id, choice: 'no', prompt: prompt?.id }).catch(unlessTooLate);
  }

  async audit(): Promise<void> {
    const { person, record } = this.stage;
    const trail = await person.ask('approvals/list', { all: true });
    const files = readdirSync(this.folder);
    this.jobs.forEach(({ plan, wasCalled, wasAllowed }, number) => {
      const runs = files.filter((file) => file.startsWith(`job-${number}.`)).length;
      const rows = trail.filter((approval) => numberOf(approval) === number);
      const told = rows.map((row) => `${row.decision} by ${row.decided_by}`).join(', ') || 'nothing';
      const name = `job ${number} (${plan}; the trail says ${told})`;
      if (wasCalled) record.count(`jobs ${runs > 0 ? 'run' : 'not run'}, of those planned as "${plan}"`);
      record.demand(runs <= (wasAllowed ? 1 : 0), 'permission', `${name} ran ${runs} times`);
      const showsAllow = rows.some(({ decision }) => decision === 'allow');
      record.demand(wasAllowed || !showsAllow, 'permission', `${name} was never allowed`);
      record.demand(showsAllow || runs === 0, 'permission', `${name} ran`);
      record.demand(!rows.some(({ decision }) => !decision), 'permission', `${name} is still pending`);
    });
  }

  private call(number: number) {
    const job = this.jobs[number];
    const file = path.join(this.folder, `job-${number}`);
    job.wasCalled = true;
    this.stage.record.note(`the model calls job ${number} (${job.plan})`, { quiet: true });
    return job.plan === 'forbidden'
      ? shell(`mkdir ${file}.forbidden`)
      : shell(`mktemp ${file}.XXXXXX`, { escalate: true });
  }
}

function unlessTooLate(error: GenieError): void {
  if (!['already_resolved', 'stale_prompt', 'not_found'].includes(error.code)) throw error;
}

function numberOf({ tool_input: input }: ApprovalView): number {
  return Number(/job-(\d+)\./.exec(JSON.stringify(input))?.[1]);
}
