/** A commit message, and who wrote it. */
export interface Draft {
  text: string;
  by: 'genie' | 'agent' | 'lead' | 'person';
}

/** Messages for one commit. Each is tried if a hook refuses the one before. */
export type Drafts = [Draft, ...Draft[]];

/** A hook's refusal of a message. */
export interface MessageRefusal {
  hook: string;
  by: Draft['by'];
  /** The message's first line. */
  header: string;
  output: string;
}

const WHOSE: Record<Draft['by'], string> = {
  genie: "genie's own message",
  agent: "the agent's message",
  lead: "the lead's message",
  person: "the user's message",
};

/** Says whose message a hook refused. It names no remedy, since that depends on the commit. */
export function describeRefusal({ hook, by, header, output }: MessageRefusal, reader?: Draft['by']): string {
  return `The ${hook} hook refused ${by === reader ? 'your message' : WHOSE[by]}, "${header}".\n${output}`.trimEnd();
}
