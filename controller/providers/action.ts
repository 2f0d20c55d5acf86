import { oneLine } from '../../protocol/text';
import { patchedFiles } from './codex/tool-use';
import { asFields, asText, describeCall } from '../domain/log-format';

const MAX_LENGTH = 80;
const FILE_VERBS = new Map([
  ['Read', 'Reading'],
  ['Write', 'Writing'],
  ['Edit', 'Editing'],
  ['NotebookEdit', 'Editing'],
]);

/** What an agent is doing, as far as its hooks have told. */
export interface Doing {
  isInTurn: boolean;
  /** The tool calls under way, oldest first. */
  calls: { id: string; text: string }[];
}

export const DOING_NOTHING: Doing = { isInTurn: false, calls: [] };

/** From hooks rather than the log, which shows a command only when it has ended. These fields are both providers'. */
export function afterHook(doing: Doing, payload: unknown): Doing {
  const hook = asFields(payload);
  const id = asText(hook.tool_use_id);
  const isOwn = hook.agent_id === undefined;
  const others = doing.calls.filter((call) => call.id !== id);
  switch (hook.hook_event_name) {
    case 'PreToolUse': {
      const text = describeAction(asText(hook.tool_name), hook.tool_input, asText(hook.cwd));
      return { isInTurn: doing.isInTurn || isOwn, calls: [...others, { id, text }] };
    }
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { isInTurn: doing.isInTurn || isOwn, calls: others };
    // A refused call has no hook for its end, but none is left when the model is asked again.
    case 'PostToolBatch':
    case 'PreModelRequest':
      return isOwn ? { isInTurn: true, calls: [] } : doing;
    case 'UserPromptSubmit':
      return isOwn ? { ...doing, isInTurn: true } : doing;
    case 'SessionStart':
    case 'Stop':
    case 'StopFailure':
    case 'Interrupt':
      return isOwn ? DOING_NOTHING : doing;
    default:
      return doing;
  }
}

export function actionOf({ isInTurn, calls }: Doing): string | null {
  return calls.at(-1)?.text ?? (isInTurn ? 'Thinking' : null);
}

function describeAction(tool: string, input: unknown, cwd: string): string {
  const fields = asFields(input);
  const command = asText(fields.command);
  const patched = tool === 'apply_patch' ? patchedFiles(command) : [];
  const verb = FILE_VERBS.get(tool);
  let text = describeCall(tool, input);
  if (patched.length > 0) text = `Editing ${patched.join(', ')}`;
  else if (verb) text = `${verb} ${asText(fields.file_path) || asText(fields.notebook_path)}`;
  else if (tool === 'Bash') text = `Running ${command}`;
  return oneLine(cwd.length > 1 ? text.replaceAll(` ${cwd}/`, ' ') : text, MAX_LENGTH);
}
