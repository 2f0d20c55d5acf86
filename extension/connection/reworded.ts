// All that the controller sends passes through here, so that no view has to know that it words remedies for the CLI.
import { GenieError } from '../../protocol/errors';
import { inEditorWords } from '../wording/actions';

/** The fields that hold genie's own sentences, wherever they are. */
const SENTENCES = new Set([
  'activity',
  'budgetWarning',
  'cause',
  'detail',
  'failure',
  'message',
  'needsForce',
  'needsYou',
  'problem',
  'reason',
  'remedy',
  'rescue',
  'rescued',
  'statusDetail',
  'warnings',
]);
/** What an agent or its provider wrote, with fields of any name. It is shown letter for letter. */
const FOREIGN = new Set(['entries', 'input', 'prompt']);

/** How a task's reason begins if it holds a remedy of genie's. Any other may be in its agent's words. */
const OWN_REASON = /^(Its agent could not be started\.|Its agent, \S+, failed\.|(A|The \S+) hook refused )/;
/** In a team's reason or in a notice, this leads to the reason of one task, or of the lead. */
const WHOSE_REASON = /^((?:The lead|group \S+?|fix-\d+)(?: is blocked)?: )/m;
/** Any other detail of a task at work is what its agent runs or asks. */
const OWN_DETAIL = /^(needs you \(budget\)|waits for )/;

type Fields = Record<string, unknown>;

/** Changes a reply or an event in place. */
export function reworded<Value>(value: Value): Value {
  if (Array.isArray(value)) value.forEach(reworded);
  else if (isFields(value) && !isRequest(value)) rewordFields(value);
  return value;
}

export function rewordedReply<Value>(reply: Promise<Value>): Promise<Value> {
  return reply.then(reworded, (error: unknown) => {
    if (!(error instanceof GenieError)) throw error;
    const { code, message, details } = error;
    if (isRequest(details)) throw error;
    // What became of a prompt quotes its answer.
    throw new GenieError(code, inEditorWords(message), code === 'stale_prompt' ? details : reworded(details));
  });
}

/** A request for approval, or the decision on one. */
function isRequest(fields: Fields): boolean {
  return 'tool_input' in fields || 'decided_by' in fields;
}

function rewordFields(fields: Fields): void {
  const { cause, reason } = fields;
  for (const [name, value] of Object.entries(fields)) {
    if (FOREIGN.has(name) || (name === 'detail' && hasAgentsDetail(fields))) continue;
    fields[name] = SENTENCES.has(name) ? sentences(value) : reworded(value);
  }
  // A blocked team's reason is its cause, which may end in an agent's words, and then genie's remedy.
  if (typeof cause === 'string' && typeof reason === 'string' && reason.startsWith(cause))
    fields.reason = ownWords(cause) + inEditorWords(reason.slice(cause.length));
  // These fields are genie's only sometimes: in its own mail, and in a budget's prompt.
  if (fields.from === 'genie') fields.body &&= sentences(fields.body);
  if (fields.reason === 'budget' && isFields(fields.prompt))
    fields.prompt.text = sentences(fields.prompt.text);
}

function hasAgentsDetail({ state, detail }: Fields): boolean {
  if (typeof detail !== 'string') return false;
  return state === 'working' ? !OWN_DETAIL.test(detail) : state === 'blocked' && !OWN_REASON.test(detail);
}

/** Rewords all but the reasons that agents gave. */
function ownWords(text: string): string {
  return text
    .split(WHOSE_REASON)
    .map((part, index) => (index === 0 || OWN_REASON.test(part) ? inEditorWords(part) : part))
    .join('');
}

function sentences(value: unknown): unknown {
  if (typeof value === 'string') return ownWords(value);
  return Array.isArray(value) ? value.map(sentences) : reworded(value);
}

function isFields(value: unknown): value is Fields {
  return value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
}
