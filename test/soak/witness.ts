import type { ModelRequest } from '../rig';
import { textsOf } from '../rig/model/openai';
import type { Record } from './record';

const LETTER = /letter-(\d+)-begins/g;

/** Puts a letter's number at both ends of its text, where the witness finds it. */
export function marked(number: number, text: string): string {
  return `${text.split(' ')[0]} letter-${number}-begins ${text} letter-${number}-ends ${text.split(' ').at(-1)}`;
}

export interface Arrival {
  agent: string;
  /** The prompt that held it. */
  prompt: string;
}

/** A bridge repeats a prompt that a killed agent has lost in a reminder, which `userTexts` leaves out. */
function promptsOf({ provider, body, userTexts }: ModelRequest): string[] {
  if (provider !== 'opencode') return userTexts;
  return body.messages.flatMap(({ role, content }: any) => (role === 'user' ? textsOf(content) : []));
}

/** Keeps what the model received: the only evidence of delivery that does not come from genie. */
export class Witness {
  /** By letter, in the order in which they first came. */
  readonly arrivals = new Map<number, Arrival>();
  /** By agent: the letters in its latest request. */
  readonly remembered = new Map<string, number[]>();
  private readonly sessions = new Map<string, string>();

  constructor(private readonly record: Record) {}

  readonly see = (request: ModelRequest): void => {
    const agent = /You are the agent "(crew-[^"]+)"/.exec(request.system)?.[1];
    this.record.count('model requests');
    if (!agent) return;
    const numbers = new Set<number>();
    for (const prompt of promptsOf(request)) {
      for (const number of [...prompt.matchAll(LETTER)].map((match) => Number(match[1]))) {
        if (prompt.includes('from genie] Your message to')) continue;
        this.record.demand(!numbers.has(number), 'mail', `letter ${number} reached ${agent} twice`);
        numbers.add(number);
        if (this.arrivals.has(number)) continue;
        this.arrivals.set(number, { agent, prompt });
        this.record.note(`the model of ${agent} got letter ${number}`, { quiet: true });
      }
    }
    // Until a first turn has been kept, there is no conversation to come back to.
    if (request.assistantTexts.length > 0 && !this.sessions.has(agent))
      this.sessions.set(agent, request.session);
    const session = this.sessions.get(agent) ?? request.session;
    this.record.demand(session === request.session, 'survival', `${agent} left its conversation`);
    this.remembered.set(agent, [...numbers]);
  };
}
