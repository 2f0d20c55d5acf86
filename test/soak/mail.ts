import { randomUUID } from 'node:crypto';
import type { AgentView } from '../../protocol/agents';
import type { Receipt } from '../../protocol/messages';
import { MAIL_PER_HOUR } from '../../controller/agents/messages/post-office';
import { say, type ModelRequest } from '../rig';
import type { Jobs } from './jobs';
import type { Random } from './random';
import type { Stage } from './stage';
import { marked, type Witness } from './witness';

/** How many letters to one agent may be on their way. */
const WINDOW = 3;
const THINK = 'Think it over.';
const PLAIN = 'Please have a look.';
/** Only a person may send these without an approval. */
const COMMAND_LIKE = [
  '/clear the table',
  '!rm nothing',
  '- a list;',
  'exit with a backslash \\',
  'ask @README',
];
const AWKWARD = [
  'Two\nlines,\n\nand a third.',
  'Grüße, 世界 🙂 "quoted" $(text) `here` #{pane_id}',
  `Long: ${'many words on a line\n'.repeat(60)}end.`,
];

interface Letter {
  number: number;
  id: string;
  text: string;
  to: AgentView;
  from?: AgentView;
  receipt?: Receipt;
}

/** Sends numbered letters to the crew, from the person and from each other, and accounts for each. */
export class Mail {
  private readonly letters: Letter[] = [];
  private readonly pondered = new Set<string>();
  private numbered = 0;

  constructor(
    private readonly stage: Stage,
    private readonly witness: Witness,
    private readonly jobs: Jobs,
  ) {
    const isNew = ({ latest }: ModelRequest) => latest.includes(THINK) && !this.pondered.has(latest);
    stage.box.model.on(isNew, (request) => this.ponder(request));
  }

  /** How many letters the controller has acknowledged. */
  get sent(): number {
    return this.letters.length;
  }

  /** Keeps each agent supplied while `isWanted`, then waits for what is still on its way. */
  async run(isWanted: () => boolean): Promise<void> {
    await Promise.all(
      this.stage.crew.map(async (agent) => {
        const random = this.stage.random.fork(`mail to ${agent.name}`);
        const open: Letter[] = [];
        while (isWanted()) {
          open.push(await this.send(agent, random));
          if (open.length >= random.between(1, WINDOW)) await this.settle(open.shift()!);
          if (open.length >= WINDOW) await this.settle(open.shift()!);
        }
        for (const letter of open) await this.settle(letter);
      }),
    );
  }

  /** A last letter to each agent brings its whole conversation before the model. */
  async audit(): Promise<void> {
    const { crew, person, record } = this.stage;
    for (const agent of crew) {
      await this.awaitRest(agent);
      const { number } = await this.post(agent, PLAIN);
      await person.until(`the last letter to ${agent.name}`, () => this.witness.arrivals.has(number));
      await this.awaitRest(agent);
    }
    for (const letter of this.letters) await this.account(letter);
    for (const { name } of crew) {
      const kept = this.witness.remembered.get(name)!;
      const late = kept.filter((number, index) => kept[index - 1] > number);
      record.demand(late.length === 0, 'mail', `${name} got ${late.join(', ')} after a later letter`);
    }
  }

  private async account(letter: Letter): Promise<void> {
    const { person, record } = this.stage;
    const { number, to, from, text } = letter;
    const { state, detail } = await this.settle(letter);
    const arrival = this.witness.arrivals.get(number);
    const name = `letter ${number} to ${to.name} (${letter.id})`;
    record.count(`messages ${state}`);
    if (state === 'failed') {
      const inbox = await person.ask('messages/inbox', { agent: from?.id, all: true, peek: true });
      const isTold = inbox.some(({ from, body }) => from === 'genie' && body.includes(`letter-${number}-`));
      record.note(`${name} failed: ${detail}`);
      record.demand(isTold, 'mail', `${name} failed, and its sender was not told`);
      record.demand(!arrival, 'mail', `${name} arrived, and its sender was told that it did not`);
      return;
    }
    record.demand(arrival?.agent === to.name, 'mail', `${name} was delivered, but its model never got it`);
    if (!arrival) return;
    const isWhole = arrival.prompt.includes(`from ${from?.name ?? 'user'}] ${text}`);
    record.demand(isWhole, 'mail', `${name} arrived as ${JSON.stringify(arrival.prompt)}`);
    // A provider that is killed can lose a turn that it has had, but not yet written down.
    if (!this.witness.remembered.get(to.name)!.includes(number))
      record.count('messages answered, then forgotten by a killed provider');
  }

  private send(to: AgentView, random: Random): Promise<Letter> {
    const sibling = random.pick(this.stage.crew);
    const sentBefore = this.letters.filter((letter) => letter.to === to && letter.from === sibling).length;
    const from = random.chance(35) && sibling !== to && sentBefore < MAIL_PER_HOUR ? sibling : undefined;
    if (random.chance(this.jobs.share)) return this.post(to, this.jobs.order(random), from);
    if (random.chance(8)) return this.post(to, THINK, from);
    const awkward = random.pick(from ? AWKWARD : [...AWKWARD, ...COMMAND_LIKE]);
    return this.post(to, random.chance(30) ? awkward : PLAIN, from);
  }

  private async post(to: AgentView, words: string, from?: AgentView): Promise<Letter> {
    const number = ++this.numbered;
    const letter: Letter = { number, id: randomUUID(), text: marked(number, words), to, from };
    const params = { requestId: letter.id, text: letter.text, to: to.id };
    await this.stage.person.ask('messages/send', params, from?.id);
    this.letters.push(letter);
    this.stage.record.count('messages');
    this.stage.record.note(`letter ${number} to ${to.name} is ${letter.id}`, { quiet: true });
    return letter;
  }

  private settle({ id, number, to }: Letter): Promise<Receipt> {
    const { person, box } = this.stage;
    const wait = () => person.ask('messages/wait', { id, timeoutMs: 5000 });
    const probe = async () => {
      const receipt = await wait();
      return ['delivered', 'failed'].includes(receipt.state) && receipt;
    };
    const explain = async () => `${JSON.stringify(await wait())}\n${await box.explain(to.id)}`;
    return person.until(`letter ${number} to reach ${to.name}`, probe, explain);
  }

  private async awaitRest({ id, name }: AgentView): Promise<void> {
    const { person, box } = this.stage;
    const rests = async () =>
      (await person.ask('messages/inbox', { agent: id, peek: true })).length === 0 &&
      ['idle', 'done'].includes((await person.agent(id)).activity!);
    await person.until(`${name} to show that it rests`, rests, () => box.explain(id));
  }

  /** The model holds its reply until the agent shows as working, which it then is beyond doubt. */
  private async ponder(request: ModelRequest) {
    const { person, crew, record } = this.stage;
    const { id, name } = crew.find((agent) => request.system.includes(`the agent "${agent.name}"`))!;
    this.pondered.add(request.latest);
    const shows = async () => request.aborted || (await person.agent(id)).activity === 'working';
    await person.until(`${name} to show as working`, shows).then(
      () => record.count('turns held until they showed as working'),
      (error) => record.demand(false, 'status', error.message),
    );
    return say('Thought about it.');
  }
}
