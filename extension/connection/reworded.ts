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

type Fields = Record<string, unknown>;

/** Changes a reply or an event in place. */
export function reworded<Value>(value: Value): Value {
  if (Array.isArray(value)) value.forEach(reworded);
  else if (isFields(value) && !('tool_input' in value)) rewordFields(value);
  return value;
}

export function rewordedReply<Value>(reply: Promise<Value>): Promise<Value> {
  return reply.then(reworded, (error: unknown) => {
    if (!(error instanceof GenieError)) throw error;
    const { code, message, details } = error;
    throw new GenieError(code, inEditorWords(message), reworded(details));
  });
}

function rewordFields(fields: Fields): void {
  for (const [name, value] of Object.entries(fields)) {
    if (SENTENCES.has(name)) fields[name] = sentences(value);
    else if (!FOREIGN.has(name)) reworded(value);
  }
  // These fields are genie's only sometimes: in its own mail, and in a budget's prompt.
  if (fields.from === 'genie') fields.body &&= sentences(fields.body);
  if (fields.reason === 'budget' && isFields(fields.prompt))
    fields.prompt.text = sentences(fields.prompt.text);
}

function sentences(value: unknown): unknown {
  if (typeof value === 'string') return inEditorWords(value);
  return Array.isArray(value) ? value.map(sentences) : reworded(value);
}

function isFields(value: unknown): value is Fields {
  return value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
}
