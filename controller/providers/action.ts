import { oneLine } from '../../protocol/text';
import { patchedFiles } from '../domain/rules/patch';
import type { ActionChange } from '../domain/action';
import { asFields, asText, describeCall } from '../domain/log-format';

const MAX_LENGTH = 80;
const FILE_VERBS = new Map([
  ['Read', 'Reading'],
  ['Write', 'Writing'],
  ['Edit', 'Editing'],
  ['NotebookEdit', 'Editing'],
]);

/** From hooks rather than the log, which shows a command only when it has ended. These fields are both providers'. */
export function readAction(payload: unknown): ActionChange | undefined {
  const hook = asFields(payload);
  const id = asText(hook.tool_use_id);
  const isOwn = hook.agent_id === undefined;
  switch (hook.hook_event_name) {
    case 'PreToolUse': {
      const text = describeAction(asText(hook.tool_name), hook.tool_input, asText(hook.cwd));
      return { type: 'call-started', id, text, isOwn };
    }
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { type: 'call-ended', id, isOwn };
    case 'PostToolBatch':
    case 'PreModelRequest':
      return isOwn ? { type: 'model-asked' } : undefined;
    case 'UserPromptSubmit':
      return isOwn ? { type: 'prompted' } : undefined;
    case 'SessionStart':
    case 'Stop':
    case 'StopFailure':
    case 'Interrupt':
      return isOwn ? { type: 'rested' } : undefined;
    default:
      return undefined;
  }
}

export function describeAction(tool: string, input: unknown, cwd: string): string {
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
